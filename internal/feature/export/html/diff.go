package html

import (
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/llm"
)

func diffOf(result *llm.Message) string {
	var details struct {
		Diff string `json:"diff"`
	}
	if jsonio.Unmarshal(result.Details, &details) != nil {
		return ""
	}
	return details.Diff
}

// diff writes the lines of an edit's diff. Each one's sign and number go into
// the margin, where a selection leaves them out.
func (p *page) diff(diff string) {
	p.put(`<pre class="diff">`)
	for line := range strings.Lines(plain.Text(diff)) {
		margin, text := splitMargin(line)
		switch line[0] {
		case '+':
			p.put(`<ins data-margin="%s">%s</ins>`, margin, text)
		case '-':
			p.put(`<del data-margin="%s">%s</del>`, margin, text)
		default:
			p.put(`<span data-margin="%s">%s</span>`, margin, text)
		}
	}
	p.put(`</pre>`)
}

// splitMargin divides a line such as "+ 9 text". A line of another shape is all text.
func splitMargin(line string) (margin, text string) {
	numbered := strings.TrimLeft(line[1:], " ")
	if strings.TrimSuffix(numbered, "\n") == "..." {
		return "⋮  ", "\n"
	}
	lineNumber, text, found := strings.Cut(numbered, " ")
	hasSign := strings.ContainsAny(line[:1], "+- ")
	isNumber := strings.Trim(lineNumber, "0123456789") == ""
	if !found || !hasSign || !isNumber {
		return "", line
	}
	return lineNumber + " " + line[:1], text
}
