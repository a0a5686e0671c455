package llm

import (
	"encoding/json"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// BlockType says which fields of a [Block] are in use.
type BlockType string

// The types of block.
const (
	BlockText     BlockType = "text"
	BlockThinking BlockType = "thinking"
	BlockImage    BlockType = "image"
	BlockToolCall BlockType = "toolCall"
)

// Block is one piece of a message.
type Block struct {
	Type BlockType

	// Text is the body of a text or thinking block.
	Text string
	// Signature is what the provider needs to replay the block. For thinking
	// over Chat Completions it is the name of the field that carried it.
	Signature string
	// Redacted marks thinking that exists only inside its Signature.
	Redacted bool
	// OpenTag and CloseTag are the exact bytes around thinking that arrived
	// inside the answer's text, so that it can be replayed as it came.
	OpenTag, CloseTag string

	// Data is an image in base64, and MimeType its media type.
	Data, MimeType string

	// ID, Name and Arguments make up a tool call. Arguments is a JSON object
	// with its keys in the order that the model wrote them.
	ID, Name  string
	Arguments json.RawMessage
	// Fault says why the model's arguments could not be read. Such a call has
	// empty Arguments and is never run.
	Fault string
	// Raw is a call of an unfinished reply in the model's own syntax, from
	// servers that can go on from the middle of one.
	Raw string
}

// Text returns a text block.
func Text(text string) Block { return Block{Type: BlockText, Text: text} }

// blockJSON is a block as Pi stores it.
type blockJSON struct {
	Type              BlockType       `json:"type"`
	Text              *string         `json:"text,omitzero"`
	TextSignature     string          `json:"textSignature,omitzero"`
	Thinking          *string         `json:"thinking,omitzero"`
	ThinkingSignature string          `json:"thinkingSignature,omitzero"`
	Redacted          bool            `json:"redacted,omitzero"`
	OpenTag           string          `json:"openTag,omitzero"`
	CloseTag          string          `json:"closeTag,omitzero"`
	Data              string          `json:"data,omitzero"`
	MimeType          string          `json:"mimeType,omitzero"`
	ID                string          `json:"id,omitzero"`
	Name              string          `json:"name,omitzero"`
	Arguments         json.RawMessage `json:"arguments,omitzero"`
	ThoughtSignature  string          `json:"thoughtSignature,omitzero"`
	Fault             string          `json:"fault,omitzero"`
	Raw               string          `json:"raw,omitzero"`
}

// MarshalJSON writes the block in Pi's format.
func (b Block) MarshalJSON() ([]byte, error) { return jsonio.Marshal(b.stored()) }

func (b *Block) stored() *blockJSON {
	j := &blockJSON{
		Type:      b.Type,
		Redacted:  b.Redacted,
		OpenTag:   b.OpenTag,
		CloseTag:  b.CloseTag,
		Data:      b.Data,
		MimeType:  b.MimeType,
		ID:        b.ID,
		Name:      b.Name,
		Arguments: b.Arguments,
		Fault:     b.Fault,
		Raw:       b.Raw,
	}
	switch b.Type {
	case BlockText:
		j.Text = &b.Text
		j.TextSignature = b.Signature
	case BlockThinking:
		j.Thinking = &b.Text
		j.ThinkingSignature = b.Signature
	case BlockToolCall:
		j.ThoughtSignature = b.Signature
		if len(j.Arguments) == 0 {
			j.Arguments = json.RawMessage("{}")
		}
	}
	return j
}

// UnmarshalJSON reads a block in Pi's format.
func (b *Block) UnmarshalJSON(data []byte) error {
	var j blockJSON
	if err := jsonio.Unmarshal(data, &j); err != nil {
		return err
	}
	*b = Block{
		Type:      j.Type,
		Signature: j.TextSignature + j.ThinkingSignature + j.ThoughtSignature,
		Redacted:  j.Redacted,
		OpenTag:   j.OpenTag,
		CloseTag:  j.CloseTag,
		Data:      j.Data,
		MimeType:  j.MimeType,
		ID:        j.ID,
		Name:      j.Name,
		Arguments: j.Arguments,
		Fault:     j.Fault,
		Raw:       j.Raw,
	}
	if j.Text != nil {
		b.Text = *j.Text
	} else if j.Thinking != nil {
		b.Text = *j.Thinking
	}
	return nil
}

// Content is the body of a message.
type Content []Block

// UnmarshalJSON reads a list of blocks, or a string as one text block.
func (c *Content) UnmarshalJSON(data []byte) error {
	*c = nil
	if len(data) == 0 || data[0] != '"' {
		return jsonio.Unmarshal(data, (*[]Block)(c))
	}
	var text string
	err := jsonio.Unmarshal(data, &text)
	if text != "" {
		*c = Content{Text(text)}
	}
	return err
}

// Text joins the text blocks with line breaks.
func (c Content) Text() string { return c.join(BlockText) }

// Thinking joins the thinking blocks with line breaks.
func (c Content) Thinking() string { return c.join(BlockThinking) }

// ToolCalls returns the tool calls in order.
func (c Content) ToolCalls() []Block {
	var calls []Block
	for _, b := range c {
		if b.Type == BlockToolCall {
			calls = append(calls, b)
		}
	}
	return calls
}

func (c Content) join(kind BlockType) string {
	var parts []string
	for _, b := range c {
		if b.Type == kind && b.Text != "" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}
