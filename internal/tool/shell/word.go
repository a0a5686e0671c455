package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Word is an argument. One that is not Known may turn into any number of them.
type Word struct {
	// Text is the value if that is Known, and otherwise the source. A leading "~/" is the home folder.
	Text  string
	Known bool
	// Glob, if set, is the pattern of the files that it stands for; it is then not Known.
	Glob string
	// Matched marks a file that has been put in the place of such a pattern.
	Matched bool
	// End is the offset in the script at which it ends. It is 0 in a script that another command is given.
	End int
}

// value is a word while its parts are put together.
type value struct {
	text, pattern  strings.Builder
	globs, unknown bool
	// braces holds the unquoted characters that brace expansion looks at.
	braces string
}

func (v *value) quoted(text string) {
	v.text.WriteString(text)
	for _, r := range text {
		if strings.ContainsRune(`*?[]\`, r) {
			v.pattern.WriteByte('\\')
		}
		v.pattern.WriteRune(r)
	}
}

// literal takes text in which a backslash escapes one of the characters in escapable, or any if that is "".
func (v *value) literal(text, escapable string) {
	escaped := false
	for _, r := range text {
		switch {
		case escaped && r == '\n':
		case escaped && escapable != "" && !strings.ContainsRune(escapable, r):
			v.quoted(`\` + string(r))
		case !escaped && r == '\\':
			escaped = true
			continue
		case !escaped && r == '$' && len(text) > 1: // the parser and bash may differ on what it starts
			v.unknown = v.unknown || !strings.HasSuffix(text, "$") && !strings.Contains(text, "$ ") || strings.Count(text, "$") > 1
			v.quoted("$")
		case escaped || escapable != "":
			v.quoted(string(r))
		default:
			v.bare(r)
		}
		escaped = false
	}
	v.unknown = v.unknown || escaped
}

func (v *value) bare(r rune) {
	before := v.text.String()
	v.unknown = v.unknown || r == '~' && (strings.HasSuffix(before, "=") || strings.HasSuffix(before, ":"))
	v.globs = v.globs || r == '*' || r == '?' || r == ']' && strings.Contains(before, "[")
	if strings.ContainsRune("{,.}", r) {
		v.braces += string(r)
	}
	v.text.WriteRune(r)
	v.pattern.WriteRune(r)
}

func (v *value) expandsBraces() bool {
	_, inner, _ := strings.Cut(v.braces, "{")
	end := strings.LastIndexByte(inner, '}')
	return end >= 0 && (strings.Contains(inner[:end], ",") || strings.Contains(inner[:end], ".."))
}

// expand returns the arguments that a word becomes.
func (p *parser) expand(word *syntax.Word) []Word {
	words := p.fields(word)
	if len(words) > 0 && p.depth == 0 {
		words[len(words)-1].End = int(word.End().Offset())
	}
	return words
}

func (p *parser) fields(word *syntax.Word) (words []Word) {
	if text, ok := p.variable(word.Parts[0]); ok && len(word.Parts) == 1 && !strings.ContainsAny(text, `*?[\`) {
		for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
			words = append(words, Word{Text: field, Known: true})
		}
		return words
	}
	var v value
	p.addParts(&v, word.Parts, false)
	source := p.text(word)
	switch {
	case v.unknown, v.expandsBraces(), strings.HasPrefix(source, "~") && source != "~" && !strings.HasPrefix(source, "~/"):
		return []Word{{Text: source}}
	case v.globs:
		return []Word{{Text: source, Glob: v.pattern.String()}}
	}
	return []Word{{Text: v.text.String(), Known: true}}
}

func (p *parser) addParts(v *value, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			v.literal(part.Value, map[bool]string{true: "$`\"\\"}[quoted])
		case *syntax.SglQuoted:
			v.unknown = v.unknown || part.Dollar && strings.Contains(part.Value, `\`)
			v.quoted(part.Value)
		case *syntax.DblQuoted:
			p.addParts(v, part.Parts, true)
		default:
			text, known := p.variable(part)
			v.unknown = v.unknown || !known || !quoted && (text == "" || strings.ContainsAny(text, " \t\n*?[\\"))
			v.quoted(text)
		}
	}
}

// variable returns the value of a part that is nothing but a known variable.
func (p *parser) variable(part syntax.WordPart) (text string, known bool) {
	param, ok := part.(*syntax.ParamExp)
	if !ok || param.Param == nil || strings.Trim(p.text(param), "${}") != param.Param.Value {
		return "", false
	}
	text, known = p.variables[param.Param.Value]
	return text, known
}
