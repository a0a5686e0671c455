package responses

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// conversation implements [wire.Conversation].
type conversation struct {
	model  llm.Model
	compat compat
	opts   Options
	server *server.Server

	body []byte
	ids  wire.CallIDs
	// limit is the output limit of the latest request, or zero.
	limit int
}

// item is an item of any type, in a request or a stream.
type item struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitzero"`
	Role      string `json:"role,omitzero"`
	Status    string `json:"status,omitzero"`
	Phase     string `json:"phase,omitzero"`
	Content   []part `json:"content,omitzero"`
	Summary   []part `json:"summary,omitzero"`
	Encrypted string `json:"encrypted_content,omitzero"`
	CallID    string `json:"call_id,omitzero"`
	Name      string `json:"name,omitzero"`
	Arguments string `json:"arguments,omitzero"`
	Output    any    `json:"output,omitzero"`
}

type part struct {
	Type        string `json:"type"`
	Text        string `json:"text,omitzero"`
	Refusal     string `json:"refusal,omitzero"`
	Annotations []any  `json:"annotations,omitzero"`
	ImageURL    string `json:"image_url,omitzero"`
	Detail      string `json:"detail,omitzero"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitzero"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      *bool           `json:"strict,omitzero"`
}

// textSignature is what Pi keeps of a message item, as a text's signature.
type textSignature struct {
	Version int    `json:"v"`
	ID      string `json:"id"`
	Phase   string `json:"phase,omitzero"`
}

func (c *conversation) begin(req *llm.Request) error {
	c.body = fmt.Appendf(nil, `{"model":%s`, jsonio.MustMarshal(c.opts.ModelName(req.Model)))
	if len(req.Tools) > 0 {
		var strict *bool
		if c.compat.Strict {
			// If the field is left out, the server makes every optional parameter required.
			strict = new(false)
		}
		tools, err := wire.Tools(req.Tools, func(spec llm.ToolSpec) tool {
			return tool{"function", spec.Name, spec.Description, spec.Parameters, strict}
		})
		if err != nil {
			return err
		}
		c.body = fmt.Appendf(c.body, `,"tools":%s`, tools)
	}
	c.body = append(c.body, `,"input":[`...)
	if req.System != "" {
		role := "system"
		if c.compat.DeveloperRole && req.Model.Reasoning || c.opts.Codex {
			role = "developer"
		}
		c.write(item{Type: "message", Role: role, Content: []part{{Type: "input_text", Text: req.System}}})
	}
	return nil
}

func (c *conversation) write(item any) {
	if c.body[len(c.body)-1] != '[' {
		c.body = append(c.body, ',')
	}
	c.body = append(c.body, jsonio.MustMarshal(item)...)
}

func (c *conversation) Add(m *llm.Message, own bool) {
	if m.Role == llm.RoleAssistant {
		c.addReply(wire.TrimReply(m.Content), own)
		return
	}
	shown := wire.Readable(c.model, m.Content)
	switch {
	case m.Role != llm.RoleToolResult:
		c.write(item{Type: "message", Role: "user", Content: parts(shown)})
	case len(wire.Images(shown)) > 0:
		c.write(item{Type: "function_call_output", CallID: c.ids.Result(m), Output: parts(shown)})
	default:
		c.write(item{Type: "function_call_output", CallID: c.ids.Result(m), Output: shown.Text()})
	}
}

func parts(content llm.Content) []part {
	list := make([]part, len(content))
	for i, b := range content {
		list[i] = part{Type: "input_text", Text: b.Text}
		if b.Type == llm.BlockImage {
			list[i] = part{Type: "input_image", ImageURL: wire.DataURL(b), Detail: "auto"}
		}
	}
	return list
}

// addReply encodes a reply. Its items get their ids only if all of its reasoning is sent too, because the server refuses an id whose
// reasoning is missing.
func (c *conversation) addReply(content llm.Content, own bool) {
	thinks := func(b llm.Block) bool { return b.Type == llm.BlockThinking }
	reasoned := own && slices.ContainsFunc(content, thinks) &&
		!slices.ContainsFunc(content, func(b llm.Block) bool { return thinks(b) && !selfContained(b.Signature) })
	for _, b := range content {
		var next item
		switch b.Type {
		case llm.BlockThinking:
			if reasoned {
				c.write(json.RawMessage(b.Signature))
			}
			continue
		case llm.BlockToolCall:
			next = item{
				Type:      "function_call",
				CallID:    c.ids.Call(b.ID),
				Name:      wire.CallName(b.Name),
				Arguments: string(wire.Arguments(b.Arguments)),
			}
			_, next.ID, _ = strings.Cut(b.ID, "|")
		default:
			next = item{
				Type:    "message",
				Role:    "assistant",
				Content: []part{{Type: "output_text", Text: b.Text, Annotations: []any{}}},
			}
			var signed textSignature
			if own && jsonio.Unmarshal([]byte(b.Signature), &signed) == nil {
				next.ID = signed.ID
				next.Phase = signed.Phase
			}
		}
		next.Status = "completed"
		if !reasoned || len(next.ID) > c.ids.Max {
			next.ID = ""
		}
		c.write(next)
	}
}

// selfContained reports whether a stored reasoning item holds its reasoning. One
// that has only an id refers to what the server was told not to store.
func selfContained(signature string) bool {
	var stored item
	if jsonio.Unmarshal([]byte(signature), &stored) != nil || stored.Type != "reasoning" {
		return false
	}
	return stored.Encrypted != "" || len(stored.Content) > 0
}
