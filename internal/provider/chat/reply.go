package chat

import (
	"strings"

	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/internal/provider/written"
	"github.com/pith/pith/llm"
)

// reply sorts a stream into at most one thinking block, one text block, and calls.
type reply struct {
	wire.Reply
	request *llm.Request
	emit    func(llm.Delta)

	thinking    *block
	text        *block
	calls       []*block
	tags        tagState
	attachments attachments
	// envelope is set for a reply that is constrained to JSON.
	envelope *envelope
	// nextLook is about the length of the text at which it is next searched for calls.
	nextLook int

	// prefill is what the reply starts with, and seeded says that it is in the blocks.
	prefill *prefill
	seeded  bool
}

// block is a block of the reply, with what it takes to assemble a call.
type block struct {
	*wire.Block
	// wireIndex and wireID are how the server refers to a call, if it does.
	wireIndex *int
	wireID    string
	// piece is the latest of a call's arguments to arrive, and incremental says
	// that the pieces are to be joined.
	piece       string
	incremental bool
	// raw is a call in the model's own syntax, from a server that sends that.
	raw strings.Builder
}

func (b *block) setBody(text string) {
	b.Body.Reset()
	b.Body.WriteString(text)
}

func newReply(req *llm.Request, emit func(llm.Delta)) *reply {
	r := &reply{request: req, emit: emit}
	r.Emit = func(d llm.Delta) { r.emit(d) }
	return r
}

func (r *reply) start(start llm.Block) *block { return &block{Block: r.Start(start)} }

func (r *reply) grow(b *block, text string) {
	if text != "" {
		r.Grow(b.Block, text)
	}
}

// addReasoning takes thinking that came in a field of its own.
func (r *reply) addReasoning(field, text string) {
	if r.thinking == nil && text != "" {
		r.thinking = r.start(llm.Block{Type: llm.BlockThinking, Signature: field})
	}
	r.grow(r.thinking, text)
}

func (r *reply) addText(text string) {
	if r.envelope != nil {
		r.unpack(text)
	} else {
		r.addPlainText(text)
	}
}

func (r *reply) addPlainText(text string) {
	if r.text == nil && text != "" {
		r.text = r.start(llm.Text(""))
	}
	r.grow(r.text, text)
}

// partial returns what has arrived of a reply that failed.
func (r *reply) partial() *llm.Message {
	p := r.prefill
	if p != nil && (!r.seeded || p.message.ToolCallsRaw != "" && len(r.rawCalls()) < len(p.message.ToolCallsRaw)) {
		// Nothing has been added to the prefill.
		return &llm.Message{Role: llm.RoleAssistant, Content: p.content}
	}
	r.finalize()
	r.keepRawCalls()
	r.sign()
	return r.Partial()
}

// finish returns a reply that ended in good order, unless it is of no use.
func (r *reply) finish(window int) (*llm.Message, error) {
	r.finalize()
	r.AdoptWrittenCalls(r.request, true)
	if r.AtLimit {
		r.keepRawCalls()
	}
	r.sign()
	return r.Finish(r.request.Tokens, window)
}

// finalize decides what could not be decided before the end of the stream.
func (r *reply) finalize() {
	r.flushContent()
	r.dropEnvelope()
	for _, call := range r.calls {
		call.Name = written.Tools(r.request.Tools).Resolve(call.Name)
		// If each piece began with the previous one, the last piece is the whole.
		if !call.incremental {
			call.setBody(call.piece)
		}
	}
	// Older builds of llama-server report the cache only in their timings.
	t := r.Message.Timings
	u := &r.Message.Usage
	if t != nil && u.CacheRead == 0 && t.Reused <= u.Input {
		u.CacheRead = t.Reused
		u.Input -= t.Reused
	}
}

func (r *reply) stop(reason string) {
	r.Message.RawStopReason = reason
	r.Complete = true
	kind, _, _ := strings.Cut(reason, ":") // Gemini adds its own reason, as in "content_filter: SAFETY".
	switch kind {
	case "length", "model_length":
		r.AtLimit = true
	case "content_filter", "sensitive":
		r.Refuse(reason)
	case "model_context_window_exceeded":
		r.Failure = &llm.Error{Kind: llm.Overflow, Message: "the reply filled the context window"}
	case "error", "abort", "network_error", "insufficient_system_resource", "function_call_filter":
		r.Break(reason)
	}
}
