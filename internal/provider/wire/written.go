package wire

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/provider/written"
	"github.com/pith/pith/llm"
)

// AdoptWrittenCalls turns the calls that are written in a finished reply's text into real ones, and drops
// what the model wrote after them. With fromThinking, a reply without text may also end its thinking with calls.
func (r *Reply) AdoptWrittenCalls(req *llm.Request, fromThinking bool) {
	if r.AtLimit || slices.ContainsFunc(r.Blocks, func(b *Block) bool { return b.Type == llm.BlockToolCall }) {
		return
	}
	source := r.lastFilled(llm.BlockText)
	if source == nil && fromThinking {
		source = r.lastFilled(llm.BlockThinking)
	}
	if source == nil {
		return
	}
	found, ok := written.Find(source.Body.String(), req.Tools)
	isDraft := source.Type == llm.BlockThinking && found.After != ""
	// A summary may well tell of calls.
	isReport := req.NoCalls && strings.TrimSpace(found.Before+found.After) != ""
	if !ok || isDraft || isReport {
		return
	}
	source.Body.Reset()
	source.Body.WriteString(strings.TrimRight(found.Before, " \t\r\n"))
	for _, call := range found.Calls {
		block := r.Start(llm.Block{Type: llm.BlockToolCall, Name: written.Tools(req.Tools).Resolve(call.Name)})
		block.unreadable = call.Arguments == nil
		r.Grow(block, string(call.Arguments))
	}
}

// lastFilled returns the last block of a type that is not blank, or nil.
func (r *Reply) lastFilled(kind llm.BlockType) *Block {
	for _, b := range slices.Backward(r.Blocks) {
		if b.Type == kind && strings.TrimSpace(b.Body.String()) != "" {
			return b
		}
	}
	return nil
}
