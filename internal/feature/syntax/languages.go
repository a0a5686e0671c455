package syntax

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/tool/callctx"
)

// parserFor returns nil for a file that cannot be checked.
func (c checker) parserFor(change callctx.Change) parser {
	switch kindOf(change) {
	case ".go":
		return parseGo
	case ".json", ".jsonc", ".ipynb", ".webmanifest", ".geojson":
		return jsonParserFor(change)
	case ".toml":
		return parseTOML
	case ".yaml", ".yml":
		return parseYAML
	case ".xml", ".svg", ".csproj":
		return parseXML
	case ".css":
		return parseCSS
	case ".js", ".mjs", ".cjs":
		return parseJavaScript
	case ".sh", ".bash":
		return c.parseShell
	case ".py", ".pyi":
		return c.parserWith(python)
	case ".rb":
		return c.parserWith(ruby)
	case ".php":
		return c.parserWith(php)
	case ".ts", ".mts", ".cts":
		// Node takes long to load its parser, so it is asked only if there is a sign of a fault.
		if balanceOf(change.Before) != balanceOf(change.After) {
			return c.parserWith(typeScript)
		}
	}
	return nil
}

// kindOf returns a file's extension, or that of the language which its #! line names.
func kindOf(change callctx.Change) string {
	extension := strings.ToLower(path.Ext(filepath.ToSlash(change.Path)))
	firstLine, _, _ := strings.Cut(change.After, "\n")
	command, hasShebang := strings.CutPrefix(firstLine, "#!")
	if !hasShebang || extension != "" && extension != ".sh" {
		return extension
	}
	for word := range strings.FieldsSeq(command) {
		switch name := strings.TrimRight(path.Base(word), "0123456789."); {
		case name == "env", strings.HasPrefix(word, "-"):
		case name == "sh", name == "bash", name == "dash":
			return ".sh"
		case name == "python":
			return ".py"
		case name == "ruby":
			return ".rb"
		default:
			return ""
		}
	}
	return ""
}

// balance tells how many brackets of each kind a text leaves open, and whether it has an odd number of each quote.
type balance struct{ round, square, curly, single, double, backtick int }

func balanceOf(text string) balance {
	open := func(opening, closing string) int { return strings.Count(text, opening) - strings.Count(text, closing) }
	return balance{
		round:    open("(", ")"),
		square:   open("[", "]"),
		curly:    open("{", "}"),
		single:   strings.Count(text, "'") % 2,
		double:   strings.Count(text, `"`) % 2,
		backtick: strings.Count(text, "`") % 2,
	}
}
