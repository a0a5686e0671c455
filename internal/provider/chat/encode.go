package chat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// conversation is the part of a request's body that lasts: the model, the
// tools and the messages.
type conversation struct {
	// name is the server's name for the model.
	name       string
	model      llm.Model
	compat     compat
	signatures *wire.Signatures
	// reasoningField, if set, is the only name under which the server takes thinking.
	reasoningField string

	// writer puts the request's messages into the template's shape. written counts the messages that it has been given.
	writer  *template.Writer
	written int
	needs   template.Needs
	// variables go to the model's chat template, on a server that passes them on.
	variables map[string]any

	encoding
}

// encoding holds the bytes of a conversation. Bytes are only ever added to it,
// so each message is encoded once and each request starts with the one before.
type encoding struct {
	body []byte
	// encoded counts the messages that are in body.
	encoded int
	// last is the role of the last message in body.
	last string
	ids  wire.CallIDs
	// preface is the system prompt, while it waits to go before the first user message.
	preface llm.Content
	// textSize counts the bytes that any template shows to the model.
	textSize int
	// counted is the server's latest count of a prompt, and countedSize that prompt's textSize.
	counted, countedSize int
	// These are the breakpoints of Anthropic's cache, if it is in use. They come after the system prompt, the previous request and the
	// current request. Each is the offset of a part's closing brace.
	systemEnd, previousEnd, inputEnd int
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

// partsMessage is a message whose content is a list of parts, and comes last.
type partsMessage struct {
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
	c.model = req.Model
	c.encoding = encoding{ids: wire.CallIDs{Max: 40}}
	if c.shortIDs() {
		c.ids = wire.CallIDs{Max: 9, Exact: true}
	}
	c.body = fmt.Appendf(nil, `{"model":%s`, jsonio.MustMarshal(c.name))
	if len(req.Tools) > 0 || compat.RequiresToolsWithToolHistory {
		encoded, err := wire.Tools(req.Tools, func(spec llm.ToolSpec) wireTool { return wireTool{"function", spec} })
		if err != nil {
			return err
		}
		c.body = append(c.body, `,"tools":`...)
		c.body = append(c.body, encoded...)
	}
	c.body = append(c.body, `,"messages":[`...)
	c.textSize = len(c.body) + len(req.System)
	if c.needs.SystemAsUser && req.System != "" {
		c.preface = llm.Content{llm.Text(req.System + "\n")}
	} else if req.System != "" {
		role := "system"
		if compat.SupportsDeveloperRole && req.Model.Reasoning {
			role = "developer"
		}
		c.writeInput(wireMessage{Role: role, Content: &req.System})
		c.systemEnd = c.inputEnd
	}
	return nil
}

func (c *conversation) shortIDs() bool { return c.compat.RequiresShortCallIDs || c.needs.ShortIDs }

// extend encodes the messages that are new since the last request.
func (c *conversation) extend(messages []*llm.Message) {
	for _, m := range messages[c.encoded:] {
		switch m.Role {
		case llm.RoleAssistant:
			c.counted = m.Usage.Prompt()
			c.countedSize = c.textSize
			c.previousEnd = c.inputEnd
			c.writeReply(m)
		case llm.RoleToolResult:
			c.writeInput(c.result(m))
		default:
			c.writeUser(append(c.preface, m.Content...))
			c.preface = nil
		}
		for _, b := range m.Content {
			if b.Type != llm.BlockThinking {
				c.textSize += len(b.Text) + len(b.Arguments)
			}
		}
	}
	c.encoded = len(messages)
}

func (c *conversation) begin(role string) {
	if c.last != "" {
		c.body = append(c.body, ',')
	}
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
	c.body = append(c.body, jsonio.MustMarshal(&partsMessage{m, parts})...)
}

func (c *conversation) writeUser(content llm.Content) {
	var parts []wirePart
	var texts []string
	for _, b := range content {
		part := wirePart{Type: "text", Text: b.Text}
		switch {
		case b.Type == llm.BlockImage:
			part.Type = "image_url"
			part.Image.URL = wire.DataURL(b)
		case b.Type != llm.BlockText || b.Text == "":
			continue
		}
		parts = append(parts, part)
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	if len(parts) == 0 {
		return
	}
	if c.last == "tool" && (c.compat.RequiresAssistantAfterToolResult || c.needs.Bridge) {
		c.write(wireMessage{Role: "assistant", Content: new("I have the results.")})
	}
	marked := c.compat.CacheControlFormat == "anthropic"
	// Chat templates are written for strings. Given parts, some glue them together or lose the tools.
	if len(texts) == len(parts) && !marked && !c.compat.vendor {
		c.write(wireMessage{Role: "user", Content: new(strings.Join(texts, "\n"))})
		return
	}
	c.writeParts(wireMessage{Role: "user"}, parts...)
	if marked {
		c.inputEnd = len(c.body) - len("}]}")
	}
}

// placeImages returns messages with their images where the model can take them, if it can.
func placeImages(model llm.Model, messages []*llm.Message) []*llm.Message {
	if model.Vision() {
		return liftImages(messages)
	}
	placed := slices.Clone(messages)
	for i, m := range placed {
		if m.Role == llm.RoleUser && len(wire.Images(m.Content)) > 0 {
			placed[i] = leaveOutImages(m)
		}
	}
	return placed
}

// leaveOutImages returns a copy of m that has a remark in the place of each image.
func leaveOutImages(m *llm.Message) *llm.Message {
	changed := *m
	changed.Content = slices.Clone(m.Content)
	for i, b := range m.Content {
		if b.Type == llm.BlockImage {
			changed.Content[i] = llm.Text(wire.ImageLeftOut)
		}
	}
	return &changed
}

// liftImages adds a user message with the images of each run of results, since a tool message holds only text.
func liftImages(messages []*llm.Message) []*llm.Message {
	var lifted []*llm.Message
	var images llm.Content
	for i, m := range messages {
		lifted = append(lifted, m)
		if m.Role == llm.RoleToolResult {
			images = append(images, wire.Images(m.Content)...)
		}
		if len(images) > 0 && (i+1 == len(messages) || messages[i+1].Role != llm.RoleToolResult) {
			lifted = append(lifted, &llm.Message{
				Role:    llm.RoleUser,
				Content: slices.Insert(images, 0, llm.Text(wire.ImagesFollow)),
			})
			images = nil
		}
	}
	return lifted
}

func (c *conversation) result(m *llm.Message) wireMessage {
	text := m.Content.Text()
	if !c.model.Vision() {
		text += strings.Repeat("\n"+wire.ImageLeftOut, len(wire.Images(m.Content)))
	}
	message := wireMessage{Role: "tool", Content: new(cmp.Or(text, wire.NoText)), ToolCallID: c.ids.Result(m)}
	if c.compat.RequiresToolResultName {
		message.Name = m.ToolName
	}
	return message
}
