package markdown

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/front/terminal/cells"
)

const (
	// maxRow is the longest source line that is taken for a row.
	maxRow = 4 << 10

	// A table is held back until it ends or has this many rows. Then its
	// layout is settled, and later rows are final as they come.
	maxHeld = 200
)

// A table collects rows until their columns can be laid out.
type table struct {
	opts    *Options
	indent  string
	columns []column
	rows    []row   // These rows are held back.
	settled *layout // The layout is fixed once any row has been final.
}

type row struct {
	kind   rowKind
	source string
	cells  [][]string // These are the styled lines of each cell.
}

type rowKind uint8

const (
	headRow rowKind = iota
	ruleRow
	firstRow
	laterRow
)

func mayHeadTable(b block) bool {
	return len(b.markers) == 0 && isRow(b.text)
}

// isRow reports whether text, which is not indented, is cut into cells.
func isRow(text string) bool {
	return len(text) <= maxRow && strings.Contains(text, "|") && (text[0] == '|' || len(splitRow(text)) > 1)
}

// newTable returns nil unless delimiter is the |---|---| that belongs to header.
func newTable(header, delimiter string, opts *Options) *table {
	if len(delimiter) > maxRow || !strings.Contains(delimiter, "|") {
		return nil
	}
	t := &table{opts: opts}
	t.indent, _ = cutIndent(header)
	for _, cell := range splitRow(delimiter) {
		dashes, left := strings.CutPrefix(cell, ":")
		dashes, right := strings.CutSuffix(dashes, ":")
		if dashes == "" || strings.Trim(dashes, "-") != "" {
			return nil
		}
		t.columns = append(t.columns, column{centred: left && right, right: right && !left})
	}
	if len(t.columns) != len(splitRow(header)) {
		return nil
	}
	t.addRow(header, headRow)
	t.rows = append(t.rows, row{kind: ruleRow, source: delimiter})
	return t
}

// splitRow returns the cells of a line. A pipe in a code span, or after a
// backslash, belongs to its cell.
func splitRow(line string) []string {
	line = strings.TrimPrefix(strings.Trim(line, spaces), "|")
	var texts []string
	var spans codeSpans
	start := 0
	for i := 0; i < len(line); {
		switch line[i] {
		case '\\':
			i += 2
		case '`':
			ticks, end := spans.at(line, i)
			i = max(i+ticks, end)
		case '|':
			texts = append(texts, strings.Trim(line[start:i], spaces))
			i++
			start = i
		default:
			i++
		}
	}
	if start < len(line) || len(texts) == 0 {
		texts = append(texts, strings.Trim(line[start:], spaces))
	}
	return texts
}

func (t *table) accepts(line string) bool {
	b := blockContext{inList: true}.parse(line)
	return b.kind == paragraph && mayHeadTable(b)
}

// add takes a row and returns the lines that are now final.
func (t *table) add(line string) []string {
	t.addRow(line, t.nextKind())
	if t.settled == nil && len(t.rows) < maxHeld {
		return nil
	}
	return t.flush()
}

func (t *table) nextKind() rowKind {
	if len(t.rows) > 0 && t.rows[len(t.rows)-1].kind == ruleRow {
		return firstRow
	}
	return laterRow
}

// addRow styles and measures a row.
func (t *table) addRow(line string, kind rowKind) {
	texts := splitRow(line)
	if last := len(t.columns) - 1; len(texts) > last {
		// Cells beyond the last column join it, and are not lost.
		texts = append(texts[:last], strings.Join(texts[last:], " | "))
	}
	r := row{kind: kind, source: line, cells: make([][]string, len(t.columns))}
	for i, text := range texts {
		text = strings.ReplaceAll(strings.ReplaceAll(text, `\|`, "|"), "\t", " ")
		for _, part := range splitAtBreaks(text) {
			styled := t.opts.inline(part, "")
			if kind == headRow {
				styled = t.opts.Theme.Bold(styled)
			}
			r.cells[i] = append(r.cells[i], styled)
			t.columns[i].measure(styled)
		}
	}
	t.rows = append(t.rows, r)
}

// splitAtBreaks cuts a cell at each <br> that is not in a code span.
func splitAtBreaks(text string) (parts []string) {
	var spans codeSpans
	start := 0
	for i := 0; i < len(text); {
		next := i + 1
		if text[i] == '`' {
			ticks, end := spans.at(text, i)
			next = max(i+ticks, end)
		}
		for _, tag := range [...]string{"<br>", "<br/>", "<br />"} {
			if strings.HasPrefix(text[i:], tag) {
				parts = append(parts, strings.Trim(text[start:i], spaces))
				start = i + len(tag)
				next = i + len(tag)
			}
		}
		i = next
	}
	return append(parts, strings.Trim(text[start:], spaces))
}

// flush returns the lines of the rows that were held back.
func (t *table) flush() (lines []string) {
	t.settled = t.layout()
	for _, r := range t.rows {
		lines = append(lines, t.draw(r, t.settled)...)
	}
	t.rows = nil
	return lines
}

// preview returns at least the last count lines of the rows held back, followed
// by the unfinished row if there is one. It leaves the table as it was.
func (t *table) preview(unfinished string, count int) []string {
	draft := *t
	draft.columns = slices.Clone(t.columns)
	draft.rows = slices.Clone(t.rows[max(len(t.rows)-count, 0):])
	if unfinished != "" {
		draft.addRow(unfinished, t.nextKind())
	}
	l := draft.layout()
	var lines []string
	for i := len(draft.rows) - 1; i >= 0 && len(lines) < count; i-- {
		lines = append(draft.draw(draft.rows[i], l), lines...)
	}
	return lines
}

func (t *table) layout() *layout {
	if t.settled != nil {
		return t.settled
	}
	return fit(t.columns, t.opts.width()-cells.Width(t.indent))
}
