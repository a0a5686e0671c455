package access

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// respeller finds the rules that a text stands for.
type respeller struct {
	Origin
	kind Kind
}

// all returns the text itself if it is spelt well, and nothing if its meaning cannot be told.
func (s respeller) all(text string) (meant []string) {
	for _, part := range s.splitRules(Unquote(text)) {
		for _, spelling := range s.one(part) {
			rule, err := ParseRule(spelling, s.kind, s.Tools)
			if err == nil && rule.checkEffect() == nil && !slices.Contains(meant, spelling) {
				meant = append(meant, spelling)
			}
		}
	}
	return meant
}

// splitRules parts "Read(a), Edit(b)" and "Write, Edit". It leaves a text whole unless each part starts with a tool.
func (s respeller) splitRules(text string) []string {
	var parts []string
	depth := 0
	start := 0
	for i, r := range text + "," {
		separates := strings.ContainsRune(",;|", r) || (r == ' ' && strings.HasSuffix(text[:i], ")"))
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case depth == 0 && separates:
			if part := Unquote(text[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		}
	}
	startsWithNoTool := func(part string) bool {
		name, _, _ := strings.Cut(part, "(")
		return s.Tools.toolMeant(strings.TrimSpace(name)) == ""
	}
	if depth != 0 || len(parts) == 0 || slices.ContainsFunc(parts, startsWithNoTool) {
		return []string{text}
	}
	return parts
}

// Unquote removes spaces, and one pair of quotes around all of a text.
func Unquote(text string) string {
	text = strings.TrimSpace(text)
	for _, quote := range []string{`"`, `'`, "`"} {
		if strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) && strings.Count(text, quote) == 2 {
			return text[1 : len(text)-1]
		}
	}
	return text
}

// one respells a text that stands for a single rule, though that may have a list of paths.
func (s respeller) one(text string) []string {
	if spelling, ok := respellMCP(text); ok {
		return []string{spelling}
	}
	end := strings.IndexAny(text+" ", "([{:= ")
	name := text[:end]
	rest := strings.TrimSpace(text[end:])
	tool := s.Tools.toolMeant(name)
	bracketed := strings.HasPrefix(rest, "(")
	_, _, exact := s.Tools.Lookup(name)
	isNoProgram := slices.Contains([]string{"bash", "read", "edit", "write"}, name) && !strings.HasPrefix(rest, "-")
	switch {
	case rest == "" && tool != "" && !exact && isCapitalized(name):
		return []string{tool}
	case rest == "" && (strings.HasPrefix(name, "mcp__") || !strings.ContainsAny(name, `./~\`)):
		return []string{text} // It may be an extension's tool, which Rules.WithTools can tell.
	case tool == "" && bracketed:
		return []string{text}
	case tool != "" && (bracketed || isCapitalized(name) || isNoProgram):
		return s.scoped(text, tool, rest)
	case strings.HasPrefix(text, "http://"), strings.HasPrefix(text, "https://"):
		return s.scoped("", WebFetch, text)
	case rest == "", strings.ContainsAny(rest[:1], "[{") && !strings.Contains(text, " "):
		return s.scoped("", Read, "("+text+")")
	case strings.HasSuffix(text, "*"):
		return []string{"Bash(" + text + ")"}
	}
	return []string{"Bash(" + text + " *)"}
}

func isCapitalized(name string) bool { return name != "" && unicode.IsUpper(rune(name[0])) }

// scoped respells a rule of which the tool is known. Rest is what follows the tool's name.
func (s respeller) scoped(text, tool, rest string) []string {
	specifier := strings.TrimSpace(strings.TrimLeft(rest, ":="))
	for _, pair := range []string{"()", "[]", "{}"} {
		if inner, ok := strings.CutPrefix(specifier, pair[:1]); ok {
			specifier = strings.TrimSpace(strings.TrimSuffix(inner, pair[1:]))
			break
		}
	}
	if specifier == "" {
		return []string{tool}
	}
	specifiers := []string{Unquote(specifier)}
	switch {
	case tool == Bash:
		specifiers = []string{s.command(specifier)}
	case tool == WebFetch:
		specifiers = []string{respellHost(specifiers[0])}
	case ReadsFiles(tool) || WritesFiles(tool):
		specifiers = s.paths(specifier)
	}
	written, err := ParseRule(text, Deny, s.Tools)
	if err == nil && written.Tool == tool && slices.Equal(specifiers, []string{cmp.Or(written.Specifier, "*")}) {
		return []string{text}
	}
	var rules []string
	for _, specifier := range specifiers {
		rules = append(rules, tool+"("+specifier+")")
	}
	return rules
}

// withoutLabel turns `path: "x"` into x, for any of the labels.
func withoutLabel(specifier string, labels ...string) string {
	specifier = Unquote(specifier)
	end := strings.IndexAny(specifier, ":=")
	if end > 0 && slices.Contains(labels, specifier[:end]) && specifier[end:] != ":*" {
		return Unquote(specifier[end+1:])
	}
	return specifier
}

// fromRegexp turns the simplest regular expressions into patterns. It leaves any other text as it is.
func fromRegexp(text string) string {
	startsLikeOne := strings.HasPrefix(text, "^") || strings.HasPrefix(text, `.*\`)
	endsLikeOne := strings.HasSuffix(text, "$") && strings.Contains(text, `\.`)
	if !startsLikeOne && !endsLikeOne {
		return text
	}
	text = strings.TrimSuffix(strings.TrimPrefix(text, "^"), "$")
	return strings.NewReplacer(`\.`, ".", ".*", "*", ".+", "*", `\s+`, " ", `\s`, " ", `\b`, "").Replace(text)
}

// needArguments are commands that do nothing as they stand, so that a rule against one means it with any arguments.
var needArguments = []string{
	"rm", "rm -r", "rm -f", "rm -rf", "rm -fr", "mv", "dd", "chmod", "chown", "kill", "pkill", "killall", "sudo", "curl", "wget",
	"ssh", "scp", "rsync", "nc", "git", "gh", "docker", "kubectl", "terraform", "npm", "npx", "pip",
}

func (s respeller) command(specifier string) string {
	specifier = fromRegexp(withoutLabel(specifier, "command", "cmd"))
	if stem, ok := strings.CutSuffix(specifier, ": *"); ok && !strings.ContainsAny(stem, `"'`) {
		return stem + " *"
	}
	if s.kind != Allow && slices.Contains(needArguments, specifier) {
		return specifier + " *"
	}
	return specifier
}

func respellHost(specifier string) string {
	host := withoutLabel(specifier, "domain", "Domain", "host", "url")
	if _, rest, ok := strings.Cut(host, "://"); ok {
		host = rest
	}
	host, _, _ = strings.Cut(host, "/")
	if strings.Count(host, ":") == 1 {
		host, _, _ = strings.Cut(host, ":")
	}
	if host == specifier {
		return specifier
	}
	return "domain:" + host
}

// paths respells the pattern of a rule about files, which may be a list of patterns.
func (s respeller) paths(specifier string) (patterns []string) {
	parts := []string{withoutLabel(specifier, "path", "file_path", "file")}
	if !strings.ContainsAny(specifier, "{[") {
		parts = strings.FieldsFunc(parts[0], func(r rune) bool { return r == ',' || r == '|' })
	}
	for _, part := range parts {
		patterns = append(patterns, s.path(Unquote(part)))
	}
	return patterns
}

func (s respeller) path(pattern string) string {
	pattern = fromRegexp(pattern)
	if strings.Contains(pattern, `\`) && !strings.Contains(pattern, "/") { // A backslash before a letter escapes nothing.
		pattern = regexp.MustCompile(`\\(\w|\*\*)`).ReplaceAllString(pattern, "/$1")
	}
	first, rest, nested := strings.Cut(pattern, "/")
	variable := strings.Trim(first, "${}%")
	switch {
	case !nested || variable == first:
	case variable == "HOME", variable == "USERPROFILE":
		return "~/" + rest
	case variable == "PWD":
		return "./" + rest
	case variable == "CLAUDE_PROJECT_DIR", variable == "workspaceFolder":
		return "/" + rest
	}
	if s.isAbsolute(pattern) {
		return "/" + pattern
	}
	return pattern
}

// isAbsolute reports whether a pattern with one slash was meant to start at the top of the file system.
func (s respeller) isAbsolute(pattern string) bool {
	if !strings.HasPrefix(pattern, "/") || strings.HasPrefix(pattern, "//") {
		return false
	}
	for _, dir := range []string{filepath.ToSlash(s.Root), filepath.ToSlash(s.Home)} {
		if _, beneath := Under(dir, pattern); beneath && strings.Count(dir, "/") > 1 {
			return true
		}
	}
	if s.hasStartOf(s.Root, pattern) || !s.hasStartOf("/", pattern) {
		return false
	}
	// A project may come to have a folder of one of these names too, so the rest of the path must decide.
	first, rest, _ := strings.Cut(pattern[1:], "/")
	if slices.Contains(strings.Fields("app bin data dev lib media opt run srv src tmp var work workspace"), first) {
		return s.hasStartOf("/"+first, "/"+rest)
	}
	return !strings.HasPrefix(first, ".")
}

// hasStartOf reports whether dir holds the file or folder with which a pattern starts, after its slash.
func (o Origin) hasStartOf(dir, pattern string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(pattern, "/"), "/")
	if o.Elsewhere {
		return dir == "/" && slices.Contains(strings.Fields("Users etc home proc root sys usr"), first)
	}
	_, err := os.Lstat(filepath.Join(dir, first))
	return first != "" && err == nil
}
