package piext

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/origin"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

// streamer is a provider whose requests an extension makes.
type streamer struct {
	bridge      *bridge
	credentials catalog.CredentialsFunc
}

// Stream implements [llm.Provider].
func (p *streamer) Stream(ctx context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if req.Prefill != nil {
		return nil, llm.ErrNoPrefill
	}
	options, err := p.optionsFor(ctx, req)
	if err != nil {
		return nil, err
	}
	set := p.bridge.streaming.Load()
	params := object{
		"model":    inPiShape(req.Model),
		"messages": slices.Concat([]*llm.Message{systemMessage(req)}, req.Messages),
		"options":  options,
		// Only the requests about the user's conversation fire events.
		"firesEvents": set != nil && origin.Of(ctx).Log == set.Log,
	}
	var reply *llm.Message
	var partial partialReply
	onUpdate := func(update json.RawMessage) {
		var d piece
		if jsonio.Unmarshal(update, &d) == nil {
			partial.add(d)
			emit(llm.Delta{Type: d.Type, Index: d.Index, Text: d.Text, Block: cmp.Or(d.Block, new(llm.Block))})
		}
	}
	if err := p.bridge.callProviders(ctx, request{method: "stream", params: params, result: &reply, onUpdate: onUpdate}); err != nil {
		return partial.message(), err
	}
	if reply == nil {
		return partial.message(), &llm.Error{Kind: llm.Erratic, Message: "the extension's provider has given no reply"}
	}
	if reply.Failed() {
		return reply, classifyFailure(cmp.Or(reply.ErrorMessage, "the extension's provider has failed"))
	}
	return reply, nil
}

func (p *streamer) optionsFor(ctx context.Context, req *llm.Request) (object, error) {
	key, header, err := p.credentials(ctx)
	if err != nil {
		return nil, err
	}
	options := object{"headers": lowerCased(header)}
	if key != "" {
		options["apiKey"] = key
	}
	if req.Thinking != llm.ThinkingOff {
		options["reasoning"] = req.Thinking
	}
	if req.ThinkingBudget > 0 {
		options["thinkingBudgets"] = object{string(req.Thinking): req.ThinkingBudget}
	}
	if req.NoCalls && len(req.Tools) > 0 {
		options["toolChoice"] = "none"
	}
	if log := origin.Of(ctx).Log; log != nil {
		options["sessionId"] = log.Header().ID
	}
	return options, nil
}

// classifyFailure tells from an extension's words whether a retry or a compaction can help. Most start with the HTTP status.
func classifyFailure(text string) *llm.Error {
	if strings.Contains(text, "fetch failed") { // Node says this when a server cannot be reached.
		return &llm.Error{Kind: llm.Transient, Message: text}
	}
	first, rest, _ := strings.Cut(text, " ")
	status, err := strconv.Atoi(strings.TrimSuffix(first, ":"))
	if err != nil || status < 400 || status > 599 {
		return fault.FromBody(0, []byte(text))
	}
	return fault.FromBody(status, []byte(rest))
}

// partialReply keeps the text and the thinking that have arrived, for a request that ends without its reply.
type partialReply struct {
	blocks []*partialBlock
}

type partialBlock struct {
	kind  llm.BlockType
	index int
	text  strings.Builder
}

func (r *partialReply) add(d piece) {
	kind := llm.BlockText
	if d.Type == llm.ThinkingDelta {
		kind = llm.BlockThinking
	} else if d.Type != llm.TextDelta {
		return
	}
	at := slices.IndexFunc(r.blocks, func(b *partialBlock) bool { return b.index == d.Index })
	if at < 0 {
		at = len(r.blocks)
		r.blocks = append(r.blocks, &partialBlock{kind: kind, index: d.Index})
	}
	r.blocks[at].text.WriteString(d.Text)
}

// message returns nil if nothing has arrived.
func (r *partialReply) message() *llm.Message {
	if len(r.blocks) == 0 {
		return nil
	}
	reply := new(llm.Message)
	for _, block := range r.blocks {
		reply.Content = append(reply.Content, llm.Block{Type: block.kind, Text: block.text.String()})
	}
	return reply
}
