package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/editor"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// view lays out the live region: what is still coming in, what pith is doing,
// the editor or a picker, and the footer. Its rows have no rules and no padding:
// a row that reaches the edge becomes two when the terminal narrows.
func (u *ui) view(width, height int) live {
	room := max(height-1, 1)
	var above []string
	if u.shell != nil {
		above = u.shellRows(width)
	}
	above = append(above, u.sideRows(width, room/2)...)
	above = append(above, "")
	if status := u.statusRows(width); len(status) > 0 && u.question == nil {
		above = append(above, append(status, "")...)
	}
	above = append(above, u.queueRows()...)
	if u.dialog() == nil {
		above = append(above, u.widgetRows(feature.Above, theme.Muted, u.components.frame.above, room)...)
	}

	var v live
	if dialog := u.dialog(); dialog != nil {
		v = dialog.view(&u.look, width, room-len(above))
	} else if part := u.editorStandIn(); part != nil {
		v = u.componentView(part, width, room)
	} else {
		v = u.editorView(width, max(min(room/2, 15), 1))
		v.rows = append(v.rows, u.belowEditor(width, room-len(above)-len(v.rows))...)
		v.hidesCursor = u.components.hasFocus()
	}
	above = slices.Concat(u.components.headerRows(), u.transcript.Live(room-len(above)-len(v.rows)), above)
	v.rows = slices.Concat(above, v.rows)
	v.cursorRow += len(above)

	// On a very small screen, rows go from the top and then from the bottom.
	cut := min(max(len(v.rows)-room, 0), v.cursorRow)
	v.rows = v.rows[cut:min(cut+room, len(v.rows))]
	v.cursorRow -= cut
	for i, row := range v.rows {
		v.rows[i] = cells.Clip(row, width)
	}
	v.cursorCol = min(v.cursorCol, width-1)
	return v
}

// Width implements [feature.Terminal].
func (w *worker) Width() int {
	width, _ := w.ui.tty.size()
	return width
}

func (u *ui) queueRows() []string {
	const most = 4
	var rows []string
	queues := [][]string{u.queued[0], u.queued[1], u.overdueInputs()}
	for kind, label := range []string{"steering: ", "follow-up: ", "waiting: "} {
		for _, text := range queues[kind] {
			rows = append(rows, u.look.dim(label)+u.look.Paint(theme.Muted, transcript.OneLine(text)))
		}
	}
	if len(rows) > most {
		rows = append(rows[:most-1], u.look.dim(fmt.Sprint("and ", len(rows)-most+1, " more")))
	}
	return rows
}

func (u *ui) editorView(width, maxRows int) live {
	role := theme.Accent
	if strings.HasPrefix(u.editor.BeforeCursor(), "!") {
		role = theme.BashMode
	}
	return fieldView(&u.look, u.editor, role, width, maxRows)
}

// fieldView draws an editor behind its prompt sign. Arrows mark rows out of view.
func fieldView(l *look, e *editor.Editor, role theme.Role, width, maxRows int) live {
	const margin = 2
	shown := e.View(max(width-margin-1, 1), maxRows)
	v := live{cursorRow: shown.CursorRow, cursorCol: shown.CursorCol + margin}
	for i, row := range shown.Rows {
		sign := " "
		switch {
		case i == 0 && shown.Above > 0:
			sign = l.dim("↑")
		case i == 0:
			sign = l.Bold(l.Paint(role, "❯"))
		case i == len(shown.Rows)-1 && shown.Below > 0:
			sign = l.dim("↓")
		}
		if selected, ok := shown.Selected[i]; ok {
			from, to := selected[0], selected[1]
			row = row[:from] + "\x1b[7m" + row[from:to] + "\x1b[27m" + row[to:] // Reverse video shows in every theme.
		}
		v.rows = append(v.rows, sign+" "+row)
	}
	return v
}

func (u *ui) belowEditor(width, room int) []string {
	l := &u.look
	if query, searching := u.editor.Searching(); searching {
		label := "search history: "
		if u.editor.SearchFailed() {
			label = "no more in history: "
		}
		return []string{"", l.dim(label) + query}
	}
	if len(u.completion.Items) > 0 {
		return u.completion.view(l, width, min(l.MaxCompletions, max(room, 1)))
	}
	if u.hint != "" {
		return []string{u.modeLabel(), u.hintRow()}
	}
	status := cmp.Or(u.lateHint(), strings.TrimSpace(u.modeLabel()+"  "+u.warmingRow()))
	return slices.Concat([]string{status}, u.footerRows(width), u.widgetRows(feature.Below, theme.Dim, u.components.frame.below, room))
}

func (u *ui) hintRow() string { return u.look.Paint(theme.Muted, plain.Text(u.hint)) }

// listRow is an entry of a picker or of the completions.
type listRow struct {
	prefix, label, detail string
	marked, quiet         bool
}

// listView draws rows with their details in a column, which gives way to the
// labels when there is little room.
func listView(l *look, rows []listRow, selected, width int) []string {
	widestLabel, widestDetail := 0, 0
	texts := make([]string, len(rows))
	for i, row := range rows {
		label := transcript.OneLine(row.label)
		switch {
		case i == selected:
			label = l.Bold(l.Paint(theme.Accent, label))
		case row.quiet:
			label = l.dim(label)
		}
		texts[i] = l.dim(transcript.OneLine(row.prefix)) + label
		if row.marked {
			texts[i] = cells.Clip(texts[i], max(width-6, 1)) + l.Paint(theme.Success, " ✓")
		}
		widestLabel = max(widestLabel, cells.Width(texts[i]))
		widestDetail = max(widestDetail, cells.Width(row.detail))
	}
	column := min(widestLabel, max(width-5-widestDetail, (width-3)*3/5, 1))
	for i, row := range rows {
		sign := "  "
		if i == selected {
			sign = l.Paint(theme.Accent, "› ")
		}
		if row.detail != "" {
			texts[i] = cells.Clip(texts[i], column)
			texts[i] += strings.Repeat(" ", max(column-cells.Width(texts[i]), 0)+2) + l.dim(transcript.OneLine(row.detail))
		}
		texts[i] = cells.Clip(sign+texts[i], max(width-1, 1))
	}
	return texts
}

// visibleRange returns which of count rows to show, so that selected is in the middle.
func visibleRange(count, selected, size int) (from, to int) {
	from = max(min(selected-size/2, count-size), 0)
	return from, min(from+size, count)
}
