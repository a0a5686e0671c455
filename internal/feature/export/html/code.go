package html

import (
	"strings"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/pith/pith/internal/base/plain"
)

// lexerTimeout is how long a lexer gets for one block, whose rest then stays plain.
// Lexers backtrack, and some texts would keep them for hours.
const lexerTimeout = 2 * time.Second

// lexer returns nil for an unknown language. It remembers, since finding that
// out takes milliseconds.
func (p *page) lexer(language string) chroma.Lexer {
	lexer, known := p.lexers[language]
	if !known && language != "" {
		lexer = lexers.Get(language)
		p.lexers[language] = lexer
	}
	return lexer
}

// code writes a block, unless it is empty. The language may be "" or unknown.
func (p *page) code(text, language string) {
	if text != "" {
		p.put(`<pre><code>`)
		p.highlight(text, language)
		p.put(`</code></pre>`)
	}
}

// highlight writes exactly text, whatever the lexer makes of it.
func (p *page) highlight(text, language string) {
	rest := plain.Text(text)
	defer func() {
		_ = recover() // A lexer has no other way to report a fault in its rules.
		p.put(`%s`, rest)
	}()
	lexer := p.lexer(language)
	if lexer == nil {
		return
	}
	tokens, err := lexer.Tokenise(nil, rest)
	if err != nil {
		return
	}
	start := time.Now()
	for token := range tokens {
		// A lexer may add a final line feed.
		value := token.Value[:min(len(token.Value), len(rest))]
		if !strings.HasPrefix(rest, value) || time.Since(start) > lexerTimeout {
			return
		}
		if class := tokenClass(token.Type); class != "" {
			p.put(`<span class="%s">%s</span>`, class, value)
		} else {
			p.put(`%s`, value)
		}
		rest = rest[len(value):]
	}
}

func tokenClass(t chroma.TokenType) markup {
	switch {
	case t == chroma.KeywordType, t == chroma.NameClass, t == chroma.NameBuiltin, t == chroma.NameTag:
		return "type"
	case t.InCategory(chroma.Keyword):
		return "keyword"
	case t.InCategory(chroma.Comment), t == chroma.GenericSubheading:
		return "comment"
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return "string"
	case t.InCategory(chroma.Literal), t == chroma.NameConstant, t == chroma.NameAttribute:
		return "number"
	case t == chroma.NameFunction, t == chroma.NameDecorator, t == chroma.GenericHeading:
		return "function"
	case t == chroma.GenericDeleted:
		return "deleted"
	default:
		return ""
	}
}
