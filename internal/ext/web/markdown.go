package web

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// maxAddress bounds a link, which a long base could make far longer than it is in the page.
const maxAddress = 500

// writer turns tags into Markdown as they come. It builds no tree, so no page costs more than its length.
type writer struct {
	strings.Builder
	base *url.URL
	// breaks and space are owed before the next text, which then starts with mark.
	breaks int
	space  bool
	mark   string
	// skipping is the element whose content is left out, which is open skipDepth times.
	skipping    string
	skipDepth   int
	pre, lists  int
	link        string
	linkHasText bool
}

func markdown(ctx context.Context, page io.Reader, base *url.URL) string {
	w := writer{base: base}
	for tokens := html.NewTokenizer(page); ctx.Err() == nil && tokens.Next() != html.ErrorToken; {
		switch token := tokens.Token(); {
		case w.skipping != "":
			w.skip(token)
		case token.Type == html.TextToken:
			w.text(token.Data)
		case token.Type == html.StartTagToken && slices.Contains([]string{"script", "style", "noscript", "template", "svg", "nav", "iframe", "select", "button"}, token.Data):
			w.skipping, w.skipDepth = token.Data, 1
		case token.Type == html.StartTagToken, token.Type == html.SelfClosingTagToken:
			w.open(token)
		case token.Type == html.EndTagToken:
			w.close(token.Data)
		}
	}
	return strings.TrimSpace(w.String())
}

func (w *writer) skip(token html.Token) {
	if token.Data == w.skipping && token.Type == html.StartTagToken {
		w.skipDepth++
	} else if token.Data == w.skipping && token.Type == html.EndTagToken {
		if w.skipDepth--; w.skipDepth == 0 {
			w.skipping = ""
		}
	}
}

func (w *writer) put(text string) {
	if w.breaks > 0 {
		w.WriteString(strings.Repeat("\n", w.breaks))
	} else if w.space {
		w.WriteByte(' ')
	}
	w.WriteString(w.mark + text)
	w.breaks, w.space, w.mark = 0, false, ""
}

func (w *writer) text(text string) {
	if w.pre > 0 {
		w.put(text)
		return
	}
	words := strings.Join(strings.Fields(text), " ")
	w.space = w.space || !strings.HasPrefix(text, words[:min(len(words), 1)]) || words == ""
	if words == "" {
		return
	}
	if w.link != "" && !w.linkHasText {
		w.mark, w.linkHasText = w.mark+"[", true
	}
	w.put(words)
	w.space = !strings.HasSuffix(text, words[len(words)-1:])
}

func attribute(token html.Token, name string) string {
	if at := slices.IndexFunc(token.Attr, func(a html.Attribute) bool { return a.Key == name }); at >= 0 {
		return token.Attr[at].Val
	}
	return ""
}

func isHeading(tag string) bool {
	return len(tag) == 2 && tag[0] == 'h' && '1' <= tag[1] && tag[1] <= '6'
}

func (w *writer) open(token html.Token) {
	switch tag := token.Data; {
	case isHeading(tag):
		w.mark = strings.Repeat("#", int(tag[1]-'0')) + " "
	case tag == "li":
		w.mark = strings.Repeat("  ", min(max(w.lists-1, 0), 8)) + "- "
	case tag == "ul", tag == "ol":
		w.lists++
	case tag == "td", tag == "th":
		w.mark, w.space = "| ", true
	case tag == "pre":
		w.breaks = 2
		w.put("```\n")
		w.pre++
	case tag == "code" && w.pre == 0:
		w.mark = strings.TrimSuffix(w.mark, "`") + "`"
	case tag == "img" && attribute(token, "alt") != "":
		w.text(" (image: " + attribute(token, "alt") + ") ")
	case tag == "a" && w.pre == 0:
		w.close("a")
		href := attribute(token, "href")
		if target, err := w.base.Parse(href); err == nil && href != "" && href[0] != '#' && strings.HasPrefix(target.Scheme, "http") && len(target.String()) <= maxAddress {
			w.link = target.String()
		}
	}
	w.separate(token.Data)
}

func (w *writer) close(tag string) {
	switch {
	case tag == "ul", tag == "ol":
		w.lists = max(w.lists-1, 0)
	case tag == "pre" && w.pre > 0:
		w.pre--
		w.WriteString("\n```")
	case tag == "code" && w.pre == 0 && strings.HasSuffix(w.mark, "`"):
		w.mark = strings.TrimSuffix(w.mark, "`")
	case tag == "code" && w.pre == 0:
		w.WriteByte('`')
	case tag == "a":
		if w.linkHasText {
			w.WriteString("](" + w.link + ")")
		}
		w.link, w.linkHasText = "", false
	}
	w.separate(tag)
}

func (w *writer) separate(tag string) {
	switch {
	case w.pre > 0 && tag == "br":
		w.WriteByte('\n')
	case w.pre > 0:
	case isHeading(tag), slices.Contains([]string{"p", "pre", "table", "blockquote", "section", "article", "title", "hr"}, tag):
		w.breaks = 2
	case slices.Contains([]string{"br", "div", "li", "tr", "ul", "ol", "dt", "dd", "header", "footer", "summary", "figcaption"}, tag):
		w.breaks = max(w.breaks, 1)
	}
}
