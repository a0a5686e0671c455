package transcript

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/markdown"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/llm"
)

// stream is the text or the thinking that is coming in.
type stream struct {
	*markdown.Stream
	index    int
	thinking bool
	since    time.Time
	// started says that its block is open, and shown that any of it is final.
	started, shown bool
	// hidden says that some of it was thinking that is not shown.
	hidden bool
	// repeats says that it was shown already, as text.
	repeats bool
	// held is set if the text has a transformer, and then takes it in place of the Stream.
	held *heldText
}

// attempt follows a reply across failures, so that one which is taken up where
// it was cut is shown once, and whole.
type attempt struct {
	// streamed says that some of the reply has been shown, and cut that it then failed.
	streamed, cut bool
	// replayed says that the attempt in hand has repeated that part.
	replayed bool
}

// Observe takes an event of the session.
func (t *Transcript) Observe(e llm.Event) {
	defer t.sendGaps(t.fillGaps)
	switch e.Type {
	case llm.Notice:
		if m := e.Message; m != nil && t.draws(feature.MessagePiece, m.CustomType) {
			t.notify(heldNote{add: func() { t.addCustom(m) }})
		} else {
			t.notify(heldNote{role: theme.Muted, text: e.Text})
		}
	case llm.MessageUpdate:
		if !t.repeats(e.Delta) {
			t.grow(e.Delta)
		}
	case llm.SummaryUpdate:
		t.growSummary(e.Delta)
	case llm.SummaryEnd:
		t.summary = nil
	case llm.MessageEnd:
		drafts := t.drafts
		t.drafts = nil
		if e.Message.StopReason == llm.StopAborted {
			t.addStopped(drafts)
		}
		switch {
		case e.Message.Role == llm.RoleCustom:
			t.endAttempt()
			t.observeCustom(e.Message)
			t.addHeld()
		case e.Message.Role != llm.RoleAssistant:
			t.endAttempt()
			t.Message(e.Message)
			t.addHeld()
		case e.Message.StopReason == llm.StopError:
			t.attempt.cut, t.attempt.replayed = t.attempt.streamed, false
		default:
			t.endAttempt()
			t.endReply(e.Message)
		}
	case llm.CompactionEnd:
		if c := e.Compaction; c != nil {
			before := plain.Tokens(c.TokensBefore, t.TokenCountBase)
			after := plain.Tokens(c.TokensAfter, t.TokenCountBase)
			t.addSummary("Compacted from "+before+" to about "+after+" tokens", c.Summary)
		} else if e.Err != nil && e.Text != "manual" { // A command reports its own failure.
			t.Warn(e.Err.Error())
		} else if e.Aborted {
			t.Warn("The compaction was interrupted, and the history is unchanged.")
		}
	case llm.ToolStart, llm.ToolUpdate, llm.ToolEnd:
		if e.ParentCallID != "" {
			t.observeNested(e)
		} else if i := slices.IndexFunc(t.calls, func(c *call) bool { return c.ID == e.Call.ID }); i >= 0 {
			c := t.calls[i]
			c.started = true
			c.result = e.Message
			c.done = e.Type == llm.ToolEnd
			c.header = nil
			t.Redraw(c.ID)
		}
	case llm.RetryStart, llm.SummaryRetry:
		if cause := e.Err.Error(); cause != t.failure { // The status line counts the attempts.
			t.failure = cause
			t.notify(heldNote{role: theme.Warning, text: cause + "; trying again.", ofRetry: true})
		}
	case llm.RetryEnd, llm.SummaryRetryEnd:
		t.failure = ""
	case llm.AgentSettled:
		t.endAttempt()
		t.calls = nil
		t.addHeld()
		if e.Err != nil {
			t.Error(e.Err.Error())
		}
	}
}

// repeats reports whether a delta only brings again what was shown before a cut.
func (t *Transcript) repeats(d llm.Delta) bool {
	a := &t.attempt
	if a.cut && d.Replayed {
		a.replayed = true
		return true
	}
	if a.cut && !a.replayed {
		t.closeStream()
	}
	*a = attempt{streamed: true}
	return false
}

func (t *Transcript) endAttempt() {
	t.closeStream()
	t.attempt = attempt{}
}

func (t *Transcript) grow(d llm.Delta) {
	thinking := d.Type == llm.ThinkingStart || d.Type == llm.ThinkingDelta
	switch d.Type {
	case llm.ThinkingStart, llm.TextStart:
		repeats := false
		if s := t.reply; s != nil && s.index == d.Index { // The text has turned out to be thinking.
			repeats = s.shown
			if !repeats {
				t.reply = nil
			}
		}
		t.openStream(d.Index, thinking)
		t.reply.repeats = repeats
	case llm.ThinkingDelta, llm.TextDelta:
		if t.reply == nil || t.reply.index != d.Index {
			t.openStream(d.Index, thinking)
		}
		if h := t.reply.held; h != nil {
			h.text.WriteString(d.Text)
			t.refresh(&h.live, h.piece)
		} else {
			t.commit(t.reply.Write(d.Text))
		}
	case llm.ToolCallStart:
		t.closeStream()
		t.growDraft(d)
	case llm.ToolCallDelta:
		t.growDraft(d)
	}
}

func (t *Transcript) openStream(index int, thinking bool) {
	t.closeStream()
	var base theme.Role
	if thinking {
		base = theme.ThinkingText
	}
	t.reply = &stream{Stream: markdown.NewStream(t.markdown(base)), index: index, thinking: thinking, since: time.Now()}
	if !t.muted() {
		t.reply.held = t.holdText(thinking)
	}
}

func (t *Transcript) muted() bool { return t.reply.repeats || t.reply.thinking && t.HideThinking }

func (t *Transcript) commit(lines []string) {
	s := t.reply
	if len(lines) == 0 {
		return
	}
	if t.muted() {
		s.hidden = !s.repeats
		return
	}
	if !s.started {
		t.open(fullBlock)
	}
	s.started = true
	s.shown = true
	t.add("", lines...)
}

func (t *Transcript) closeStream() {
	s := t.reply
	if s == nil {
		return
	}
	t.commit(s.Close())
	if s.held != nil && !t.muted() {
		t.addHeldText(s.held)
	}
	t.reply = nil
	if s.hidden {
		t.Styled(t.folded(cmp.Or(t.ThoughtLabel, "thought for "+plain.Duration(time.Since(s.since)+time.Second/2))))
	}
	t.addHeld()
}

// Live returns at most room rows of what is not final yet: the line, the call
// or the summary that is being written, or the calls that are running.
func (t *Transcript) Live(room int) []string {
	var rows []string
	notes := t.heldRows()
	if t.reply != nil && !t.muted() && room > 1 {
		rows = t.reply.Pending(max(room-1-len(notes), 1), t.inner())
		if h := t.reply.held; h != nil {
			rows = t.lastRows(lastOf(t.heldLines(h), room), room-1-len(notes))
		}
		for i := 0; t.PadLines && i < len(rows); i++ {
			rows[i] = " " + rows[i]
		}
		if len(rows) > 0 && !t.reply.started && (t.last != nothing || len(t.gaps) > 0) {
			rows = slices.Insert(rows, 0, "")
		}
	}
	rows = append(rows, t.draftsView(room-len(rows))...)
	rows = append(rows, t.summaryView(room-len(rows))...)
	for i, c := range t.calls {
		if i == 0 {
			rows = append(rows, "")
		}
		rows = append(rows, t.liveCall(c)...)
	}
	rows = slices.Concat(t.waitingRows(room), rows, notes)
	return rows[min(max(len(rows)-room, 0), len(rows)):]
}

// Running returns the rows for a command of the user's that has not ended.
func (t *Transcript) Running(script, output string) []string {
	return slices.Concat([]string{""}, t.firstRows(t.script(theme.BashMode, script)), t.lastLines(output))
}

// firstRows wraps the start of a running call's header, and marks it if there is more.
func (t *Transcript) firstRows(header []string) []string {
	const most = 3
	width := max(t.inner()-1, 1)
	var rows []string
	for _, line := range header[:min(len(header), most+1)] {
		rows = append(rows, cells.Wrap(cells.Clip(line, width*(most+1)), width, false)...)
	}
	if len(rows) > most {
		return append(rows[:most-1], cells.Clip(rows[most-1]+" …", width))
	}
	return rows
}

// lastLines looks only at the end of output, since it is asked for each frame.
func (t *Transcript) lastLines(output string) []string {
	lines := cells.Clean(strings.TrimRight(output[max(len(output)-tailBytes, 0):], "\n"), t.Coloured())
	lines = lines[max(len(lines)-outputLines, 0):]
	for i, line := range lines {
		lines[i] = t.Paint(theme.ToolOutput, line)
	}
	return lines
}
