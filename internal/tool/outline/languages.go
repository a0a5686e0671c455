package outline

import (
	"bytes"
	"path"
	"strings"
)

// These patterns match the line with which a declaration or a section starts. They are guesses that need no parser.
const (
	goLines     = `^(func|type) `
	pythonLines = `^\s*(async def|def|class) \w`
	rubyLines   = `^\s*(def|class|module) \S`
	elixirLines = `^\s*def(p|module|macro|impl|protocol)? \S`
	luaLines    = `^\s*(local )?function |^[\w.]+ = function\b`
	perlLines   = `^\s*(sub|package) \w`
	shellLines  = `^\s*(function [\w:.-]+|[\w:.-]+ ?\(\))`
	rustLines   = `^\s*(pub(\([\w: ]+\))? )?((default|const|async|unsafe|extern "\w+") )*(fn|struct|enum|union|trait|impl|mod|macro_rules!)[ <]`
	zigLines    = `^\s*((pub|export|inline) )*(fn |test "|const \w+ = (packed |extern )?(struct|enum|union))`
	scriptLines = `^\s*((export|default|declare|abstract|async) )*(function\b|(class|interface|enum|namespace) \w|type \w+(<.*>)? =)` +
		`|^\s*(export )?(const|let|var) \w+(: [^=]+)? = (async )?(function\b|(\(.*\)|\w+)(: [^=]+)? =>|\($)` +
		`|^export (const|let|default) |^[\w.]+ = (async )?function\b|^\s*(describe|it|test)\(` +
		`|^\s+((public|private|protected|static|override|async|get|set) )*[#*]?\w+(<.*>)?\([^'"]*\)(: .+)? \{\s*$`
	// javaLines also serves C#, Kotlin, Scala, Swift, Dart and PHP.
	javaLines = `^\s*([a-z]+ )*(class|interface|enum|record|struct|trait|object|protocol|extension|namespace|fun|func|def|function) [\w<]` +
		`|^\s*((public|private|protected|internal|static) )+[^=;(]*\w\(` +
		`|^\s*[\w<>\[\],.?]+ \w+\([^;]*\)( async| throws [\w, ]+)? \{\s*$`
	cLines = `^\s*(typedef )?(class|struct|enum|union|namespace) [^;(=]*$|^[A-Za-z_][^;=(]*\([^;]*$` +
		`|^\s+[\w:<>*&]+( [\w:<>*&~]+)+\([^;]*\)[\w ]* \{\s*$|^@(interface|implementation) |^[-+] ?\(`
	haskellLines  = `^((data|newtype|class|instance|type) |\w+'* ::)`
	sqlLines      = `(?i)^\s*(create|alter) `
	protoLines    = `^\s*(message|enum|service|rpc) \w`
	cssLines      = `^[^\s/}].*\{\s*$`
	htmlLines     = `(?i)^\s*<(h[1-6]|head|body|main|section|form|script|style|template)\b`
	markdownLines = `^#{1,6} \S`
	asciiDocLines = `^={1,6} \S`
	texLines      = `^\\(part|chapter|(sub)*section)\b`
	iniLines      = `^\[.+\]\s*$`
	yamlLines     = `^( {2})?[\w"'/.-][^:#]*:\s*$`
	jsonLines     = `^( {2}| {4}|\t)"[^"]+": [\[{]\s*$`
	makeLines     = `^[\w$%][^=:\t]*:([^=]|$)`
	diffLines     = `^diff `
)

// patternFor returns the pattern for a file, by its name or else by its "#!" line. It returns "" if there is none.
func patternFor(name string, start []byte) string {
	base := strings.ToLower(path.Base(name))
	switch strings.TrimPrefix(path.Ext(base), ".") {
	case "go":
		return goLines
	case "py", "pyi", "pyx", "bzl":
		return pythonLines
	case "rb", "rake":
		return rubyLines
	case "ex", "exs":
		return elixirLines
	case "lua":
		return luaLines
	case "pl", "pm":
		return perlLines
	case "sh", "bash", "zsh":
		return shellLines
	case "rs":
		return rustLines
	case "zig":
		return zigLines
	case "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte":
		return scriptLines
	case "java", "cs", "kt", "kts", "scala", "groovy", "swift", "dart", "php":
		return javaLines
	case "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "cu", "m", "mm":
		return cLines
	case "hs":
		return haskellLines
	case "sql":
		return sqlLines
	case "proto":
		return protoLines
	case "css", "scss", "less":
		return cssLines
	case "html", "htm":
		return htmlLines
	case "md", "mdx", "markdown":
		return markdownLines
	case "adoc":
		return asciiDocLines
	case "tex":
		return texLines
	case "toml", "ini", "cfg":
		return iniLines
	case "yaml", "yml":
		return yamlLines
	case "json", "jsonc":
		return jsonLines
	case "mk":
		return makeLines
	case "diff", "patch":
		return diffLines
	}
	if base == "makefile" {
		return makeLines
	}
	return patternForInterpreter(start)
}

func patternForInterpreter(start []byte) string {
	first, _, _ := bytes.Cut(start, []byte("\n"))
	line, isScript := strings.CutPrefix(string(first), "#!")
	switch {
	case !isScript:
		return ""
	case strings.Contains(line, "python"):
		return pythonLines
	case strings.Contains(line, "node"):
		return scriptLines
	case strings.Contains(line, "ruby"):
		return rubyLines
	case strings.Contains(line, "perl"):
		return perlLines
	case strings.Contains(line, "sh"):
		return shellLines
	}
	return ""
}
