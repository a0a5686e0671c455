package responses

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

type event struct {
	Type     string          `json:"type"`
	Object   string          `json:"object"`
	Index    *int            `json:"output_index"`
	ItemID   string          `json:"item_id"`
	Item     json.RawMessage `json:"item"`
	Delta    string          `json:"delta"`
	Response response        `json:"response"`
}

type response struct {
	ID         string            `json:"id"`
	Status     string            `json:"status"`
	Error      json.RawMessage   `json:"error"`
	Output     []json.RawMessage `json:"output"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		Input        int `json:"input_tokens"`
		Output       int `json:"output_tokens"`
		InputDetails struct {
			Cached    int `json:"cached_tokens"`
			Written   int `json:"cache_write_tokens"`
			Lifetimes struct {
				Long int `json:"ttl_12h_tokens"`
			} `json:"cache_write_tokens_details"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning int `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
	} `json:"usage"`
}

// outputItem is an item of the reply. Servers refer to it by index or by id: Copilot
// changes the id with each event, and llama-server sends no index.
type outputItem struct {
	*wire.Block
	index *int
	id    string
	// done says that the server has sent the finished item.
	done bool
}

type reader struct {
	*wire.Reply
	items         []*outputItem
	limit, window int
}

func (c *conversation) Reader(reply *wire.Reply) func([]byte) error {
	return (&reader{Reply: reply, limit: c.limit, window: c.model.ContextWindow}).addEvent
}

func (r *reader) addEvent(data []byte) error {
	var e event
	if err := wire.Decode(data, &e); err != nil {
		return err
	}
	// A server that does not stream sends the whole response as one object.
	if e.Type == "" && e.Object == "response" {
		e.Type = "response.completed"
		if err := wire.Decode(data, &e.Response); err != nil {
			return err
		}
	}
	r.Message.ResponseID = cmp.Or(r.Message.ResponseID, e.Response.ID)
	switch kind := strings.TrimPrefix(e.Type, "response."); kind {
	case "output_item.added", "output_item.done":
		return r.addItem(e.Index, e.Item, kind == "output_item.done")
	case "output_text.delta", "refusal.delta", "reasoning_text.delta", "reasoning_summary_text.delta", "function_call_arguments.delta":
		if b := r.find(e.Index, e.ItemID); b != nil {
			r.Grow(b.Block, e.Delta)
		}
	case "reasoning_summary_part.added":
		if b := r.find(e.Index, e.ItemID); b != nil && b.Body.Len() > 0 {
			r.Grow(b.Block, "\n\n")
		}
	case "completed", "incomplete", "failed", "done":
		return r.end(e.Response)
	}
	return nil
}

func (r *reader) find(index *int, id string) *outputItem {
	for _, s := range slices.Backward(r.items) {
		if index != nil && s.index != nil {
			if *index == *s.index {
				return s
			}
		} else if id == s.id {
			return s
		}
	}
	return nil
}

func (r *reader) addItem(index *int, data []byte, done bool) error {
	var it item
	if err := wire.Decode(data, &it); err != nil {
		return err
	}
	start := llm.Block{Type: llm.BlockText}
	whole := join(it.Content, "")
	// llama-server names a call's item only by the call's id.
	id := cmp.Or(it.ID, it.CallID)
	switch it.Type {
	case "message":
	case "reasoning":
		start.Type = llm.BlockThinking
		whole = cmp.Or(join(it.Summary, "\n\n"), whole)
	case "function_call":
		start = llm.Block{Type: llm.BlockToolCall, ID: strings.TrimSuffix(it.CallID+"|"+it.ID, "|"), Name: it.Name}
		whole = it.Arguments
	default:
		return nil
	}
	b := r.find(index, id)
	// Without an index, a server that repeats or omits ids names two items alike.
	finished := b != nil && b.done
	isAnother := finished && index == nil && (!done || whole != b.Body.String())
	if b == nil || isAnother {
		b = &outputItem{Block: r.Start(start), index: index}
		r.items = append(r.items, b)
	}
	b.id = id
	b.done = done
	if !done {
		return nil
	}
	if rest, ok := strings.CutPrefix(whole, b.Body.String()); ok {
		r.Grow(b.Block, rest)
	} else if whole != "" {
		// The finished item differs from the deltas, and replaces them.
		b.Body.Reset()
		b.Body.WriteString(whole)
	}
	if b.Type == llm.BlockThinking {
		b.Signature = string(data)
	} else if b.Type == llm.BlockText && b.Body.Len() > 0 {
		b.Signature = string(jsonio.MustMarshal(textSignature{1, it.ID, it.Phase}))
	}
	if i := slices.IndexFunc(it.Content, func(p part) bool { return p.Type == "refusal" }); i >= 0 {
		r.Refuse(cmp.Or(it.Content[i].Refusal, "refusal"))
	}
	return nil
}

func join(parts []part, separator string) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text + p.Refusal
	}
	return strings.Join(texts, separator)
}

func (r *reader) end(resp response) error {
	u := resp.Usage
	read := u.InputDetails.Cached
	written := u.InputDetails.Written
	r.Message.Usage = llm.Usage{
		Input:         max(u.Input-read-written, 0),
		CacheRead:     read,
		CacheWrite:    written,
		Output:        u.Output,
		Reasoning:     u.OutputDetails.Reasoning,
		CacheWrite12h: min(u.InputDetails.Lifetimes.Long, written),
	}
	if fault.IsSet(resp.Error) {
		return fault.FromBody(0, resp.Error)
	}
	// If no item has come in an event of its own, the response holds them all.
	if len(r.items) == 0 {
		for i, data := range resp.Output {
			if err := r.addItem(&i, data, true); err != nil {
				return err
			}
		}
	}
	// Azure can hold the encrypted reasoning back until now.
	for _, data := range resp.Output {
		var it item
		if jsonio.Unmarshal(data, &it) != nil || it.Encrypted == "" {
			continue
		}
		if b := r.find(nil, it.ID); b != nil && !selfContained(b.Signature) {
			b.Signature = string(data)
		}
	}
	reason := cmp.Or(resp.Incomplete.Reason, resp.Status)
	r.Message.RawStopReason = reason
	r.Complete = true
	switch reason {
	case "", "completed":
		// llama-server reports this status even at a limit.
		atOutputLimit := r.limit > 0 && u.Output >= r.limit
		atWindow := r.window > 0 && u.Input+u.Output >= r.window
		r.AtLimit = atOutputLimit || atWindow
	case "max_output_tokens", "max_messages", "reasoning_deadline_exceeded", "incomplete":
		r.AtLimit = true
	case "content_filter":
		r.Refuse(reason)
	default:
		r.Break(reason)
	}
	return nil
}
