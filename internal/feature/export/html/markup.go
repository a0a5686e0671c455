package html

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/pith/pith/internal/base/plain"
)

// markup is HTML of our own. Nothing is ever converted to this type, so only
// constants and the embedded files have it, and session text cannot.
type markup string

// put is the only way into the page. It fills each %s of format with an
// argument, which it makes inert unless that is markup. A %s may stand in text
// or in a quoted attribute; a URL must be vetted first.
func (p *page) put(format markup, args ...any) {
	for i, arg := range args {
		if _, ours := arg.(markup); !ours {
			args[i] = html.EscapeString(plain.Text(fmt.Sprint(arg)))
		}
	}
	_, _ = fmt.Fprintf(p.out, string(format), args...)
}

// when returns m if the condition holds, and otherwise nothing.
func when(condition bool, m markup) markup {
	if condition {
		return m
	}
	return ""
}

// collapsed writes a body that is collapsed under a title and a dimmer hint.
func (p *page) collapsed(class markup, title, hint string, body func()) {
	p.put(`<details class="%s"><summary><b>%s</b> <span>%s</span></summary><div>`, class, title, hint)
	body()
	p.put(`</div></details>`)
}

// collapseIfLong writes the body that shows text, collapsed if that would fill more
// than about so many lines.
func (p *page) collapseIfLong(title, text string, lines int, body func()) {
	const width = 100
	textLines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if textLines > lines || len(text) > lines*width {
		p.collapsed("more", title, count(textLines, "line")+" · "+excerpt(text), body)
	} else {
		body()
	}
}

// image shows base64 data if it starts like a raster image. The type that the
// session claims for it plays no part.
func (p *page) image(data, alt string) {
	if decoded, err := base64.StdEncoding.DecodeString(data); err == nil {
		switch kind := http.DetectContentType(decoded); kind {
		case "image/png", "image/jpeg", "image/gif", "image/webp":
			p.put(`<img alt="%s" src="data:%s;base64,%s">`, alt, kind, base64.StdEncoding.EncodeToString(decoded))
			return
		}
	}
	p.put(`<span class="absent">An image is left out: it is not a PNG, JPEG, GIF or WebP.</span>`)
}

// linkable reports whether a link to this target is safe to follow.
func linkable(target string) bool {
	target = strings.ToLower(target)
	return strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "mailto:")
}
