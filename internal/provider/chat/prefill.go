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
	// echoUnknown says that the stream has not yet shown whether it repeats the prefill. Until it has, its white space is kept in held.
	echoUnknown bool
	held        string
}

// prefillFor returns nil for a request without a prefill.
func (c *Client) prefillFor(ctx context.Context, req *llm.Request, conv *conversation) (*prefill, error) {
	if req.Prefill == nil {
		return nil, nil
	}
	err := c.recognize(ctx)
	support := c.server.Known().Traits(req.Model.ID).Prefill
	supported := conv.compat.SupportsPrefill
	switch {
	case isTrue(supported):
		support = server.LlamaCpp.Traits().Prefill
	case supported != nil:
		return nil, llm.ErrNoPrefill
	case err != nil:
		return nil, err
	}
	p := newPrefill(req.Prefill.Content)
	// Without its thought, the model would think anew, and that would be joined to the old one.
	if !support.Text || p.thinking.left != "" && !support.Thinking {
		return nil, llm.ErrNoPrefill
	}
	p.params = params{}
	maps.Copy(p.params, support.Params)
	p.thinking.required = support.EchoesThinking
	p.text.required = support.EchoesText
	p.parsesAlone = support.ParsesAlone
	p.echoUnknown = support.HasLookalikes && strings.Trim(p.text.left, whitespace) != ""
	if !support.Calls {
		p.message.Content = new(p.text.left)
		p.message.ToolCallsRaw = ""
	}
	if support.EchoesThinking && p.endsThought() {
		p.message.Content = new("")
		p.params["continue_final_message"] = "content"
	}
	if p.thinking.left+p.text.left+p.message.ToolCallsRaw == "" {
		// The prefill has only calls, which this server cannot continue.
		return nil, nil
	}
	return p, nil
}

// endsThought reports whether the prefill is a whole thought, with the start of an answer that is still empty.
func (p *prefill) endsThought() bool {
	return p.thinking.left != "" && p.text.left == "" && p.content[len(p.content)-1].Type == llm.BlockText
}

// recognize waits for the server to be recognized. It fails only if ctx has ended or the failure is transient.
func (c *Client) recognize(ctx context.Context) error {
	if c.server.Known().Kind != "" {
		return nil
	}
	_, err := c.server.Recognize(ctx)
	failure, ok := errors.AsType[*llm.Error](err)
	transient := ok && failure.Kind == llm.Transient
	if ctx.Err() != nil || transient {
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
		case i == len(content)-1:
			// The last block gets no closing tag, so that a thought in tags stays open.
			text.WriteString(b.OpenTag + b.Text)
		default:
			text.WriteString(b.OpenTag + b.Text + b.CloseTag)
		}
	}
	p.thinking.left = thinking.String()
	p.text.left = text.String()
	p.message.ToolCallsRaw = raw.String()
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

// refusesPrefill reports whether err comes from an older build or a template that cannot leave a message open.
func refusesPrefill(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind == llm.Overflow {
		return false
	}
	if failure.Status != http.StatusBadRequest && failure.Status != http.StatusInternalServerError {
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
	if p.echoUnknown {
		text = p.detectEcho(thought, text, len(d.ToolCalls) > 0)
	}
	thought, thoughtMatches := p.thinking.strip(thought)
	if p.parsesAlone && *p.message.Content != "" {
		text = thought + text
		thought = ""
	}
	text, textMatches := p.text.strip(text)
	pastThought := strings.TrimSpace(text) != "" || len(d.ToolCalls) > 0
	skipsThought := pastThought && p.thinking.missing()
	skipsText := len(d.ToolCalls) > 0 && p.text.missing()
	if !thoughtMatches || !textMatches || skipsThought || skipsText {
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

// detectEcho decides from the start of the stream whether it repeats the prefill, and returns the text that can be passed on. A
// stream that begins with other text or with a call does not.
func (p *prefill) detectEcho(thought, text string, calls bool) string {
	text = p.held + text
	start := strings.TrimLeft(text, whitespace)
	if thought == "" && start == "" && !calls {
		p.held = text
		return ""
	}
	p.echoUnknown = false
	if thought == "" && (start == "" || start[0] != strings.TrimLeft(p.text.left, whitespace)[0]) {
		p.expectNoEcho()
	}
	return text
}

func (p *prefill) expectNoEcho() {
	p.thinking.required = false
	p.text.required = false
}

// checkEcho runs at the end of a reply that was prefilled.
func (r *reply) checkEcho() error {
	r.seed()
	p := r.prefill
	// A stream that has shown nothing means that the model had nothing to add.
	if p.echoUnknown {
		p.expectNoEcho()
	}
	callsRepeated := strings.HasPrefix(strings.TrimLeft(r.rawCalls(), whitespace), strings.Trim(p.message.ToolCallsRaw, whitespace))
	if p.thinking.missing() || p.text.missing() || !callsRepeated {
		return llm.ErrEchoMismatch
	}
	return nil
}

// keepRawCalls keeps the calls of an unfinished reply in the form from which the server can go on.
func (r *reply) keepRawCalls() {
	for _, call := range r.calls {
		call.Raw = call.raw.String()
	}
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

func (e *echo) missing() bool { return e.required && strings.Trim(e.left, whitespace) != "" }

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
		case strings.IndexByte(whitespace, e.left[0]) >= 0:
			e.left = e.left[1:]
		case strings.IndexByte(whitespace, piece[0]) >= 0:
			piece = piece[1:]
		default:
			return "", false
		}
	}
	return piece, true
}
