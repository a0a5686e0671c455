package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// writeReply encodes an assistant message as it came, so that the server finds
// the tokens that it generated in its cache. Another model's thinking is left out.
func (c *conversation) writeReply(m *llm.Message) {
	message := wireMessage{Role: "assistant"}
	own := c.signatures.Own(c.model, m)
	var text strings.Builder
	var parts []wirePart
	thinking := map[string]string{}
	for _, b := range m.Content {
		switch {
		case b.Type == llm.BlockText:
			text.WriteString(b.Text)
		case b.Type == llm.BlockToolCall:
			message.ToolCalls = append(message.ToolCalls, c.call(b, own, len(message.ToolCalls) == 0))
		case b.Type != llm.BlockThinking || !own && b.Signature != template.AnyField:
		case b.CloseTag != "":
			text.WriteString(b.OpenTag + b.Text + b.CloseTag)
		case c.compat.RequiresThinkingAsText:
			text.WriteString("<thinking>" + b.Text + "</thinking>\n")
		case c.compat.RequiresThinkingAsParts && b.Text != "":
			parts = append(parts, wirePart{Type: "thinking", Thinking: []wirePart{{Type: "text", Text: b.Text}}})
		case c.reasoningField != "" && (b.Signature == template.AnyField || slices.Contains(reasoningFields, b.Signature)):
			thinking[c.reasoningField] += b.Text
		case b.Signature == template.AnyField:
			thinking["reasoning_content"] += b.Text
			thinking["reasoning"] += b.Text
		default:
			thinking[message.restore(b.Signature)] += b.Text
		}
	}
	if text.Len() > 0 || c.compat.RequiresNonNullAssistantContent {
		message.Content = new(text.String())
	}
	thought := thinking["reasoning_content"]
	if thought != "" || (c.compat.RequiresReasoningContent && c.model.Reasoning) {
		message.ReasoningContent = &thought
	}
	message.Reasoning = thinking["reasoning"]
	message.ReasoningText = thinking["reasoning_text"]
	if len(parts) == 0 {
		c.write(message)
		return
	}
	if text.Len() > 0 {
		parts = append(parts, wirePart{Type: "text", Text: text.String()})
	}
	c.writeParts(message, parts...)
}

// call encodes a tool call. It keeps the id if the server accepts it, because the id is among the tokens in the server's cache.
func (c *conversation) call(b llm.Block, own, first bool) wireCall {
	call := wireCall{Type: "function"}
	call.Function.Name = b.Name
	call.Function.Arguments = string(wire.Arguments(b.Arguments))
	switch {
	case c.shortIDs(), c.compat.vendor && !own:
		call.ID = c.ids.Call(b.ID)
	case strings.Contains(b.ID, "|"):
		call.ID = c.ids.Keep(wire.Plain(b.ID))
	default:
		call.ID = c.ids.Keep(b.ID)
	}
	if c.compat.vendor {
		call.Function.Name = wire.CallName(b.Name)
	}
	// Older versions of Pi stored a JSON object in the signature.
	if own && !strings.HasPrefix(b.Signature, "{") {
		call.Extra.Google.Signature = b.Signature
	}
	if first && c.compat.RequiresThoughtSignatures {
		call.Extra.Google.Signature = cmp.Or(call.Extra.Google.Signature, wire.Unsigned)
	}
	return call
}

// extra carries Gemini's signature of a call.
type extra struct {
	Google struct {
		Signature string `json:"thought_signature"`
	} `json:"google"`
}

// attachments is what a cloud service sends beside the thinking, and expects back in later requests.
type attachments struct {
	// details are OpenRouter's, and opaque is GitHub Copilot's.
	details []detail
	opaque  string
}

type detail struct {
	Type      string          `json:"type"`
	Text      *string         `json:"text,omitzero"`
	Summary   *string         `json:"summary,omitzero"`
	Data      string          `json:"data,omitzero"`
	Signature string          `json:"signature,omitzero"`
	ID        json.RawMessage `json:"id,omitzero"`
	Format    string          `json:"format,omitzero"`
	Index     *int            `json:"index,omitzero"`

	body []byte
}

// opaqueSignature is how Pi stores Copilot's reasoning_opaque.
type opaqueSignature struct {
	Field  string `json:"field,omitzero"`
	Opaque string `json:"reasoning_opaque"`
}

// add joins the pieces of a detail. Encrypted ones come whole.
func (p *attachments) add(d *delta) {
	p.opaque = cmp.Or(d.Opaque.text, p.opaque)
	var pieces []detail
	if len(d.Details) == 0 || jsonio.Unmarshal(d.Details, &pieces) != nil {
		return
	}
	for _, piece := range pieces {
		if len(p.details) == 0 || !piece.continues(p.details[len(p.details)-1]) {
			p.details = append(p.details, piece)
		}
		last := &p.details[len(p.details)-1]
		last.body = append(last.body, *cmp.Or(piece.Text, piece.Summary, new(""))...)
		last.Signature = cmp.Or(last.Signature, piece.Signature)
		last.Format = cmp.Or(last.Format, piece.Format)
	}
}

// continues reports whether d is a further piece of the previous detail. A missing index matches any index.
func (d detail) continues(previous detail) bool {
	if d.Data != "" || d.Type != previous.Type {
		return false
	}
	return d.Index == nil || previous.Index == nil || *d.Index == *previous.Index
}

// sign stores the attachments as the thinking's signature, in Pi's formats. Without
// any, the signature is the name of the field that carried the thinking.
func (r *reply) sign() {
	p := r.attachments
	if len(p.details) == 0 && p.opaque == "" {
		if r.thinking != nil && r.thinking.Body.Len() == 0 {
			r.thinking.Signature = ""
		}
		return
	}
	if r.thinking == nil {
		r.thinking = r.start(llm.Block{Type: llm.BlockThinking})
	}
	var stored any = opaqueSignature{r.thinking.Signature, p.opaque}
	for i, d := range p.details {
		stored = p.details
		switch d.Type {
		case "reasoning.text":
			p.details[i].Text = new(string(d.body))
		case "reasoning.summary":
			p.details[i].Summary = new(string(d.body))
		}
	}
	r.thinking.Signature = string(jsonio.MustMarshal(stored))
}

// restore puts a stored signature into m, and returns the field for the thinking's text, if any.
func (m *wireMessage) restore(signature string) (field string) {
	var opaque opaqueSignature
	switch {
	case slices.Contains(reasoningFields, signature):
		return signature
	case strings.HasPrefix(signature, "[") && jsonio.Valid([]byte(signature)):
		m.Details = json.RawMessage(signature)
	case jsonio.Unmarshal([]byte(signature), &opaque) == nil:
		m.Opaque = opaque.Opaque
	}
	return opaque.Field
}
