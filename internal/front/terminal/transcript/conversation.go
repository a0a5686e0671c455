package transcript

import (
	"slices"

	"github.com/pith/pith/llm"
)

// Conversation renders a conversation that grows, with nothing folded. It renders each finished message only once.
type Conversation struct {
	// empty is the state to start from, and finished the state after the messages in done.
	empty, finished Transcript
	done            []*llm.Message
}

// NewConversation returns a conversation that looks like this transcript.
func (t *Transcript) NewConversation() *Conversation {
	empty := *t.unfolded()
	return &Conversation{empty: empty, finished: empty}
}

// Lines returns the lines of messages, the last of which may be unfinished. They are valid until the next call.
func (c *Conversation) Lines(messages []*llm.Message) []string {
	if len(messages) == 0 {
		return nil
	}
	earlier := messages[:len(messages)-1]
	if len(earlier) < len(c.done) || !slices.Equal(earlier[:len(c.done)], c.done) {
		c.finished = c.empty
		c.done = nil
	}
	for _, m := range earlier[len(c.done):] {
		c.finished.Message(m)
		c.done = append(c.done, m)
	}
	whole := c.finished
	last := messages[len(messages)-1]
	whole.Message(last)
	for _, running := range whole.calls {
		if last.StopReason != llm.StopPending {
			whole.addCall(running)
			continue
		}
		written := &draft{name: running.Name}
		written.args.write(string(running.Arguments))
		whole.addDrafts([]*draft{written})
	}
	return whole.lines
}
