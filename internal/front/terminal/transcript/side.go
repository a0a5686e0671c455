package transcript

import (
	"slices"

	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/markdown"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/llm"
)

// Side is the answer to a side question. All of it stays live until its end,
// so that a run which goes on meanwhile cannot put its lines in between.
type Side struct {
	transcript *Transcript
	question   string
	// stream is the block in hand, or nil if that is not shown, and lines are those that it has finished.
	stream *markdown.Stream
	lines  []string
}

// NewSide returns an answer that is yet to come.
func (t *Transcript) NewSide(question string) *Side { return &Side{transcript: t, question: question} }

// Grow takes a piece of the reply. Each block takes the place of the one before, so the answer replaces the thinking.
func (s *Side) Grow(d llm.Delta) {
	t := s.transcript
	switch {
	case d.Type == llm.TextStart:
		s.begin(markdown.NewStream(t.markdown("")))
	case d.Type == llm.ThinkingStart && t.HideThinking:
		s.begin(nil)
	case d.Type == llm.ThinkingStart:
		s.begin(markdown.NewStream(t.markdown(theme.ThinkingText)))
	case (d.Type == llm.TextDelta || d.Type == llm.ThinkingDelta) && s.stream != nil:
		s.lines = append(s.lines, s.stream.Write(d.Text)...)
	}
}

func (s *Side) begin(stream *markdown.Stream) {
	s.stream = stream
	s.lines = nil
}

// Live returns at most room rows: the question, and the end of what has come.
func (s *Side) Live(room int) []string {
	if room < 3 {
		return nil
	}
	t := s.transcript
	heading := []string{"", s.label() + t.Paint(theme.Accent, OneLine(s.question))}
	room -= len(heading)
	if s.stream == nil {
		return heading
	}
	rows := s.stream.Pending(room, t.inner())
	for _, line := range slices.Backward(s.lines) {
		if len(rows) >= room {
			break
		}
		rows = append(cells.Wrap(line, t.inner(), false), rows...)
	}
	return append(heading, rows[max(len(rows)-room, 0):]...)
}

func (s *Side) label() string { return s.transcript.Paint(theme.CustomMessageLabel, "/btw ") }

// End adds the question and its answer to the transcript.
func (s *Side) End(answer, remark string) {
	t := s.transcript
	lines := append(t.paint(theme.Accent, s.question), "")
	lines = lines[:max(len(lines)-1, 1)]
	lines[0] = s.label() + lines[0]
	if answer != "" {
		lines = append(lines, markdown.Render(answer, t.markdown(""))...)
		lines = append(lines, t.Paint(theme.Dim, "The model will not remember this side answer."))
	}
	if remark != "" {
		lines = append(lines, t.paint(theme.Warning, remark)...)
	}
	t.box(fullBlock, theme.CustomMessageBg, lines)
}
