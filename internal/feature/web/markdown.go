package web

import (
	"context"
	"net/url"
	"slices"
	"strings"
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

func markdown(ctx context.Context, page []byte, base *url.URL) string {
	w := writer{base: base}
	for t := range tokens(page) {
		switch {
		case ctx.Err() != nil:
			return ""
		case w.skipping != "":
			w.skip(t)
		case slices.Contains([]string{"script", "style", "noscript", "template", "nav", "iframe", "select", "button"}, t.start):
			w.skipping = t.start
			w.skipDepth = 1
		case t.start != "":
			w.open(t)
		case t.end != "":
			w.close(t.end)
		default:
			w.text(t.text)
		}
	}
	return strings.TrimSpace(w.String())
}

func (w *writer) skip(t token) {
	if t.start == w.skipping {
		w.skipDepth++
	} else if t.end == w.skipping {
		w.skipDepth--
		if w.skipDepth == 0 {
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
	w.breaks = 0
	w.space = false
	w.mark = ""
}

func (w *writer) text(text string) {
	if w.pre > 0 {
		w.put(text)
		return
	}
	words := strings.Join(strings.Fields(text), " ")
	startsWithSpace := words == "" || text[0] != words[0]
	w.space = w.space || startsWithSpace
	if words == "" {
		return
	}
	if w.link != "" && !w.linkHasText {
		w.mark += "["
		w.linkHasText = true
	}
	w.put(words)
	w.space = !strings.HasSuffix(text, words[len(words)-1:])
}

func isHeading(tag string) bool {
	return len(tag) == 2 && tag[0] == 'h' && '1' <= tag[1] && tag[1] <= '6'
}

func (w *writer) open(t token) {
	switch tag := t.start; {
	case isHeading(tag):
		w.mark = strings.Repeat("#", int(tag[1]-'0')) + " "
	case tag == "li":
		w.mark = strings.Repeat("  ", min(max(w.lists-1, 0), 8)) + "- "
	case tag == "ul", tag == "ol":
		w.lists++
	case tag == "td", tag == "th":
		w.mark = "| "
		w.space = true
	case tag == "pre":
		w.breaks = 2
		w.put("```\n")
		w.pre++
	case tag == "code" && w.pre == 0:
		w.mark = strings.TrimSuffix(w.mark, "`") + "`"
	case tag == "img" && t.attributes["alt"] != "":
		w.text(" (image: " + t.attributes["alt"] + ") ")
	case tag == "a" && w.pre == 0:
		w.close("a")
		w.link = w.linkTarget(t.attributes["href"])
	}
	w.separate(t.start)
}

// linkTarget returns the absolute address of a link, or "" if it is not worth showing.
func (w *writer) linkTarget(href string) string {
	if href == "" || href[0] == '#' {
		return ""
	}
	target, err := w.base.Parse(href)
	if err != nil || !strings.HasPrefix(target.Scheme, "http") || len(target.String()) > maxAddress {
		return ""
	}
	return target.String()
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
		w.link = ""
		w.linkHasText = false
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
