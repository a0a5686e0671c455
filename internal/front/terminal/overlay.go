package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/command"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/complete"
	"github.com/pith/pith/internal/front/terminal/editor"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

const pickerRows = 12

// overlay stands in the editor's place. A picker has a field and a list; a
// dialog has one of the two.
type overlay struct {
	command.Picker
	body  string
	field *editor.Editor
	// secret says that the field's text is not shown.
	secret bool
	// listed says that there is a list, though it may be empty.
	listed bool
	// rows is the most that the field shows. With more than one, it takes line breaks.
	rows int
	// matches are the indexes of the items that the search lets through.
	matches  []int
	selected int // an index into matches
	// answer gets the outcome, or is closed. It is nil once that has happened.
	answer chan<- command.Pick
}

func newPicker(l *look, picker command.Picker, answer chan<- command.Pick) *overlay {
	o := &overlay{Picker: picker, field: editor.New(l.keys), listed: true, rows: 1, answer: answer}
	o.field.SetText(picker.Query)
	o.search()
	o.selected = max(slices.Index(o.matches, picker.Start), 0)
	return o
}

func newDialog(l *look, q command.Question, answer chan<- command.Pick) *overlay {
	picker := command.Picker{Title: q.Title, Verb: "confirm", Query: q.Text}
	for _, choice := range q.Choices {
		picker.Items = append(picker.Items, command.Item{Label: choice})
	}
	o := newPicker(l, picker, answer)
	if o.secret, o.rows = q.Secret, 1; q.Lines {
		o.rows = pickerRows
	}
	if o.body, o.listed = q.Body, len(q.Choices) > 0; o.listed {
		o.field = nil
	}
	return o
}

func (o *overlay) search() {
	query, texts := o.field.Text(), make([]string, len(o.Items))
	for i, item := range o.Items {
		texts[i] = item.Label + " " + item.Keywords
	}
	if o.matches, o.selected = complete.Filter(query, texts, o.Ordered), 0; query == "" {
		o.selected = max(slices.Index(o.matches, o.Start), 0)
	}
}

// handle takes an event, and reports whether it has answered.
func (o *overlay) handle(l *look, ev input.Event) bool {
	is := func(action string) bool { return ev.Kind == input.Key && l.keys.Is(ev.Key, action) }
	if i := slices.IndexFunc(o.Actions, func(a command.Action) bool { return is(a.Binding) }); i >= 0 {
		return o.reply(o.Actions[i])
	}
	count := max(len(o.matches), 1)
	switch {
	case is("tui.select.cancel"):
		close(o.answer)
		o.answer = nil
		return true
	case is("tui.select.confirm"):
		return (!o.listed || len(o.matches) > 0) && o.reply(command.Action{})
	case o.rows > 1:
		o.field.Handle(ev)
	case is("tui.select.up"):
		o.selected = (o.selected + count - 1) % count
	case is("tui.select.down"):
		o.selected = (o.selected + 1) % count
	case is("tui.select.pageUp"):
		o.selected = max(o.selected-pickerRows, 0)
	case is("tui.select.pageDown"):
		o.selected = min(o.selected+pickerRows, count-1)
	case o.field != nil && !is("tui.input.newLine"):
		if ev.Kind == input.Paste {
			ev.Text = strings.Join(cells.Clean(ev.Text, false), " ")
		}
		if before := o.field.Text(); o.field.Handle(ev) && o.field.Text() != before {
			o.search()
		}
	}
	return false
}

func (o *overlay) reply(action command.Action) bool {
	pick := command.Pick{Index: -1, Action: action}
	if len(o.matches) > 0 {
		pick.Index = o.matches[o.selected]
	}
	if o.field != nil {
		pick.Query = o.field.Text()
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
	v := live{rows: cells.Wrap(title, max(width-1, 1), true), hideCursor: true}
	if o.body != "" {
		body := bodyRows(l, o.body, width)
		if most := max(room/3, 1); len(body) > most {
			body = append(body[:most-1], cells.Clip(body[most-1]+" "+body[most], max(width-1, 1)))
		}
		v.rows = append(v.rows, body...)
	}
	if o.field != nil {
		field := fieldView(l, o.shownField(l), theme.Accent, width, o.rows)
		if o.listed && o.field.Empty() {
			field.rows[0] += l.dim("type to search")
		}
		v = live{rows: append(v.rows, field.rows...), cursorRow: len(v.rows) + field.cursorRow, cursorCol: field.cursorCol}
	}
	hints := []string{"tui.select.confirm", o.Verb}
	for _, action := range o.Actions {
		hints = append(hints, action.Binding, action.Verb)
	}
	foot := append([]string{""}, l.pack(l.hints(append(hints, "tui.select.cancel", "close")...), width)...)
	if o.listed {
		v.rows = append(v.rows, o.list(l, width, max(min(room-len(v.rows)-len(foot)-1, pickerRows), 1))...)
	}
	v.rows = append(v.rows, foot...)
	return v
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
	from, to := window(len(o.matches), o.selected, size)
	var rows []listRow
	for _, i := range o.matches[from:to] {
		item := o.Items[i]
		rows = append(rows, listRow{item.Prefix, item.Label, item.Detail, item.Marked, item.Quiet})
	}
	lines := listView(l, rows, o.selected-from, width)
	// Where details are cut short, the selected one gets a row of its own.
	for i, row := range rows {
		if !strings.Contains(lines[i], transcript.OneLine(row.detail)) {
			return append(lines, "  "+l.Paint(theme.Muted, transcript.OneLine(rows[o.selected-from].detail)))
		}
	}
	return lines
}
