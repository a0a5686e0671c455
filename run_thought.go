package pith

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// errThoughtEnded is the outcome of a request that [Session.EndThinking] has cut off.
var errThoughtEnded = errors.New("the thinking was ended")

// EndThinking has a model that is thinking answer now. It reports whether the model was thinking.
//
// A server that can continue a reply goes on from a closed thought, which it has in its cache. With any
// other, the thought is stored as a reply, and a note asks for the answer, without thinking if the model can do that.
func (s *Session) EndThinking() bool {
	run := s.Running()
	return run != nil && run.thought.end()
}

// thought follows the thinking that a reply starts with, so that another goroutine can end it.
type thought struct {
	mu sync.Mutex
	// cancel ends the request in hand. It is nil between requests.
	cancel context.CancelFunc
	// open says that the model is thinking, and answered that the reply has gone beyond that.
	open, answered bool
	// ended says that the thought of this reply was ended, and cut that this has cost the request in hand.
	ended, cut bool
}

// beginReply forgets the reply before.
func (t *thought) beginReply() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answered = false
	t.ended = false
}

func (t *thought) beginRequest(cancel context.CancelFunc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancel = cancel
	t.open = false
	t.cut = false
}

// endRequest reports whether the request was cut off.
func (t *thought) endRequest() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancel = nil
	return t.cut
}

func (t *thought) end() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.cancel == nil || !t.open || t.answered {
		return false
	}
	t.ended = true
	t.cut = true
	t.cancel()
	return true
}

// admit takes a delta, and reports whether it is a part of the reply. A model that
// goes on thinking after its thought was closed is cut off again.
func (t *thought) admit(d llm.Delta) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	hasWords := strings.TrimSpace(d.Text) != ""
	switch {
	case t.cut:
	case d.Type == llm.ThinkingDelta && hasWords && !d.Replayed && t.ended && !t.answered:
		t.cut = true
		t.cancel()
	case d.Type == llm.ThinkingStart, d.Type == llm.ThinkingDelta:
		t.open = !t.ended
	case d.Type == llm.ToolCallStart, d.Type == llm.TextDelta && hasWords:
		t.answered = true
	}
	return !t.cut
}

// closeThought returns the prefill with which a reply goes on after its thought was ended, or nil if that has been tried.
func (d *deltaRelay) closeThought(reply *llm.Message) *llm.Message {
	if d.closedThought {
		return nil
	}
	d.closedThought = true
	start := closedThought(reply, true)
	if start != nil {
		d.closing = &llm.Delta{Type: llm.ThinkingDelta, Index: len(start.Content) - 2, Text: server.ClosingSentence}
	}
	return start
}

// keepThought makes a whole reply of a thought that was ended, and that the server could not go on from.
func (r *Run) keepThought(reply *llm.Message) {
	reply.Content = slices.DeleteFunc(slices.Clone(reply.Content), func(b llm.Block) bool { return b.Type != llm.BlockThinking })
	reply.StopReason = llm.StopDone
	reply.RawStopReason = ""
	reply.ErrorMessage = ""
	r.hurry = hurryDue
}

// hurry is how far a run is with asking for an answer after [Run.keepThought].
type hurry int

const (
	hurryNone hurry = iota
	// hurryDue says that the note has yet to be sent.
	hurryDue
	// hurrySent says that the next reply answers the note.
	hurrySent
)
