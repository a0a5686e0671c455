package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/callid"
	"github.com/pith/pith/internal/provider/written"
	"github.com/pith/pith/llm"
)

// Reply assembles an assistant message from a stream, and tells of its progress.
type Reply struct {
	Emit    func(llm.Delta)
	Message llm.Message
	Blocks  []*Block
	// Complete says that the server has declared the end, and AtLimit that the
	// reason was the output limit.
	Complete, AtLimit bool
	// Failure is set if the server's reason makes the reply no answer.
	Failure error
	// Resume is the token with which another request gets the rest of the reply. See [Resumer].
	Resume string
	// pieces counts the times that a block has grown.
	pieces int
	// writing is the block that the model has worked on last.
	writing *Block
}

// Block is a block of a reply that is still growing.
type Block struct {
	llm.Block
	// Body is the text, or a call's arguments.
	Body  strings.Builder
	index int
	// unreadable marks an attempt at a call that could not be mended.
	unreadable bool
}

var errEmpty = &llm.Error{
	Kind:    llm.Erratic,
	Message: "the server's reply was empty; some servers answer so when the prompt is too long",
}

// ErrOnlyThought is the failure of a reply that ended after its thinking.
var ErrOnlyThought = &llm.Error{Kind: llm.Erratic, Message: "the model thought, but gave no answer"}

func deltaTypes(kind llm.BlockType) (start, delta, end llm.DeltaType) {
	switch kind {
	case llm.BlockThinking:
		return llm.ThinkingStart, llm.ThinkingDelta, llm.ThinkingEnd
	case llm.BlockToolCall:
		return llm.ToolCallStart, llm.ToolCallDelta, llm.ToolCallEnd
	}
	return llm.TextStart, llm.TextDelta, llm.TextEnd
}

// Start adds a block. A call gets a new id if it has none, or one that is taken.
func (r *Reply) Start(start llm.Block) *Block {
	used := func(b *Block) bool { return b.ID == start.ID }
	if start.Type == llm.BlockToolCall && (start.ID == "" || slices.ContainsFunc(r.Blocks, used)) {
		start.ID = callid.New()
	}
	b := &Block{Block: start, index: len(r.Blocks)}
	r.Blocks = append(r.Blocks, b)
	if b.Type == llm.BlockToolCall {
		r.writing = b
	}
	kind, _, _ := deltaTypes(b.Type)
	r.Emit(llm.Delta{Type: kind, Index: b.index, Block: &start})
	return b
}

// Grow adds to a block's body.
func (r *Reply) Grow(b *Block, text string) {
	if text != "" {
		r.pieces++
		if strings.TrimSpace(text) != "" {
			r.writing = b
		}
		b.Body.WriteString(text)
		_, kind, _ := deltaTypes(b.Type)
		r.Emit(llm.Delta{Type: kind, Index: b.index, Text: text})
	}
}

// Refuse marks the reply as one that the provider declined to give.
func (r *Reply) Refuse(reason string) {
	r.Failure = &llm.Error{
		Kind:    llm.Refusal,
		Message: "the provider's content filter stopped the reply (" + reason + "); reword the request, or use another model",
	}
}

// Break marks the reply as ended for a reason that may not come again.
func (r *Reply) Break(reason string) {
	r.Failure = &llm.Error{Kind: llm.Erratic, Message: fmt.Sprintf("the server ended the reply with %q", reason)}
}

// answered reports whether the server has declared the end of a reply that holds something.
func (r *Reply) answered() bool { return r.Complete && len(r.Blocks) > 0 && r.Failure == nil }

// Partial returns what has arrived.
func (r *Reply) Partial() *llm.Message {
	m := r.Message
	m.Role = llm.RoleAssistant
	for _, b := range r.Blocks {
		if b.Type == llm.BlockToolCall {
			// Servers refuse a history with a call that has no name.
			b.Name = cmp.Or(b.Name, "unnamed")
			b.Arguments, b.Fault = r.argumentsOf(b)
		} else {
			b.Text = b.Body.String()
		}
		if b.Type == llm.BlockToolCall || b.Text != "" || b.CloseTag != "" || b.Signature != "" {
			m.Content = append(m.Content, b.Block)
		}
	}
	m.Usage.TotalTokens = m.Usage.Prompt() + m.Usage.Output
	return &m
}

// argumentsOf reads a call's arguments. Those of a call that the output limit has
// cut are not to be trusted even if they are valid, since some servers close them.
func (r *Reply) argumentsOf(call *Block) (arguments []byte, fault string) {
	if call.unreadable {
		return []byte("{}"), written.Unreadable
	}
	arguments, fault = ParseArguments(call.Body.String(), r.AtLimit)
	if r.AtLimit && (call == r.writing || fault == cutOff) {
		return []byte("{}"), cutAtLimit
	}
	return arguments, fault
}

// Finish returns a reply that ended in good order, unless it is of no use.
// Tokens estimates the prompt.
func (r *Reply) Finish(tokens, window int) (*llm.Message, error) {
	m := r.Partial()
	for _, b := range r.Blocks {
		_, _, kind := deltaTypes(b.Type)
		r.Emit(llm.Delta{Type: kind, Index: b.index, Block: &b.Block})
	}
	tokens = max(tokens, m.Usage.Prompt())
	empty := strings.TrimSpace(m.Content.Text()) == ""
	switch {
	case r.Failure != nil:
		return m, r.Failure
	case len(m.Content.ToolCalls()) > 0:
		m.StopReason = llm.StopToolUse
	case len(m.Content) == 0 && window > 0 && tokens > window*9/10:
		return m, &llm.Error{
			Kind:    llm.Overflow,
			Message: fmt.Sprintf("the model gave no answer to a prompt of about %d tokens, in a window of %d", tokens, window),
		}
	case r.AtLimit && (len(m.Content) > 0 || m.Usage.Output > 1):
		// Some servers show nothing of a thought or a call that the limit has cut.
		m.StopReason = llm.StopLength
	case empty && m.Content.Thinking() != "":
		return m, ErrOnlyThought
	case empty:
		return m, errEmpty
	default:
		m.StopReason = llm.StopDone
	}
	return m, nil
}

const cutOff = "The arguments were cut off before their end, so nothing was run. " +
	"Make the call again; if it is a long one, split the work into smaller calls."

// ParseArguments returns a call's arguments as an object. If they cannot be
// read it is empty, and fault says why; a missing end is never guessed.
func ParseArguments(text string, atLimit bool) (arguments []byte, fault string) {
	none := []byte("{}")
	text = strings.TrimSpace(text)
	if text == "" && atLimit {
		return none, cutOff
	}
	if text == "" || text == "null" {
		return none, ""
	}
	if jsonio.TooDeep(text) >= 0 {
		return none, fmt.Sprintf("The arguments are nested over the limit of %d levels, so nothing was run.", jsonio.MaxNesting)
	}
	value, err := jsonio.Repair([]byte(text))
	if err != nil {
		if literal, rest, ok := jsonio.CutLiteral(text, nil); ok && rest == "" {
			value, err = literal, nil
		}
	}
	var inner string
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return none, cutOff
	case err != nil:
		return none, "The arguments are not valid JSON, so nothing was run: " + strings.TrimPrefix(err.Error(), "jsontext: ")
	case value[0] == '"' && jsonio.Unmarshal(value, &inner) == nil && strings.HasPrefix(inner, "{"):
		// The arguments were encoded twice.
		return ParseArguments(inner, atLimit)
	case value[0] != '{':
		return none, "The arguments must be a JSON object, so nothing was run."
	}
	return value, ""
}
