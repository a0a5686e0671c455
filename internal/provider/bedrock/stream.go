package bedrock

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// payload has the fields of every type of event.
type payload struct {
	Index int `json:"contentBlockIndex"`
	Start struct {
		Call *call `json:"toolUse"`
	} `json:"start"`
	Delta      delta  `json:"delta"`
	StopReason string `json:"stopReason"`
	Usage      usage  `json:"usage"`
}

type delta struct {
	Text string `json:"text"`
	Call struct {
		Input string `json:"input"`
	} `json:"toolUse"`
	Reasoning *struct {
		Text      string `json:"text"`
		Signature string `json:"signature"`
		Redacted  string `json:"redactedContent"`
	} `json:"reasoningContent"`
}

type usage struct {
	Input      int `json:"inputTokens"`
	Output     int `json:"outputTokens"`
	CacheRead  int `json:"cacheReadInputTokens"`
	CacheWrite int `json:"cacheWriteInputTokens"`
	Written    []struct {
		Lifetime string `json:"ttl"`
		Tokens   int    `json:"inputTokens"`
	} `json:"cacheDetails"`
}

func (u usage) total() llm.Usage {
	total := llm.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}
	for _, written := range u.Written {
		if written.Lifetime == "1h" {
			total.CacheWrite1h += written.Tokens
		}
	}
	return total
}

// place tells the blocks of a reply apart. Some models send their thinking and their text under one index.
type place struct {
	index int
	kind  llm.BlockType
}

type reader struct {
	*wire.Reply
	open map[place]*wire.Block
}

func (c *conversation) Reader(reply *wire.Reply) func([]byte) error {
	return reader{reply, map[place]*wire.Block{}}.addEvent
}

// addEvent takes an event as [AsServerSent] writes it.
func (r reader) addEvent(data []byte) error {
	var event map[string]json.RawMessage
	if err := wire.Decode(data, &event); err != nil {
		return err
	}
	for name, body := range event {
		if strings.HasSuffix(name, "Exception") {
			return exception(name, body)
		}
		var p payload
		if err := wire.Decode(body, &p); err != nil {
			return err
		}
		switch name {
		case "contentBlockStart":
			if c := p.Start.Call; c != nil {
				r.open[place{p.Index, llm.BlockToolCall}] = r.Start(llm.Block{Type: llm.BlockToolCall, ID: c.ID, Name: c.Name})
			}
		case "contentBlockDelta":
			r.addDelta(p.Index, p.Delta)
		case "messageStop":
			r.stop(p.StopReason)
		case "metadata":
			r.Message.Usage = p.Usage.total()
		}
	}
	return nil
}

func (r reader) addDelta(index int, d delta) {
	if d.Text != "" {
		r.Grow(r.block(index, llm.BlockText), d.Text)
	}
	if b := r.open[place{index, llm.BlockToolCall}]; b != nil {
		r.Grow(b, d.Call.Input)
	}
	if d.Reasoning == nil {
		return
	}
	b := r.block(index, llm.BlockThinking)
	r.Grow(b, d.Reasoning.Text)
	switch {
	case d.Reasoning.Redacted != "" && b.Redacted:
		b.Signature = joinBase64(b.Signature, d.Reasoning.Redacted)
	case d.Reasoning.Redacted != "":
		b.Redacted = true
		b.Signature = d.Reasoning.Redacted
	case !b.Redacted:
		b.Signature += d.Reasoning.Signature
	}
}

// block returns a block of text or thinking. No event starts those.
func (r reader) block(index int, kind llm.BlockType) *wire.Block {
	at := place{index, kind}
	if r.open[at] == nil {
		r.open[at] = r.Start(llm.Block{Type: kind})
	}
	return r.open[at]
}

// joinBase64 returns the encoding of two pieces of data, each of which was encoded and padded by itself.
func joinBase64(first, second string) string {
	// What cannot be decoded gives data that the server refuses, and it is then left out.
	head, _ := base64.StdEncoding.DecodeString(first)
	tail, _ := base64.StdEncoding.DecodeString(second)
	return base64.StdEncoding.EncodeToString(append(head, tail...))
}

func (r reader) stop(reason string) {
	r.Message.RawStopReason = reason
	r.Complete = true
	switch reason {
	case "end_turn", "stop_sequence", "tool_use":
	case "max_tokens":
		r.AtLimit = true
	case "model_context_window_exceeded":
		r.AtLimit = true
		r.Failure = &llm.Error{Kind: llm.Overflow, Message: "the reply filled the context window"}
	case "guardrail_intervened", "content_filtered", "refusal":
		r.Refuse(reason)
	default: // Such as malformed_tool_use. The calls of such a reply must not run.
		r.Break(reason)
	}
}
