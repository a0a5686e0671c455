package bedrock

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// conversation implements [wire.Conversation].
type conversation struct {
	traits
	// hasTools is false for a request without tools. Converse refuses calls and results in its history, so they are sent as text.
	hasTools bool

	turns wire.Turns
	ids   wire.CallIDs
	// afterResult says that the latest block is the result of a call.
	afterResult bool
	// lifted are the images that were taken out of the latest results, and are to follow them.
	lifted llm.Content
	// These are the four places for a cache point, as offsets of a block's end. previousEnd is where the previous request ended.
	// It needs one, because the server looks back only 20 blocks for a cached prefix.
	toolsEnd, systemEnd, previousEnd, userEnd int
}

// block is a content block, which has exactly one of its fields.
type block struct {
	Text      string     `json:"text,omitzero"`
	Image     *image     `json:"image,omitzero"`
	Call      *call      `json:"toolUse,omitzero"`
	Result    *result    `json:"toolResult,omitzero"`
	Reasoning *reasoning `json:"reasoningContent,omitzero"`
}

type image struct {
	Format string `json:"format"`
	Source struct {
		Base64 string `json:"bytes"`
	} `json:"source"`
}

type call struct {
	ID    string          `json:"toolUseId"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type result struct {
	ID      string  `json:"toolUseId"`
	Content []block `json:"content"`
	Status  string  `json:"status,omitzero"`
}

type reasoning struct {
	Readable *reasoningText `json:"reasoningText,omitzero"`
	// Redacted is in base64.
	Redacted string `json:"redactedContent,omitzero"`
}

type reasoningText struct {
	Text      string `json:"text"`
	Signature string `json:"signature,omitzero"`
}

type tool struct {
	Spec struct {
		Name        string `json:"name"`
		Description string `json:"description,omitzero"`
		Schema      struct {
			JSON json.RawMessage `json:"json"`
		} `json:"inputSchema"`
	} `json:"toolSpec"`
}

func declare(spec llm.ToolSpec) tool {
	var t tool
	t.Spec.Name = spec.Name
	t.Spec.Description = spec.Description
	t.Spec.Schema.JSON = spec.Parameters
	return t
}

func open(req *llm.Request, t traits) (*conversation, error) {
	c := &conversation{traits: t, hasTools: len(req.Tools) > 0, ids: wire.CallIDs{Max: 64}}
	body := []byte("{")
	if c.hasTools {
		tools, err := wire.Tools(req.Tools, declare)
		if err != nil {
			return nil, err
		}
		body = fmt.Appendf(body, `"toolConfig":{"tools":%s},`, tools)
		if c.claude {
			c.toolsEnd = len(body) - len("]},")
		}
	}
	if strings.TrimSpace(req.System) != "" {
		body = fmt.Appendf(body, `"system":[%s],`, jsonio.MustMarshal(block{Text: req.System}))
		c.systemEnd = len(body) - len("],")
	}
	c.turns.Bytes = fmt.Append(body, `"messages":[`)
	return c, nil
}

func (c *conversation) Add(m *llm.Message, own bool) {
	if m.Role != llm.RoleToolResult {
		c.addLifted()
	}
	switch {
	case m.Role == llm.RoleAssistant:
		c.previousEnd = c.userEnd
		for _, b := range wire.TrimReply(m.Content) {
			if replayed, ok := c.replay(b, own); ok {
				c.addAssistant(replayed)
			}
		}
	case m.Role == llm.RoleToolResult && c.hasTools:
		c.addResult(m)
	case m.Role == llm.RoleToolResult:
		c.addUser(block{Text: "The result of the call to " + wire.CallName(m.ToolName) + ":"})
		c.addUser(c.readable(m.Content)...)
	default:
		c.addPrompt(m.Content)
	}
}

func (c *conversation) addPrompt(content llm.Content) {
	if c.afterResult && c.keepsResultsApart() {
		c.addAssistant(block{Text: wire.NoText})
	}
	c.addUser(c.readable(content)...)
}

// addLifted ends a run of results.
func (c *conversation) addLifted() {
	if len(c.lifted) > 0 {
		c.addPrompt(slices.Insert(c.lifted, 0, llm.Text(wire.ImagesFollow)))
		c.lifted = nil
	}
}

// keepsResultsApart reports whether the model refuses a turn that has both results and the user's words.
func (c *conversation) keepsResultsApart() bool {
	return strings.Contains(c.family, "llama") || strings.Contains(c.family, "mistral")
}

// takesRichResults reports whether a result may have a status or an image. The other models refuse the request.
func (c *conversation) takesRichResults() bool {
	return c.claude || strings.Contains(c.family, "nova")
}

func (c *conversation) addResult(m *llm.Message) {
	content := m.Content
	images := wire.Images(content)
	if !c.takesRichResults() && c.model.Vision() {
		c.lifted = append(c.lifted, images...)
		content = llm.Content{llm.Text(content.Text())}
	}
	r := &result{ID: c.ids.Result(m), Content: c.readable(content)}
	// Claude allows only text in a result that is marked as an error.
	if m.IsError && c.takesRichResults() && len(images) == 0 {
		r.Status = "error"
	}
	c.addUser(block{Result: r})
	c.afterResult = true
}

func (c *conversation) addAssistant(b block) {
	c.turns.Add("assistant", `{"role":"assistant","content":[`, b)
	c.afterResult = false
}

func (c *conversation) addUser(blocks ...block) {
	for _, b := range blocks {
		c.turns.Add("user", `{"role":"user","content":[`, b)
	}
	c.userEnd = len(c.turns.Bytes)
}

func (c *conversation) readable(content llm.Content) []block {
	var blocks []block
	for _, b := range wire.Readable(c.model, content) {
		if b.Type == llm.BlockText {
			blocks = append(blocks, block{Text: b.Text})
			continue
		}
		picture := &image{Format: strings.Replace(strings.TrimPrefix(b.MimeType, "image/"), "jpg", "jpeg", 1)}
		picture.Source.Base64 = b.Data
		blocks = append(blocks, block{Image: picture})
	}
	return blocks
}

// replay returns false for thinking that the server would refuse.
func (c *conversation) replay(b llm.Block, own bool) (block, bool) {
	switch {
	case b.Type == llm.BlockText:
		return block{Text: b.Text}, true
	case b.Type == llm.BlockToolCall && c.hasTools:
		input := withoutEmptyKeys(wire.Arguments(b.Arguments))
		return block{Call: &call{ID: c.ids.Call(b.ID), Name: wire.CallName(b.Name), Input: input}}, true
	case b.Type == llm.BlockToolCall:
		return block{Text: fmt.Sprintf("(I called %s with %s.)", wire.CallName(b.Name), wire.Arguments(b.Arguments))}, true
	case !own || !c.ReplayReasoning:
		return block{}, false
	case b.Redacted:
		data, err := base64.StdEncoding.DecodeString(b.Signature)
		return block{Reasoning: &reasoning{Redacted: b.Signature}}, err == nil && len(data) > 0
	case c.claude:
		return block{Reasoning: &reasoning{Readable: &reasoningText{Text: b.Text, Signature: b.Signature}}}, b.Signature != ""
	}
	// The other models refuse a signature.
	return block{Reasoning: &reasoning{Readable: &reasoningText{Text: b.Text}}}, strings.TrimSpace(b.Text) != ""
}

// withoutEmptyKeys drops each member whose name is empty from a compact JSON value. A model may write one, and Converse then refuses
// every request that has it. The other members keep their order.
func withoutEmptyKeys(value json.RawMessage) json.RawMessage {
	if !bytes.Contains(value, []byte(`"":`)) {
		return value
	}
	var list []json.RawMessage
	if value[0] == '[' && jsonio.Unmarshal(value, &list) == nil {
		for i := range list {
			list[i] = withoutEmptyKeys(list[i])
		}
		return jsonio.MustMarshal(list)
	}
	var object jsonio.Object
	if value[0] != '{' || jsonio.Unmarshal(value, &object) != nil {
		return value
	}
	kept := jsonio.Object{}
	for _, member := range object {
		if member.Key != "" {
			kept.Set(member.Key, withoutEmptyKeys(member.Value))
		}
	}
	return jsonio.MustMarshal(kept)
}
