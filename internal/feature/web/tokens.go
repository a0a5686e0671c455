package web

import (
	"html"
	"iter"
	"strings"

	"github.com/tdewolff/parse/v2"
	lexer "github.com/tdewolff/parse/v2/html"
)

// token is a text, or else a start tag or an end tag.
type token struct {
	text, start, end string
	attributes       map[string]string
}

// tokens reads HTML in one pass. The lexer of x/net would build its tables at each start of pith.
func tokens(page []byte) iter.Seq[token] {
	return func(yield func(token) bool) {
		var t token
		for l := lexer.NewLexer(parse.NewInputString(string(page))); ; {
			switch kind, data := l.Next(); kind {
			case lexer.ErrorToken:
				return
			case lexer.StartTagToken:
				t = token{start: strings.ToLower(string(l.Text())), attributes: map[string]string{}}
				continue
			case lexer.AttributeToken:
				t.attributes[strings.ToLower(string(l.AttrKey()))] = html.UnescapeString(strings.Trim(string(l.AttrVal()), `"'`))
				continue
			case lexer.StartTagCloseToken, lexer.StartTagVoidToken:
			case lexer.EndTagToken:
				t = token{end: strings.ToLower(string(l.Text()))}
			case lexer.TextToken:
				t = token{text: html.UnescapeString(string(data))}
			default:
				continue
			}
			if !yield(t) {
				return
			}
		}
	}
}
