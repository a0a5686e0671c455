package ignore

import (
	"strings"
	"unicode"
)

// pattern is one line of an ignore file.
type pattern struct {
	// segments holds a glob for each part of the path.
	segments []string
	// anchored patterns start at the ignore file's folder; the others match a
	// name at any depth.
	anchored   bool
	negated    bool
	folderOnly bool
}

func parsePatterns(file string) []pattern {
	var patterns []pattern
	for line := range strings.Lines(strings.TrimPrefix(file, "\uFEFF")) {
		line = trimSpaces(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.folderOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.segments = strings.Split(strings.TrimPrefix(line, "/"), "/")
		if last := len(p.segments) - 1; p.anchored && spansFolders(p.segments[last]) {
			// "dir/**" is everything inside dir, but not dir itself.
			p.segments = append(p.segments[:last], "*", "**")
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// trimSpaces drops the spaces at the end that no backslash protects.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func spansFolders(segment string) bool { return len(segment) > 1 && strings.Trim(segment, "*") == "" }

// matches takes the parts of a path that starts at the ignore file's folder.
func (p *pattern) matches(path []string, isFolder bool) bool {
	if p.folderOnly && !isFolder {
		return false
	}
	if !p.anchored {
		return matchName(p.segments[0], path[len(path)-1])
	}
	// As in matchName, only the latest wildcard ever needs to take more.
	s := 0
	n := 0
	wildcard := -1
	resume := 0
	for s < len(p.segments) || n < len(path) {
		switch {
		case s < len(p.segments) && spansFolders(p.segments[s]):
			s++
			wildcard = s
			resume = n
		case s < len(p.segments) && n < len(path) && matchName(p.segments[s], path[n]):
			s++
			n++
		case wildcard >= 0 && resume < len(path):
			resume++
			s = wildcard
			n = resume
		default:
			return false
		}
	}
	return true
}

// matchName matches byte by byte, as git does. Git's globs differ from those of
// path.Match and doublestar in their classes and in having no braces.
func matchName(glob, name string) bool {
	g := 0
	n := 0
	wildcard := -1
	resume := 0
	for g < len(glob) || n < len(name) {
		if g < len(glob) && glob[g] == '*' {
			g++
			wildcard = g
			resume = n
			continue
		}
		if g < len(glob) && n < len(name) {
			if width := matchByte(glob[g:], name[n]); width > 0 {
				g += width
				n++
				continue
			}
		}
		if wildcard < 0 || resume == len(name) {
			return false
		}
		resume++
		g = wildcard
		n = resume
	}
	return true
}

// matchByte returns the length of the glob's first term if c fits it, else 0.
func matchByte(glob string, c byte) int {
	switch glob[0] {
	case '?':
		return 1
	case '[':
		return matchClass(glob, c)
	}
	if want, width := literal(glob); want == c {
		return width
	}
	return 0
}

// literal reads a byte that may be escaped. Its width is 0 if it is cut off.
func literal(glob string) (c byte, width int) {
	switch {
	case glob[0] != '\\':
		return glob[0], 1
	case len(glob) > 1:
		return glob[1], 2
	}
	return 0, 0
}

// matchClass is matchByte for a term such as "[!a-c[:digit:]]".
func matchClass(glob string, c byte) int {
	rest := glob[1:]
	negated := strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^")
	if negated {
		rest = rest[1:]
	}
	found := false
	for first := true; rest != ""; first = false {
		if rest[0] == ']' && !first {
			if found == negated {
				return 0
			}
			return len(glob) - len(rest) + 1
		}
		if name, after, ok := strings.Cut(rest, ":]"); ok && strings.HasPrefix(name, "[:") {
			found = found || inNamedClass(name[2:], rune(c))
			rest = after
			continue
		}
		low, width := literal(rest)
		high := low
		rest = rest[width:]
		if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
			high, width = literal(rest[1:])
			rest = rest[1+width:]
		}
		if width == 0 {
			return 0
		}
		found = found || c == low || low <= c && c <= high
	}
	return 0
}

func inNamedClass(name string, c rune) bool {
	if c > unicode.MaxASCII {
		return false
	}
	switch name {
	case "alnum":
		return unicode.IsLetter(c) || unicode.IsDigit(c)
	case "alpha":
		return unicode.IsLetter(c)
	case "blank":
		return c == ' ' || c == '\t'
	case "cntrl":
		return unicode.IsControl(c)
	case "digit":
		return unicode.IsDigit(c)
	case "graph":
		return unicode.IsPrint(c) && c != ' '
	case "lower":
		return unicode.IsLower(c)
	case "print":
		return unicode.IsPrint(c)
	case "punct":
		return unicode.IsPunct(c) || unicode.IsSymbol(c)
	case "space":
		return unicode.IsSpace(c)
	case "upper":
		return unicode.IsUpper(c)
	case "xdigit":
		return unicode.Is(unicode.ASCII_Hex_Digit, c)
	}
	return false
}
