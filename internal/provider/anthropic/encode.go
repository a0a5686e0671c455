package anthropic

import (
	"encoding/json"
	"fmt"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// conversation implements [wire.Conversation].
type conversation struct {
	model  llm.Model
	compat compat
	opts   Options
	// templated says that the model is self-hosted, so that its chat template decides whether it thinks.
	templated bool

	turns wire.Turns
	ids   wire.CallIDs
	// These are the cache's four breakpoints, as offsets of a block's closing brace. previousEnd is where the previous request ended. It
	// needs a breakpoint, because the server looks back only 20 blocks for a cached prefix.
	toolsEnd, systemEnd, previousEnd, userEnd int
}

// block is a content block of any type, in a request or a stream.
type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitzero"`
	Thinking  *string         `json:"thinking,omitzero"`
	Signature *string         `json:"signature,omitzero"`
	Data      string          `json:"data,omitzero"`
	ID        string          `json:"id,omitzero"`
	Name      string          `json:"name,omitzero"`
	Input     json.RawMessage `json:"input,omitzero"`
}

type image struct {
	Type   string `json:"type"`
	Source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
	} `json:"source"`
}

type result struct {
	Type    string `json:"type"`
	CallID  string `json:"tool_use_id"`
	Content []any  `json:"content"`
	IsError bool   `json:"is_error,omitzero"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitzero"`
	Schema      json.RawMessage `json:"input_schema"`
	Eager       bool            `json:"eager_input_streaming,omitzero"`
}

func open(req *llm.Request, compat compat, opts Options, templated bool) (*conversation, error) {
	c := &conversation{model: req.Model, compat: compat, opts: opts, templated: templated, ids: wire.CallIDs{Max: 64}}
	body := []byte("{")
	if !opts.Vertex {
		body = fmt.Appendf(body, `"model":%s,`, jsonio.MustMarshal(opts.ModelName(req.Model)))
	}
	if len(req.Tools) > 0 {
		tools, err := wire.Tools(req.Tools, func(spec llm.ToolSpec) tool {
			return tool{spec.Name, spec.Description, spec.Parameters, compat.EagerToolInput}
		})
		if err != nil {
			return nil, err
		}
		body = fmt.Appendf(body, `"tools":%s,`, tools)
		if compat.CacheTools {
			c.toolsEnd = len(body) - len("}],")
		}
	}
	if req.System != "" {
		body = fmt.Appendf(body, `"system":[%s],`, jsonio.MustMarshal(block{Type: "text", Text: req.System}))
		c.systemEnd = len(body) - len("}],")
	}
	c.turns.Bytes = fmt.Append(body, `"messages":[`)
	return c, nil
}

func (c *conversation) Add(m *llm.Message, own bool) {
	switch m.Role {
	case llm.RoleAssistant:
		c.previousEnd = c.userEnd
		for _, b := range wire.TrimReply(m.Content) {
			if replayed, ok := c.replay(b, own); ok {
				c.turns.Add("assistant", `{"role":"assistant","content":[`, replayed)
			}
		}
	case llm.RoleToolResult:
		// The API allows only text in a result that is marked as an error.
		isError := m.IsError && len(wire.Images(m.Content)) == 0
		c.addUser(result{"tool_result", c.ids.Result(m), c.readable(m.Content), isError})
	default:
		c.addUser(c.readable(m.Content)...)
	}
}

func (c *conversation) addUser(blocks ...any) {
	for _, b := range blocks {
		c.turns.Add("user", `{"role":"user","content":[`, b)
	}
	c.userEnd = len(c.turns.Bytes) - len("}")
}

func (c *conversation) readable(content llm.Content) []any {
	var blocks []any
	for _, b := range wire.Readable(c.model, content) {
		if b.Type == llm.BlockText {
			blocks = append(blocks, block{Type: "text", Text: b.Text})
			continue
		}
		picture := image{Type: "image"}
		picture.Source.Type = "base64"
		picture.Source.MediaType = b.MimeType
		picture.Source.Data = b.Data
		blocks = append(blocks, picture)
	}
	return blocks
}

// replay returns false for thinking that the server would refuse.
func (c *conversation) replay(b llm.Block, own bool) (block, bool) {
	switch {
	case b.Type == llm.BlockText:
		return block{Type: "text", Text: b.Text}, true
	case b.Type == llm.BlockToolCall:
		return block{
			Type:  "tool_use",
			ID:    c.ids.Call(b.ID),
			Name:  wire.CallName(b.Name),
			Input: wire.Arguments(b.Arguments),
		}, true
	case b.Redacted:
		return block{Type: "redacted_thinking", Data: b.Signature}, own && b.Signature != ""
	}
	valid := b.Signature != "" || c.compat.AllowEmptySignature && b.Text != ""
	return block{Type: "thinking", Thinking: &b.Text, Signature: &b.Signature}, own && valid
}
