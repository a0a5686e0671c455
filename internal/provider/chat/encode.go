package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/jsonio"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// conversation is the part of a request's body that lasts: the model, the
// tools and the messages. Bytes are only ever added to it, so each message is
// encoded once and each request starts with the one before.
type conversation struct {
	// name is the server's for the model.
	name       string
	model      llm.Model
	compat     compat
	signatures *wire.Signatures
	ids        wire.CallIDs
	// variables go to the model's chat template, on a server that passes them on.
	variables map[string]any

	body    []byte
	encoded int    // messages of the request that are in body
	last    string // the role of the last message in body
	// textSize counts the bytes that any template shows to the model.
	textSize int
	// counted is the server's latest count of a prompt, and countedSize that prompt's textSize.
	counted, countedSize int
	// toolImages wait for the end of a run of results: a tool message holds only text.
	toolImages llm.Content
	// userAfterTool says that a user message directly follows a tool result.
	userAfterTool bool
	// The breakpoints of Anthropic's cache, if it is in use, as offsets of a part's
	// closing brace: after the system prompt, the request before, and this one.
	systemEnd, askedEnd, inputEnd int
}

// reasoningFields are the names under which servers send and take thinking.
var reasoningFields = []string{"reasoning_content", "reasoning", "reasoning_text"}

type wireMessage struct {
	Role             string          `json:"role"`
	Content          *string         `json:"content"`
	ReasoningContent *string         `json:"reasoning_content,omitzero"`
	Reasoning        string          `json:"reasoning,omitzero"`
	ReasoningText    string          `json:"reasoning_text,omitzero"`
	Details          json.RawMessage `json:"reasoning_details,omitzero"`
	Opaque           string          `json:"reasoning_opaque,omitzero"`
	ToolCalls        []wireCall      `json:"tool_calls,omitzero"`
	ToolCallsRaw     string          `json:"tool_calls_raw,omitzero"`
	ToolCallID       string          `json:"tool_call_id,omitzero"`
	Name             string          `json:"name,omitzero"`
}

type wireCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra extra `json:"extra_content,omitzero"`
}

// parted is a message whose content is a list of parts, and comes last.
type parted struct {
	wireMessage
	Content []wirePart `json:"content"`
}

type wireTool struct {
	Type     string       `json:"type"`
	Function llm.ToolSpec `json:"function"`
}

type wirePart struct {
	Type     string     `json:"type"`
	Text     string     `json:"text,omitzero"`
	Thinking []wirePart `json:"thinking,omitzero"`
	Image    struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
}

// restart forgets the messages, and encodes what comes before them.
func (c *conversation) restart(req *llm.Request) error {
	compat := c.compat
	*c = conversation{name: c.name, model: req.Model, compat: compat, signatures: c.signatures, ids: wire.CallIDs{Max: 40}}
	if compat.RequiresShortCallIDs {
		c.ids = wire.CallIDs{Max: 9, Exact: true}
	}
	c.body = fmt.Appendf(nil, `{"model":%s`, jsonio.MustMarshal(c.name))
	if len(req.Tools) > 0 || compat.RequiresToolsWithToolHistory {
		encoded, err := wire.Tools(req.Tools, func(spec llm.ToolSpec) wireTool { return wireTool{"function", spec} })
		if err != nil {
			return err
		}
		c.body = append(append(c.body, `,"tools":`...), encoded...)
	}
	c.body = append(c.body, `,"messages":[`...)
	c.textSize = len(c.body) + len(req.System)
	if req.System != "" {
		role := "system"
		if compat.SupportsDeveloperRole && req.Model.Reasoning {
			role = "developer"
		}
		c.writeInput(wireMessage{Role: role, Content: &req.System})
		c.systemEnd = c.inputEnd
	}
	return nil
}

// extend encodes the messages that are new since the last request.
func (c *conversation) extend(messages []*llm.Message) {
	for _, m := range messages[c.encoded:] {
		if m.Role != llm.RoleToolResult {
			c.flushToolImages()
		}
		switch m.Role {
		case llm.RoleAssistant:
			c.counted, c.countedSize = m.Usage.Prompt(), c.textSize
			c.askedEnd = c.inputEnd
			c.writeReply(m)
		case llm.RoleToolResult:
			c.writeInput(c.result(m))
		default:
			c.writeUser(m.Content)
		}
		for _, b := range m.Content {
			if b.Type != llm.BlockThinking {
				c.textSize += len(b.Text) + len(b.Arguments)
			}
		}
	}
	c.flushToolImages()
	c.encoded = len(messages)
}

// closing returns what ends the last message. A user message stays open in
// body, for a neighbour to join it: many templates refuse two in a row.
func (c *conversation) closing() string {
	if c.last == "user" {
		return "]}"
	}
	return ""
}

func (c *conversation) begin(role string) {
	if c.last != "" {
		c.body = append(append(c.body, c.closing()...), ',')
	}
	c.userAfterTool = c.userAfterTool || c.last == "tool" && role == "user"
	c.last = role
}

func (c *conversation) write(m wireMessage) {
	c.begin(m.Role)
	c.body = append(c.body, jsonio.MustMarshal(&m)...)
}

// writeInput writes a message of text that the cache may end after.
func (c *conversation) writeInput(m wireMessage) {
	if c.compat.CacheControlFormat != "anthropic" {
		c.write(m)
		return
	}
	c.writeParts(m, wirePart{Type: "text", Text: *m.Content})
	c.inputEnd = len(c.body) - len("}]}")
}

func (c *conversation) writeParts(m wireMessage, parts ...wirePart) {
	c.begin(m.Role)
	c.body = append(c.body, jsonio.MustMarshal(&parted{m, parts})...)
}

func (c *conversation) writeUser(content llm.Content) {
	for _, b := range content {
		part := wirePart{Type: "text", Text: b.Text}
		switch {
		case b.Type == llm.BlockImage && c.model.Vision():
			part.Type, part.Image.URL = "image_url", wire.DataURL(b)
		case b.Type == llm.BlockImage:
			part.Text = wire.ImageLeftOut
		case b.Type != llm.BlockText || b.Text == "":
			continue
		}
		if c.last == "tool" && c.compat.RequiresAssistantAfterToolResult {
			c.write(wireMessage{Role: "assistant", Content: new("I have the results.")})
		}
		if c.last == "user" {
			c.body = append(c.body, ',')
		} else {
			c.begin("user")
			c.body = append(c.body, `{"role":"user","content":[`...)
		}
		if c.body = append(c.body, jsonio.MustMarshal(&part)...); c.compat.CacheControlFormat == "anthropic" {
			c.inputEnd = len(c.body) - len("}")
		}
	}
}

func (c *conversation) flushToolImages() {
	if len(c.toolImages) > 0 {
		c.writeUser(append(llm.Content{llm.Text(wire.ImagesFollow)}, c.toolImages...))
		c.toolImages = nil
	}
}

func (c *conversation) result(m *llm.Message) wireMessage {
	text := m.Content.Text()
	images := wire.Images(m.Content)
	if c.model.Vision() {
		c.toolImages = append(c.toolImages, images...)
	} else {
		text += strings.Repeat("\n"+wire.ImageLeftOut, len(images))
	}
	message := wireMessage{Role: "tool", Content: new(cmp.Or(text, wire.NoText)), ToolCallID: c.ids.Result(m)}
	if c.compat.RequiresToolResultName {
		message.Name = m.ToolName
	}
	return message
}
