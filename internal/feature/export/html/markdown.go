package html

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	gfm "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	mdtext "github.com/yuin/goldmark/v2/text"

	"github.com/pith/pith/internal/base/plain"
)

const (
	// maxMarkdown is the size past which a text is taken for pasted data, and
	// not parsed: some constructs cost the square of their length.
	maxMarkdown = 128 << 10
	// maxCells bounds a table, in which the parser pads each row to the width of the first.
	maxCells = 250_000
	// maxNesting is the depth past which Markdown loses its structure.
	maxNesting = 40
)

func newParser() parser.Parser { return parser.New(parser.WithExtensions(extension.NewGFMParser())) }

// markdown writes GitHub's Markdown, but keeps line breaks, and shows HTML as text.
func (p *page) markdown(text string) {
	if len(text) > maxMarkdown || estimateCells(text) > maxCells {
		p.collapseIfLong("Long text", text, openOutput, func() { p.code(text, "") })
		return
	}
	if source := []byte(plain.Text(text)); len(source) > 0 {
		d := &document{page: p, source: source, targetBudget: 20 * len(source)}
		d.wrap(`<div class="prose">`, p.parser.Parse(source), `</div>`, 0)
	}
}

// estimateCells returns a number of cells that the tables in text cannot exceed.
func estimateCells(text string) (cells int) {
	columns := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			columns = 0
		}
		columns = max(columns, strings.Count(line, "|"))
		cells += columns
	}
	return cells
}

// plainStart returns the first words of a Markdown text without their marks.
func (p *page) plainStart(text string) string {
	source := []byte(plain.Text(text[:min(len(text), 400)]))
	start := textOf(p.parser.Parse(source), source)
	if strings.TrimSpace(start) == "" {
		return string(source)
	}
	return start
}

// textOf returns the text within a node.
func textOf(root ast.Node, source []byte) string {
	var out strings.Builder
	_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := n.(type) {
		case *ast.Text:
			out.WriteString(n.Value.Value(source))
			if n.SoftLineBreak() || n.HardLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.CodeSpan:
			out.WriteString(n.Value.Value(source))
		case *ast.AutoLink:
			out.WriteString(n.Label.Value(source))
		case *ast.RawHTML:
			out.WriteString(n.Value.Str(source))
		case *ast.HTMLBlock:
			out.WriteString("\n" + n.Value.Str(source))
		case *ast.CodeBlock:
			out.WriteString("\n" + n.Value.Str(source))
		case ast.BlockNode:
			out.WriteByte('\n')
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}

// document is a Markdown text that is being written to a page.
type document struct {
	*page
	source []byte
	// targetBudget is the bytes left for link targets, since references can repeat a long one without end.
	targetBudget int
}

// wrap writes the children of n between two tags.
func (d *document) wrap(start markup, n ast.Node, end markup, depth int) {
	d.put(start)
	if depth > maxNesting {
		d.put(`%s`, textOf(n, d.source))
	} else {
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			d.node(child, depth+1)
		}
	}
	d.put(end)
}

func (d *document) node(n ast.Node, depth int) {
	switch n := n.(type) {
	case *ast.Text:
		d.put(`%s%s`, n.Value.Value(d.source), when(n.SoftLineBreak() || n.HardLineBreak(), "\n"))
	case *ast.CodeSpan:
		d.put(`<code>%s</code>`, n.Value.Value(d.source))
	case *ast.RawHTML:
		d.put(`%s`, n.Value.Str(d.source))
	case *ast.HTMLBlock:
		d.put(`<p>%s</p>`, strings.TrimSuffix(n.Value.Str(d.source), "\n"))
	case *ast.CodeBlock:
		language, _ := n.Language(d.source)
		d.code(n.Value.Str(d.source), language)
	case *ast.AutoLink:
		if target := n.Destination.Value(d.source); linkable(target) {
			d.put(`<a href="%s">%s</a>`, target, n.Label.Value(d.source))
		} else {
			d.put(`%s`, n.Label.Value(d.source))
		}
	case *ast.Link:
		d.link(d.takeTarget(n.Destination), func() { d.wrap("", n, "", depth) })
	case *ast.Image:
		d.picture(d.takeTarget(n.Destination), textOf(n, d.source))
	case *ast.Heading:
		// The page's own headings take the first two levels.
		level := min(n.Level+2, 6)
		d.put(`<h%s>`, level)
		d.wrap("", n, "", depth)
		d.put(`</h%s>`, level)
	case *ast.List:
		if n.IsOrdered() {
			d.put(`<ol start="%s"%s>`, n.Start, when(n.IsTight, ` class="tight"`))
			d.wrap("", n, `</ol>`, depth)
		} else {
			d.put(`<ul%s>`, when(n.IsTight, ` class="tight"`))
			d.wrap("", n, `</ul>`, depth)
		}
	default:
		d.container(n, depth)
	}
}

// container writes a node that only holds others.
func (d *document) container(n ast.Node, depth int) {
	if line := d.overfullRow(n); line != "" {
		d.put(`<tr><td colspan="%s">%s</td></tr>`, n.ChildCount(), line)
		return
	}
	if sign := d.literalSign(n); sign != "" {
		d.wrap(sign, n, sign, depth)
		return
	}
	start, end := tags(n)
	d.wrap(start, n, end, depth)
}

// literalSign returns the sign of an emphasis that is code after all, as in
// 2*3*4, a/*.go b/*.go and __init__.py.
func (d *document) literalSign(n ast.Node) markup {
	switch n.(type) {
	case *ast.Emphasis:
		if at := n.Pos(); at > 0 && d.source[at] == '*' {
			before := rune(d.source[at-1])
			isAlphanumeric := before < utf8.RuneSelf && (unicode.IsLetter(before) || unicode.IsDigit(before))
			if before == '/' || isAlphanumeric {
				return "*"
			}
		}
	case *ast.Strong:
		text, ok := n.FirstChild().(*ast.Text)
		if ok && d.source[n.Pos()] == '_' && !strings.Contains(text.Value.Value(d.source), " ") {
			return "__"
		}
	}
	return ""
}

// overfullRow returns the source of a table's row that has more cells than the
// head, since the parser drops those.
func (d *document) overfullRow(n ast.Node) string {
	if _, ok := n.(*gfm.TableRow); !ok {
		return ""
	}
	line, _, _ := bytes.Cut(d.source[n.Pos():], []byte("\n"))
	inner := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(string(line)), "|"), "|")
	separators := strings.Count(inner, "|") - strings.Count(inner, `\|`)
	if separators < n.ChildCount() {
		return ""
	}
	return inner
}

// takeTarget returns a link's target, or "" once the budget for targets is used up.
func (d *document) takeTarget(target mdtext.SingleLineValue) string {
	if d.targetBudget < 0 {
		return ""
	}
	value := target.Value(d.source)
	d.targetBudget -= len(value)
	return value
}

// link writes a target that cannot be followed, such as a file, after its text.
func (d *document) link(target string, text func()) {
	if linkable(target) {
		d.put(`<a href="%s">`, target)
		text()
		d.put(`</a>`)
		return
	}
	text()
	if target != "" {
		d.put(` <span class="target">(%s)</span>`, target)
	}
}

// picture shows an image that is in the text itself, and links to any other.
func (d *document) picture(target, alt string) {
	if kind, data, found := strings.Cut(target, ";base64,"); found && strings.HasPrefix(kind, "data:") {
		d.image(data, alt)
		return
	}
	d.link(target, func() { d.put(`[image%s%s]`, when(alt != "", ": "), alt) })
}

// tags returns those of a node that is nothing but a container.
func tags(n ast.Node) (start, end markup) {
	switch n := n.(type) {
	case *ast.Paragraph:
		return `<p>`, `</p>`
	case *ast.Emphasis:
		return `<em>`, `</em>`
	case *ast.Strong:
		return `<strong>`, `</strong>`
	case *gfm.Strikethrough:
		return `<s>`, `</s>`
	case *ast.Blockquote:
		return `<blockquote>`, `</blockquote>`
	case *ast.ThematicBreak:
		return `<hr>`, ""
	case *ast.ListItem:
		if status, isTask := extension.TaskStatusOf(n); isTask {
			return `<li class="task"><input type="checkbox" disabled` + when(status == extension.TaskStatusCompleted, " checked") + `>`, `</li>`
		}
		return `<li>`, `</li>`
	case *gfm.Table:
		return `<div class="table"><table>`, `</table></div>`
	case *gfm.TableHeader:
		return `<thead><tr>`, `</tr></thead>`
	case *gfm.TableRow:
		return `<tr>`, `</tr>`
	case *gfm.TableCell:
		align := when(n.Alignment == gfm.AlignRight, ` class="right"`) + when(n.Alignment == gfm.AlignCenter, ` class="center"`)
		if _, inHeader := n.Parent().(*gfm.TableHeader); inHeader {
			return `<th` + align + `>`, `</th>`
		}
		return `<td` + align + `>`, `</td>`
	default:
		return "", ""
	}
}
