package transcript

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/highlight"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/llm"
)

const (
	// draftRows is the most that is live of a call or a summary that is being written.
	draftRows = 12
	// tailBytes is how much of the end of a text a frame looks at.
	tailBytes = 4 << 10
)

// draft is a call that the model is writing.
type draft struct {
	index int
	name  string
	args  partialArguments
	// header is kept for the frames in which nothing is added.
	header string
}

// growDraft takes a piece of a call.
func (t *Transcript) growDraft(d llm.Delta) {
	isSame := func(other *draft) bool { return other.index == d.Index }
	if d.Type == llm.ToolCallStart {
		t.drafts = slices.DeleteFunc(t.drafts, isSame) // A reply that goes on after a cut brings its calls again.
		t.drafts = append(t.drafts, &draft{index: d.Index, name: d.Block.Name})
		return
	}
	if i := slices.IndexFunc(t.drafts, isSame); i >= 0 {
		t.drafts[i].args.write(d.Text)
		t.drafts[i].header = ""
	}
}

// draftsView returns a row for each call of the reply so far, and at most room rows with the end of the latest.
func (t *Transcript) draftsView(room int) []string {
	if len(t.drafts) == 0 {
		return nil
	}
	rows := []string{""}
	for _, d := range t.drafts[:len(t.drafts)-1] {
		if d.header == "" {
			d.header = t.header(d.call())[0]
		}
		rows = append(rows, d.header)
	}
	header, body := t.draftLines(t.drafts[len(t.drafts)-1], draftRows)
	room = min(room-len(rows), draftRows+1)
	if header == "" {
		return append(rows, t.lastRows(body, room)...)
	}
	return slices.Concat(rows, []string{header}, t.lastRows(body, room-1))
}

// addDrafts adds the whole of the calls that are being written.
func (t *Transcript) addDrafts(drafts []*draft) {
	for _, d := range drafts {
		header, lines := t.draftLines(d, 0)
		if header != "" {
			lines = slices.Insert(lines, 0, header)
		}
		t.lastFold = len(t.lines)
		t.box(fullBlock, theme.ToolPendingBg, lines)
	}
}

// addStopped adds the end of the calls that the user has interrupted, since that is what made them do it.
func (t *Transcript) addStopped(drafts []*draft) {
	for _, d := range drafts {
		header, body := t.draftLines(d, draftRows)
		lines := body[max(len(body)-draftRows, 0):]
		if header != "" {
			lines = slices.Insert(lines, 0, header)
		}
		t.box(fullBlock, theme.ToolPendingBg, append(lines, t.Paint(theme.Dim, "This call was not run.")))
	}
}

// call returns a call with the start of each text that the draft has so far.
func (d *draft) call() *call {
	const plenty = 500
	var members jsonio.Object
	for _, value := range d.args.values {
		if text := value.text.String(); value.outermost {
			members.Set(value.key, jsonio.MustMarshal(strings.ToValidUTF8(text[:min(len(text), plenty)], "")))
		}
	}
	return &call{Block: llm.Block{Name: d.name, Arguments: jsonio.MustMarshal(members)}}
}

// draftLines returns the line that names a call, and the texts that this line does not show: at
// least their last most lines, or all if most is zero. A short command has no line above it.
func (t *Transcript) draftLines(d *draft, most int) (header string, body []string) {
	if i := slices.IndexFunc(d.args.values, isCommand); d.name == "bash" && i >= 0 {
		return t.commandLines(d.args.values[i].text.String(), most)
	}
	c := d.call()
	subject := t.subject(c)
	written := 0
	for _, value := range slices.Backward(d.args.values) {
		text := value.text.String()
		if value.outermost && !strings.Contains(text, "\n") && strings.Contains(subject, text) {
			continue
		}
		written += strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
		if most == 0 || len(body) < most {
			body = append(t.valueLines(value.key, subject, tail(text, most)), body...)
		}
	}
	header = t.header(c)[0]
	if written > 1 {
		header += t.Paint(theme.Dim, " · "+plain.Count(written, "line"))
	}
	return header, body
}

func isCommand(value *stringValue) bool {
	return arguments.IsNamed(value.key, "command", "cmd", "script")
}

// commandLines is [Transcript.draftLines] for a command. The first line of a long one stays in view.
func (t *Transcript) commandLines(script string, most int) (header string, body []string) {
	end := tail(script, most)
	body = t.script(theme.Dim, end)
	if most == 0 || len(body) <= most && len(script) <= tailBytes {
		return "", body
	}
	first, _, _ := strings.Cut(script, "\n")
	return t.script(theme.Dim, OneLine(first))[0], t.paintBold(theme.ToolTitle, end)
}

// valueLines colours a text of a call by what its key says that it is.
func (t *Transcript) valueLines(key, path, text string) []string {
	lines := cells.Clean(text, false)
	role, sign := theme.ToolOutput, ""
	switch {
	case arguments.IsNamed(key, "oldText", "oldString", "oldStr", "old", "search"):
		role, sign = theme.ToolDiffRemoved, "- "
	case arguments.IsNamed(key, "newText", "newString", "newStr", "new", "replace"):
		role, sign = theme.ToolDiffAdded, "+ "
	case key == "code":
		return highlight.Lines(t.Theme, "javascript", lines)
	case arguments.IsNamed(key, "content", "contents", "fileText"):
		return highlight.Lines(t.Theme, path, lines)
	}
	for i, line := range lines {
		lines[i] = t.Paint(role, sign+line)
	}
	return lines
}

// tail returns the last lines of a text, and no more than a frame needs. If most is zero, it returns all.
func tail(text string, most int) string {
	if most == 0 {
		return text
	}
	text = text[max(len(text)-tailBytes, 0):]
	lines := strings.SplitAfter(text, "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(len(lines)-most-1, 0):], ""), "")
}

// lastRows wraps lines, and returns the last rows that fit room.
func (t *Transcript) lastRows(lines []string, room int) []string {
	var rows []string
	for _, line := range lines {
		rows = append(rows, cells.Wrap(NarrowTabs(line), max(t.inner()-1, 1), false)...)
	}
	return rows[max(len(rows)-max(room, 0), 0):]
}

// summaryDraft is the block of a summary that the model is writing: its thinking, and then its text.
type summaryDraft struct {
	text strings.Builder
	role theme.Role
}

func (t *Transcript) growSummary(d llm.Delta) {
	switch {
	case d.Type == llm.ThinkingStart && !t.HideThinking:
		t.summary = &summaryDraft{role: theme.ThinkingText}
	case d.Type == llm.TextStart:
		t.summary = &summaryDraft{role: theme.Muted}
	case d.Type == llm.ThinkingStart:
		t.summary = nil
	case t.summary != nil && (d.Type == llm.ThinkingDelta || d.Type == llm.TextDelta):
		t.summary.text.WriteString(d.Text)
	}
}

// summaryView returns at most room rows with the end of the summary that is being written.
func (t *Transcript) summaryView(room int) []string {
	if t.summary == nil || t.summary.text.Len() == 0 {
		return nil
	}
	var rows []string
	for _, line := range t.paint(t.summary.role, tail(t.summary.text.String(), draftRows)) {
		rows = append(rows, cells.Wrap(line, max(t.inner()-1, 1), true)...)
	}
	shown := max(min(room-1, draftRows), 0)
	return append([]string{""}, rows[max(len(rows)-shown, 0):]...)
}
