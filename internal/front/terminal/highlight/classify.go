package highlight

import (
	"strings"
	"unicode"

	"github.com/alecthomas/chroma/v3"
)

// closers is lexed after every text. Many lexers know a comment or a string
// only by its end, which has not come yet when code is streamed or cut short.
// The first byte is a probe: its kind tells what the text left open.
const closers = "x */ --> -} *) ]] #> =# |# \"# ` \"\"\" ''' </script></style>\n=end\n"

// classify returns the kind of token of each byte of text, which ends in a
// newline, and then that of the probe. Where the lexer fails the kinds are zero.
func classify(lexer chroma.Lexer, text string) (kinds []chroma.TokenType) {
	kinds = make([]chroma.TokenType, len(text)+1)
	// chroma reports a pattern that takes too long by panicking.
	defer func() { _ = recover() }()

	text += closers + hereDocumentEnds(text)
	tokens, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, text)
	if err != nil {
		return kinds
	}
	offset := 0
	for token := range tokens {
		if !strings.HasPrefix(text[offset:], token.Value) {
			break
		}
		end := min(offset+len(token.Value), len(kinds))
		for ; offset < end; offset++ {
			kinds[offset] = token.Type
		}
		if offset == len(kinds) {
			break
		}
	}
	return kinds
}

// hereDocumentEnds returns a line with the word after each "<<" in text.
func hereDocumentEnds(text string) string {
	var ends strings.Builder
	for {
		_, after, found := strings.Cut(text, "<<")
		if !found {
			return ends.String()
		}
		// text ends in a newline, so the word has an end.
		text = strings.TrimLeft(after, `<-~ '"\`)
		wordEnd := strings.IndexFunc(text, func(r rune) bool {
			return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		ends.WriteString(text[:wordEnd])
		ends.WriteByte('\n')
	}
}
