package chat

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// prefill is the start of a reply, as one server takes it and gives it back.
type prefill struct {
	content llm.Content
	message wireMessage
	params  params
	// field is the name under which the thinking came.
	field          string
	thinking, text echo
	// parsesAlone says that the server sorts only the new tokens into thinking and
	// text, and so takes the rest of an answer for the start of a thought.
	parsesAlone bool
	// inDoubt says that the stream has yet to show whether it has an echo. Until then, its blank space is held.
	inDoubt bool
	held    string
}

// prepare returns nil for a request without a prefill.
func (c *Client) prepare(ctx context.Context, req *llm.Request, conv *conversation) (*prefill, error) {
	if req.Prefill == nil {
		return nil, nil
	}
	err := c.recognize(ctx)
	way := c.server.Known().Traits(req.Model.ID).Prefill
	if says := conv.compat.SupportsPrefill; says != nil && *says {
		way = server.LlamaCpp.Traits().Prefill
	} else if says != nil {
		return nil, llm.ErrNoPrefill
	} else if err != nil {
		return nil, err
	}
	p := newPrefill(req.Prefill.Content)
	// Without its thought, the model would think anew, and that would be joined to the old one.
	if !way.Text || p.thinking.left != "" && !way.Thinking {
		return nil, llm.ErrNoPrefill
	}
	p.params = params{}
	maps.Copy(p.params, way.Params)
	p.thinking.required = way.EchoesThinking
	p.text.required = way.EchoesText
	p.parsesAlone = way.ParsesAlone
	p.inDoubt = way.HasLookalikes && strings.Trim(p.text.left, blank) != ""
	if !way.Calls {
		p.message.Content = new(p.text.left)
		p.message.ToolCallsRaw = ""
	}
	if way.EchoesThinking && p.endsThought() {
		p.message.Content = new("")
		p.params["continue_final_message"] = "content"
	}
	if p.thinking.left+p.text.left+p.message.ToolCallsRaw == "" {
		return nil, nil // only calls, which this server cannot take up
	}
	return p, nil
}

// endsThought reports whether the prefill is a whole thought, with the start of an answer that is still empty.
func (p *prefill) endsThought() bool {
	return p.thinking.left != "" && p.text.left == "" && p.content[len(p.content)-1].Type == llm.BlockText
}

// recognize waits for the server to be recognized. It fails only if that may heal.
func (c *Client) recognize(ctx context.Context) error {
	if c.server.Known().Kind != "" {
		return nil
	}
	_, err := c.server.Recognize(ctx)
	if failure, ok := errors.AsType[*llm.Error](err); ctx.Err() != nil || ok && failure.Kind == llm.Transient {
		return err
	}
	return nil
}

func newPrefill(content llm.Content) *prefill {
	p := &prefill{content: content, message: wireMessage{Role: "assistant"}, field: reasoningFields[0]}
	var thinking, text, raw strings.Builder
	for i, b := range content {
		switch {
		case b.Type == llm.BlockToolCall:
			raw.WriteString(b.Raw)
		case b.Type == llm.BlockThinking && b.CloseTag == "":
			thinking.WriteString(b.Text)
			if slices.Contains(reasoningFields, b.Signature) {
				p.field = b.Signature
			}
		case i == len(content)-1: // a thought in tags that is last stays open
			text.WriteString(b.OpenTag + b.Text)
		default:
			text.WriteString(b.OpenTag + b.Text + b.CloseTag)
		}
	}
	p.thinking.left, p.text.left, p.message.ToolCallsRaw = thinking.String(), text.String(), raw.String()
	// Null content keeps a thought open, on stock llama-server and on the fork alike.
	if text.Len() > 0 {
		p.message.Content = new(text.String())
	}
	if p.field == "reasoning" {
		p.message.Reasoning = thinking.String()
	} else if thinking.Len() > 0 {
		p.message.ReasoningContent = new(thinking.String())
	}
	return p
}

// refusesPrefill knows older builds and templates that cannot leave a message open.
func refusesPrefill(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind == llm.Overflow || failure.Status != http.StatusBadRequest && failure.Status != http.StatusInternalServerError {
		return false
	}
	words := strings.ToLower(failure.Message)
	return strings.Contains(words, "prefill") || strings.Contains(words, "final_message") || strings.Contains(words, "final message")
}

// seed puts the prefill into the reply, once the server has taken the request.
// Calls are left out: they come back whole.
func (r *reply) seed() {
	p := r.prefill
	emit := r.emit
	if p == nil || r.seeded {
		return
	}
	r.seeded = true
	r.emit = func(d llm.Delta) {
		d.Replayed = true
		emit(d)
	}
	r.addReasoning(p.field, p.thinking.left)
	r.addContent(p.text.left)
	r.emit = emit
}

// strip takes the echo out of a delta.
func (p *prefill) strip(d *delta) error {
	thought := cmp.Or(d.ReasoningContent, d.Reasoning, d.ReasoningText)
	text := d.Content.text
	if p.inDoubt {
		text = p.settleDoubt(thought, text, len(d.ToolCalls) > 0)
	}
	thought, thoughtMatches := p.thinking.strip(thought)
	if p.parsesAlone && *p.message.Content != "" {
		thought, text = "", thought+text
	}
	text, textMatches := p.text.strip(text)
	pastThought := strings.TrimSpace(text) != "" || len(d.ToolCalls) > 0
	if !thoughtMatches || !textMatches || pastThought && p.thinking.owed() || len(d.ToolCalls) > 0 && p.text.owed() {
		return llm.ErrEchoMismatch
	}
	d.ReasoningContent = thought
	d.Reasoning = ""
	d.ReasoningText = ""
	d.Content.text = text
	if p.field == "reasoning" || p.parsesAlone && p.message.ReasoningContent == nil {
		d.ReasoningContent = ""
		d.Reasoning = thought
	}
	return nil
}

// settleDoubt judges by the start of the stream whether it has an echo, and returns
// the text that can be passed on. One that begins with other text or with a call has none.
func (p *prefill) settleDoubt(thought, text string, calls bool) string {
	text = p.held + text
	start := strings.TrimLeft(text, blank)
	if thought == "" && start == "" && !calls {
		p.held = text
		return ""
	}
	p.inDoubt = false
	if thought == "" && (start == "" || start[0] != strings.TrimLeft(p.text.left, blank)[0]) {
		p.waiveEcho()
	}
	return text
}

func (p *prefill) waiveEcho() {
	p.thinking.required = false
	p.text.required = false
}

// checkEcho runs at the end of a reply that was prefilled.
func (r *reply) checkEcho() error {
	r.seed()
	p := r.prefill
	if p.inDoubt { // the model had nothing to add
		p.waiveEcho()
	}
	if p.thinking.owed() || p.text.owed() || !strings.HasPrefix(strings.TrimLeft(r.rawCalls(), blank), strings.Trim(p.message.ToolCallsRaw, blank)) {
		return llm.ErrEchoMismatch
	}
	return nil
}

func (r *reply) rawCalls() string {
	var raw strings.Builder
	for _, call := range r.calls {
		raw.WriteString(call.raw.String())
	}
	return raw.String()
}

// echo is the part of a prefill that the server has yet to repeat.
type echo struct {
	left string
	// required is false where the server is not known to repeat it.
	required bool
}

func (e *echo) owed() bool { return e.required && strings.Trim(e.left, blank) != "" }

// strip returns what is new in a piece of the stream. Parsers trim blank space,
// so a difference in that alone is no mismatch.
func (e *echo) strip(piece string) (fresh string, matches bool) {
	if !e.required && piece != "" {
		piece = strings.TrimPrefix(piece, e.left)
		e.left = ""
	}
	for e.left != "" && piece != "" {
		switch {
		case e.left[0] == piece[0]:
			e.left = e.left[1:]
			piece = piece[1:]
		case strings.IndexByte(blank, e.left[0]) >= 0:
			e.left = e.left[1:]
		case strings.IndexByte(blank, piece[0]) >= 0:
			piece = piece[1:]
		default:
			return "", false
		}
	}
	return piece, true
}
