package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Word is an argument. A Word that is not Known may expand to any number of arguments.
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

// wordBuilder puts the parts of a word together.
type wordBuilder struct {
	text, pattern  strings.Builder
	globs, unknown bool
	// braces holds the unquoted characters that brace expansion looks at.
	braces string
}

func (b *wordBuilder) addQuoted(text string) {
	b.text.WriteString(text)
	for _, r := range text {
		if strings.ContainsRune(`*?[]\`, r) {
			b.pattern.WriteByte('\\')
		}
		b.pattern.WriteRune(r)
	}
}

// addLiteral adds text in which a backslash escapes the characters in escapable.
// Outside quotes, escapable is "" and a backslash escapes any character.
func (b *wordBuilder) addLiteral(text, escapable string) {
	escaped := false
	for _, r := range text {
		switch {
		case escaped && r == '\n':
			// The line continues.
		case escaped && escapable != "" && !strings.ContainsRune(escapable, r):
			b.addQuoted(`\` + string(r))
		case !escaped && r == '\\':
			escaped = true
			continue
		case !escaped && r == '$' && len(text) > 1: // The parser and bash may disagree on whether it starts an expansion.
			isPlain := strings.HasSuffix(text, "$") || strings.Contains(text, "$ ")
			if !isPlain || strings.Count(text, "$") > 1 {
				b.unknown = true
			}
			b.addQuoted("$")
		case escaped || escapable != "":
			b.addQuoted(string(r))
		default:
			b.addUnquoted(r)
		}
		escaped = false
	}
	if escaped {
		b.unknown = true
	}
}

func (b *wordBuilder) addUnquoted(r rune) {
	before := b.text.String()
	if r == '~' && (strings.HasSuffix(before, "=") || strings.HasSuffix(before, ":")) {
		b.unknown = true // Bash may expand this tilde.
	}
	if r == '*' || r == '?' || (r == ']' && strings.Contains(before, "[")) {
		b.globs = true
	}
	if strings.ContainsRune("{,.}", r) {
		b.braces += string(r)
	}
	b.text.WriteRune(r)
	b.pattern.WriteRune(r)
}

func (b *wordBuilder) expandsBraces() bool {
	_, inner, _ := strings.Cut(b.braces, "{")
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
	text, isKnownVariable := p.variable(word.Parts[0])
	if isKnownVariable && len(word.Parts) == 1 && !strings.ContainsAny(text, `*?[\`) {
		for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
			words = append(words, Word{Text: field, Known: true})
		}
		return words
	}
	var b wordBuilder
	p.addParts(&b, word.Parts, false)
	source := p.text(word)
	isOtherHome := strings.HasPrefix(source, "~") && source != "~" && !strings.HasPrefix(source, "~/")
	switch {
	case b.unknown, b.expandsBraces(), isOtherHome:
		return []Word{{Text: source}}
	case b.globs:
		return []Word{{Text: source, Glob: b.pattern.String()}}
	}
	return []Word{{Text: b.text.String(), Known: true}}
}

func (p *parser) addParts(b *wordBuilder, parts []syntax.WordPart, inQuotes bool) {
	escapable := ""
	if inQuotes {
		escapable = "$`\"\\"
	}
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.addLiteral(part.Value, escapable)
		case *syntax.SglQuoted:
			if part.Dollar && strings.Contains(part.Value, `\`) {
				b.unknown = true
			}
			b.addQuoted(part.Value)
		case *syntax.DblQuoted:
			p.addParts(b, part.Parts, true)
		default:
			text, known := p.variable(part)
			maySplitOrGlob := !inQuotes && (text == "" || strings.ContainsAny(text, " \t\n*?[\\"))
			if !known || maySplitOrGlob {
				b.unknown = true
			}
			b.addQuoted(text)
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

func known(text string) Word { return Word{Text: text, Known: true} }

func allKnown(words []Word) bool {
	return !slices.ContainsFunc(words, func(w Word) bool { return !w.Known })
}

func texts(words []Word) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = word.Text
	}
	return all
}

// hasWord reports whether one of the words is in list, whose items are separated by spaces.
func hasWord(words []Word, list string) bool {
	return slices.ContainsFunc(words, func(w Word) bool { return among(w.Text, list) })
}

// among reports whether name is in list, whose items are separated by spaces.
func among(name, list string) bool { return name != "" && slices.Contains(strings.Fields(list), name) }
