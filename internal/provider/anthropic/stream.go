package anthropic

import (
	"cmp"

	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

type event struct {
	Type    string `json:"type"`
	Message struct {
		ID    string `json:"id"`
		Usage usage  `json:"usage"`
	} `json:"message"`
	Index int   `json:"index"`
	Block block `json:"content_block"`
	Delta struct {
		Text        string      `json:"text"`
		Thinking    string      `json:"thinking"`
		Signature   string      `json:"signature"`
		PartialJSON string      `json:"partial_json"`
		StopReason  string      `json:"stop_reason"`
		StopDetails stopDetails `json:"stop_details"`
	} `json:"delta"`
	Usage usage `json:"usage"`
}

// stopDetails tell why a reply was refused.
type stopDetails struct {
	Category    string `json:"category"`
	Explanation string `json:"explanation"`
}

type usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Written    struct {
		Hour int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
	OutputDetails struct {
		Thinking int `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

// update takes the counts that u has. They are totals so far, not increments.
func (u usage) update(total *llm.Usage) {
	total.Input = cmp.Or(u.Input, total.Input)
	total.Output = cmp.Or(u.Output, total.Output)
	total.CacheRead = cmp.Or(u.CacheRead, total.CacheRead)
	total.CacheWrite = cmp.Or(u.CacheWrite, total.CacheWrite)
	total.CacheWrite1h = cmp.Or(u.Written.Hour, total.CacheWrite1h)
	total.Reasoning = cmp.Or(u.OutputDetails.Thinking, total.Reasoning)
}

type reader struct {
	*wire.Reply
	// open holds the blocks by the server's index, which also counts types that pith skips.
	open map[int]*wire.Block
}

func (c *conversation) Reader(reply *wire.Reply) func([]byte) error {
	return reader{reply, map[int]*wire.Block{}}.addEvent
}

func (r reader) addEvent(data []byte) error {
	var e event
	if err := wire.Decode(data, &e); err != nil {
		return err
	}
	switch e.Type {
	case "message":
		return r.addWhole(data)
	case "message_start":
		r.Message.ResponseID = e.Message.ID
		e.Message.Usage.update(&r.Message.Usage)
	case "content_block_start":
		r.open[e.Index] = r.start(e.Block)
	case "content_block_delta":
		if b := r.open[e.Index]; b != nil {
			b.Signature += e.Delta.Signature
			r.Grow(b, e.Delta.Text+e.Delta.Thinking+e.Delta.PartialJSON)
		}
	case "message_delta":
		e.Usage.update(&r.Message.Usage)
		r.stop(e.Delta.StopReason, e.Delta.StopDetails)
	case "message_stop":
		r.Complete = true
	}
	return nil
}

// addWhole reads the reply of a server that does not stream.
func (r reader) addWhole(data []byte) error {
	var whole struct {
		ID          string      `json:"id"`
		Content     []block     `json:"content"`
		StopReason  string      `json:"stop_reason"`
		StopDetails stopDetails `json:"stop_details"`
		Usage       usage       `json:"usage"`
	}
	if err := wire.Decode(data, &whole); err != nil {
		return err
	}
	r.Message.ResponseID = whole.ID
	whole.Usage.update(&r.Message.Usage)
	for _, b := range whole.Content {
		r.start(b)
	}
	r.stop(whole.StopReason, whole.StopDetails)
	return nil
}

func (r reader) start(start block) (b *wire.Block) {
	switch start.Type {
	case "text":
		b = r.Start(llm.Text(""))
		r.Grow(b, start.Text)
	case "thinking":
		b = r.Start(llm.Block{Type: llm.BlockThinking, Signature: *cmp.Or(start.Signature, new(""))})
		r.Grow(b, *cmp.Or(start.Thinking, new("")))
	case "redacted_thinking":
		b = r.Start(llm.Block{Type: llm.BlockThinking, Redacted: true, Signature: start.Data})
	case "tool_use":
		b = r.Start(llm.Block{Type: llm.BlockToolCall, ID: start.ID, Name: start.Name})
		// Some gateways send the whole input with the start of the block.
		if input := string(wire.Arguments(start.Input)); input != "{}" {
			r.Grow(b, input)
		}
	}
	return b
}

func (r reader) stop(reason string, details stopDetails) {
	if reason == "" {
		return
	}
	r.Message.RawStopReason = reason
	r.Complete = true
	switch reason {
	case "max_tokens", "pause_turn", "compaction": // What has arrived is sound, but it is not all.
		r.AtLimit = true
	case "model_context_window_exceeded":
		r.AtLimit = true
		r.Failure = &llm.Error{Kind: llm.Overflow, Message: "the reply filled the context window"}
	case "refusal", "sensitive":
		r.Refuse(cmp.Or(details.Explanation, details.Category, reason))
	case "schema_enforcement_failed", "server_timeout": // The calls of such a reply must not run.
		r.Break(reason)
	}
}
