package subagent

import (
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// transcript follows the conversation of one subagent, for the user to read while it grows.
type transcript struct {
	// changed has a value if there is news since the last one was taken.
	changed chan struct{}

	mu       sync.Mutex
	finished []*llm.Message
	// reply holds the blocks of the reply that is being written, by their index.
	reply []*growingBlock
	// progress is the latest that a running call has reported, or nil.
	progress *llm.Message
}

type growingBlock struct {
	llm.Block
	body strings.Builder
}

func (t *transcript) observe(e llm.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e.Type {
	case llm.MessageUpdate:
		t.grow(e.Delta)
	case llm.MessageEnd:
		t.add(e.Message)
	case llm.ToolUpdate:
		if e.ParentCallID != "" {
			return // No message has this call.
		}
		soFar := output.WithNote(e.Message.Content.Text(), "It is still running.")
		t.progress = &llm.Message{Role: llm.RoleToolResult, ToolCallID: e.Call.ID, ToolName: e.Call.Name, Content: llm.Content{llm.Text(soFar)}}
	default:
		return
	}
	t.signal()
}

func (t *transcript) signal() {
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// add takes a finished message. A reply takes the place of a failed attempt at it.
func (t *transcript) add(m *llm.Message) {
	last := len(t.finished) - 1
	if m.Role == llm.RoleAssistant && last >= 0 && t.finished[last].StopReason == llm.StopError {
		t.finished = t.finished[:last]
	}
	t.finished = append(t.finished, m)
	t.reply = nil
	t.progress = nil
}

func (t *transcript) grow(d llm.Delta) {
	switch d.Type {
	case llm.TextStart:
		t.begin(d.Index, llm.Block{Type: llm.BlockText})
	case llm.ThinkingStart:
		t.begin(d.Index, llm.Block{Type: llm.BlockThinking})
	case llm.ToolCallStart:
		t.begin(d.Index, llm.Block{Type: llm.BlockToolCall, ID: d.Block.ID, Name: d.Block.Name})
	case llm.TextDelta, llm.ThinkingDelta, llm.ToolCallDelta:
		if d.Index < len(t.reply) {
			t.reply[d.Index].body.WriteString(d.Text)
		}
	}
}

func (t *transcript) begin(index int, block llm.Block) {
	for len(t.reply) <= index {
		t.reply = append(t.reply, &growingBlock{Block: llm.Block{Type: llm.BlockText}})
	}
	t.reply[index] = &growingBlock{Block: block}
}

// messages returns the conversation, with what is unfinished at its end. The arguments of a call there may be cut anywhere.
func (t *transcript) messages() []*llm.Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	messages := slices.Clone(t.finished)
	if t.progress != nil {
		messages = append(messages, t.progress)
	}
	if len(t.reply) == 0 {
		return messages
	}
	reply := &llm.Message{Role: llm.RoleAssistant, StopReason: llm.StopPending}
	for _, growing := range t.reply {
		block := growing.Block
		if block.Type == llm.BlockToolCall {
			block.Arguments = []byte(growing.body.String())
		} else {
			block.Text = growing.body.String()
		}
		reply.Content = append(reply.Content, block)
	}
	return append(messages, reply)
}

// forget frees the messages.
func (t *transcript) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finished = nil
}
