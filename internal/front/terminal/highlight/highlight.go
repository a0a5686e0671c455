// Package highlight colours source code with a theme's Syntax roles. It adds
// colours and nothing else: the text stays as it is, byte for byte.
package highlight

import (
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v3"

	"github.com/pith/pith/internal/front/terminal/theme"
)

// Lexing is slow, and nobody reads minified or endless code for its colours.
const (
	maxLine  = 2 << 10   // A longer line stays plain.
	maxTotal = 128 << 10 // The lines after this many bytes stay plain.
)

// Lines colours consecutive lines of code, which must be free of escape
// sequences. If the language is unknown they are returned unchanged.
func Lines(t *theme.Theme, languageOrFileName string, lines []string) []string {
	out := slices.Clone(lines)
	if !t.Coloured() {
		return out
	}
	lexer := lexerFor(languageOrFileName)
	if lexer == nil {
		return out
	}
	var text strings.Builder
	count := 0
	for ; count < len(lines) && text.Len() < maxTotal; count++ {
		if len(lines[count]) <= maxLine {
			text.WriteString(lines[count])
		}
		text.WriteByte('\n')
	}
	kinds := classify(lexer, text.String())
	for i, line := range lines[:count] {
		if len(line) <= maxLine {
			out[i] = paint(t, line, kinds)
			kinds = kinds[len(line):]
		}
		kinds = kinds[1:]
	}
	return out
}

// paint colours line, given the kind of each of its bytes.
func paint(t *theme.Theme, line string, kinds []chroma.TokenType) string {
	var out strings.Builder
	for start := 0; start < len(line); {
		role := roleOf(kinds[start])
		end := start + 1
		for end < len(line) && (kinds[end] == kinds[end-1] || roleOf(kinds[end]) == role) {
			end++
		}
		out.WriteString(t.Paint(role, line[start:end]))
		start = end
	}
	return out.String()
}

func roleOf(kind chroma.TokenType) theme.Role {
	switch kind {
	case chroma.KeywordType, chroma.NameClass, chroma.NameException:
		return theme.SyntaxType
	case chroma.KeywordConstant, chroma.NameConstant:
		return theme.SyntaxNumber
	case chroma.NameFunction, chroma.NameFunctionMagic, chroma.NameBuiltin, chroma.NameDecorator, chroma.NameTag:
		return theme.SyntaxFunction
	case chroma.NameAttribute, chroma.NameProperty, chroma.NameBuiltinPseudo, chroma.LiteralStringInterpol, chroma.GenericSubheading:
		return theme.SyntaxVariable
	case chroma.OperatorWord, chroma.GenericHeading:
		return theme.SyntaxKeyword
	case chroma.CommentPreprocFile:
		return theme.SyntaxString
	case chroma.GenericPrompt:
		return theme.SyntaxComment
	case chroma.GenericInserted:
		return theme.ToolDiffAdded
	case chroma.GenericDeleted:
		return theme.ToolDiffRemoved
	}
	switch {
	case kind.InCategory(chroma.Comment):
		return theme.SyntaxComment
	case kind.InCategory(chroma.Keyword):
		return theme.SyntaxKeyword
	case kind.InSubCategory(chroma.LiteralString):
		return theme.SyntaxString
	case kind.InSubCategory(chroma.LiteralNumber):
		return theme.SyntaxNumber
	case kind.InSubCategory(chroma.NameVariable):
		return theme.SyntaxVariable
	case kind.InCategory(chroma.Operator):
		return theme.SyntaxOperator
	case kind.InCategory(chroma.Punctuation):
		return theme.SyntaxPunctuation
	}
	return ""
}
