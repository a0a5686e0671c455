package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/complete"
	"github.com/pith/pith/internal/front/terminal/editor"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

const pickerRows = 12

// overlay stands in the editor's place. A picker has a list, and a field that
// searches it. A dialog has a field for the answer, and may have a list of choices.
type overlay struct {
	feature.Picker
	// isQuestion is false for a picker.
	isQuestion bool
	body       string
	// diffs are the changes that the question is about. abridgeDiffs returns their lines as [transcript.Transcript.Abridge] does.
	diffs        []pith.FileDiff
	abridgeDiffs func(room int) (shown []string, hidden int)
	// dismissal says what the key that cancels does.
	dismissal string
	field     *editor.Editor
	// secret says that the field's text is not shown.
	secret bool
	// listed says that there is a list, though it may be empty.
	listed bool
	// rows is the most that the field shows. With more than one, it takes line breaks.
	rows int
	// matches are the indexes of the items that the search lets through.
	matches []int
	// selected is an index into matches, or noChoice.
	selected int
	// choices is set for a dialog that has them.
	choices *choices
	// answer gets the outcome, or is closed. It is nil once that has happened.
	answer chan<- feature.Pick
}

func newPicker(l *look, picker feature.Picker, answer chan<- feature.Pick) *overlay {
	o := &overlay{Picker: picker, field: editor.New(l.keys), listed: true, rows: 1, dismissal: "close", answer: answer}
	o.field.SetText(picker.Query)
	o.search()
	o.selected = max(slices.Index(o.matches, picker.Start), 0)
	return o
}

func newDialog(l *look, q pith.Question, answer chan<- feature.Pick) *overlay {
	var o *overlay
	if len(q.Choices) > 0 {
		o = newChoiceDialog(l, q, answer)
	} else {
		o = newTextDialog(l, q, answer)
	}
	o.isQuestion = true
	o.body = q.Body
	o.diffs = q.Diffs
	o.dismissal = dismissal(q)
	return o
}

// dismissal returns the verb for what comes of a question that the user dismisses.
func dismissal(q pith.Question) string {
	if feature.OffersYes(q) {
		return "refuse"
	}
	return "cancel"
}

func newTextDialog(l *look, q pith.Question, answer chan<- feature.Pick) *overlay {
	o := newPicker(l, feature.Picker{Title: q.Title, Verb: "confirm", Query: q.Text}, answer)
	o.secret = q.Secret
	o.listed = false
	if q.Lines {
		o.rows = pickerRows
	}
	return o
}

func (o *overlay) search() {
	query := o.field.Text()
	texts := make([]string, len(o.Items))
	for i, item := range o.Items {
		texts[i] = item.Label + " " + item.Keywords
	}
	o.matches = complete.Filter(query, texts, o.Ordered)
	o.selected = 0
	if query == "" {
		o.selected = max(slices.Index(o.matches, o.Start), 0)
	}
}

// handle takes an event, and reports whether it has answered.
func (o *overlay) handle(l *look, ev input.Event) bool {
	is := func(action string) bool { return ev.Kind == input.Key && l.keys.Is(ev.Key, action) }
	if i := slices.IndexFunc(o.Actions, func(a feature.Action) bool { return is(a.Binding) }); i >= 0 {
		return o.reply(o.Actions[i])
	}
	switch {
	case is("tui.select.cancel"):
		close(o.answer)
		o.answer = nil
		return true
	case is("tui.select.confirm") && o.selected == noChoice:
		o.askAgain()
	case is("tui.select.confirm"):
		return (!o.listed || len(o.matches) > 0) && o.reply(feature.Action{})
	case o.rows > 1:
		o.field.Handle(ev)
	case is("tui.select.up") && o.selected <= 0:
		o.moveTo(len(o.matches) - 1)
	case is("tui.select.up"):
		o.moveTo(o.selected - 1)
	case is("tui.select.down") && o.selected == len(o.matches)-1:
		o.moveTo(0)
	case is("tui.select.down"):
		o.moveTo(o.selected + 1)
	case is("tui.select.pageUp"):
		o.moveTo(o.selected - pickerRows)
	case is("tui.select.pageDown"):
		o.moveTo(o.selected + pickerRows)
	case !is("tui.input.newLine"):
		o.edit(ev)
	}
	return false
}

// moveTo selects a row, or the nearest that there is.
func (o *overlay) moveTo(row int) {
	o.selected = max(min(row, len(o.matches)-1), 0)
	if o.choices != nil {
		o.field.SetText("") // What was typed no longer stands for the selection.
		o.choices.complaint = ""
	}
}

// edit passes an event to the field, and has the list follow its text.
func (o *overlay) edit(ev input.Event) {
	if ev.Kind == input.Paste {
		ev.Text = strings.Join(cells.Clean(ev.Text, false), " ")
	}
	before := o.field.Text()
	if !o.field.Handle(ev) || o.field.Text() == before {
		return
	}
	if o.choices != nil {
		o.selectTyped()
	} else {
		o.search()
	}
}

func (o *overlay) reply(action feature.Action) bool {
	pick := feature.Pick{Index: -1, Action: action, Query: o.field.Text()}
	if len(o.matches) > 0 {
		pick.Index = o.matches[o.selected]
	}
	o.answer <- pick
	o.answer = nil
	return true
}

func (o *overlay) view(l *look, width, room int) live {
	title := l.Bold(transcript.OneLine(o.Title))
	if len(o.matches) > pickerRows {
		title += l.dim(fmt.Sprintf("  %d/%d", o.selected+1, len(o.matches)))
	}
	v := live{rows: cells.Wrap(title, max(width-1, 1), true)}
	if o.body != "" {
		body := bodyRows(l, o.body, width)
		if most := max(room/3, 1); len(body) > most {
			body = append(body[:most-1], cells.Clip(body[most-1]+" "+body[most], max(width-1, 1)))
		}
		v.rows = append(v.rows, body...)
	}
	hints := []string{"tui.select.confirm", o.Verb}
	for _, action := range o.Actions {
		hints = append(hints, action.Binding, action.Verb)
	}
	foot := append([]string{""}, l.pack(l.hints(append(hints, "tui.select.cancel", o.dismissal)...), width)...)
	field := fieldView(l, o.shownField(l), theme.Accent, width, o.rows)
	if len(o.diffs) > 0 {
		taken := len(v.rows) + len(field.rows) + min(len(o.Items), pickerRows) + len(foot) + 1
		v.rows = append(v.rows, o.diffRows(l, width, room-taken)...)
	}
	if o.field.Empty() {
		field.rows[0] += o.placeholder(l)
	}
	v = live{rows: append(v.rows, field.rows...), cursorRow: len(v.rows) + field.cursorRow, cursorCol: field.cursorCol}
	if o.listed {
		v.rows = append(v.rows, o.list(l, width, max(min(room-len(v.rows)-len(foot)-1, pickerRows), 1))...)
	}
	v.rows = append(v.rows, foot...)
	return v
}

// diffRows returns as much of the question's diff as fits room, and says how much that leaves out.
func (o *overlay) diffRows(l *look, width, room int) []string {
	for most := max(room-1, 1); ; most-- {
		lines, hidden := o.abridgeDiffs(most)
		var rows []string
		for _, line := range lines {
			start := cells.Clip(transcript.NarrowTabs(line), width*max(room, 1))
			rows = append(rows, cells.Wrap(start, max(width-1, 1), false)...)
		}
		if hidden > 0 {
			rest := l.Paint(theme.Warning, "… "+plain.Count(hidden, "more line"))
			rows = append(rows, l.pack(append([]string{rest}, l.hints("app.tools.expand", "shows all")...), width)[0])
		}
		if len(rows) < room || most == 1 {
			return append(rows, "")
		}
	}
}

// placeholder returns what stands in the field while it is empty.
func (o *overlay) placeholder(l *look) string {
	switch {
	case o.choices != nil:
		return o.choices.placeholder(l)
	case o.listed:
		return l.dim("type to search")
	}
	return ""
}

func bodyRows(l *look, body string, width int) (rows []string) {
	for _, line := range cells.Clean(body, false) {
		rows = append(rows, cells.Wrap(l.Paint(theme.Muted, line), max(width-1, 1), true)...)
	}
	return rows
}

func (o *overlay) list(l *look, width, size int) []string {
	if len(o.Items) == 0 {
		return []string{l.dim("  " + o.Empty)}
	}
	if len(o.matches) == 0 {
		return []string{l.dim("  Nothing matches.")}
	}
	from, to := visibleRange(len(o.matches), o.selected, size)
	var rows []listRow
	for _, i := range o.matches[from:to] {
		item := o.Items[i]
		rows = append(rows, listRow{item.Prefix, item.Label, item.Detail, item.Marked, item.Quiet})
	}
	lines := listView(l, rows, o.selected-from, width)
	// Where details are cut short, the selected one gets a row of its own.
	for i, row := range rows {
		if o.selected != noChoice && !strings.Contains(lines[i], transcript.OneLine(row.detail)) {
			return append(lines, "  "+l.Paint(theme.Muted, transcript.OneLine(rows[o.selected-from].detail)))
		}
	}
	return lines
}
