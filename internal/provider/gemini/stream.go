package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

type chunk struct {
	ID         string          `json:"responseId"`
	Error      json.RawMessage `json:"error"`
	Candidates []struct {
		Content struct {
			Parts []part `json:"parts"`
		} `json:"content"`
		FinishReason  string `json:"finishReason"`
		FinishMessage string `json:"finishMessage"`
		Continuation  string `json:"continuationToken"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage struct {
		Prompt   int `json:"promptTokenCount"`
		Cached   int `json:"cachedContentTokenCount"`
		Answer   int `json:"candidatesTokenCount"`
		Thoughts int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

// reader reads the answer to one request, which may be only a part of the reply.
type reader struct {
	*wire.Reply
	// earlier is the usage of the parts before this one.
	earlier llm.Usage
	// token is the latest continuation token. It can come before the finish reason.
	token string
}

func (c *conversation) Reader(reply *wire.Reply) func([]byte) error {
	return (&reader{Reply: reply, earlier: reply.Message.Usage}).addChunk
}

func (r *reader) addChunk(data []byte) error {
	var c chunk
	if err := wire.Decode(data, &c); err != nil {
		return err
	}
	if fault.IsSet(c.Error) {
		return fault.FromBody(0, data)
	}
	r.Message.ResponseID = cmp.Or(r.Message.ResponseID, c.ID)
	if u := c.Usage; u.Prompt > 0 {
		usage := r.earlier
		if usage.Prompt() == 0 { // The prompt counts once, since the usage also tells how full the window is.
			usage.Input = max(u.Prompt-u.Cached, 0)
			usage.CacheRead = u.Cached
		}
		usage.Output += u.Answer + u.Thoughts
		usage.Reasoning += u.Thoughts
		r.Message.Usage = usage
	}
	reason := c.Feedback.BlockReason
	if reason != "" && reason != "BLOCKED_REASON_UNSPECIFIED" && reason != "BLOCK_REASON_UNSPECIFIED" {
		r.Message.RawStopReason = reason
		r.Complete = true
		r.Refuse(reason)
	}
	if len(c.Candidates) > 0 {
		for _, p := range c.Candidates[0].Content.Parts {
			r.addPart(p)
		}
		r.token = cmp.Or(c.Candidates[0].Continuation, r.token)
		r.stop(c.Candidates[0].FinishReason, c.Candidates[0].FinishMessage)
	}
	return nil
}

// addPart joins a run of text or of thoughts into one block, up to a signature.
func (r *reader) addPart(p part) {
	if p.Call != nil {
		b := r.Start(llm.Block{Type: llm.BlockToolCall, ID: p.Call.ID, Name: p.Call.Name, Signature: p.Signature})
		r.Grow(b, string(wire.Arguments(p.Call.Arguments)))
		return
	}
	kind := llm.BlockText
	text := *cmp.Or(p.Text, new(""))
	if p.Thought {
		kind = llm.BlockThinking
	}
	if text == "" && p.Signature == "" {
		return
	}
	if !r.continuesBlock(kind, p.Signature) {
		r.Start(llm.Block{Type: kind})
	}
	b := r.Blocks[len(r.Blocks)-1]
	b.Signature = cmp.Or(p.Signature, b.Signature)
	r.Grow(b, text)
}

// continuesBlock reports whether a part belongs to the last block. A block holds only one signature.
func (r *reader) continuesBlock(kind llm.BlockType, signature string) bool {
	if len(r.Blocks) == 0 {
		return false
	}
	last := r.Blocks[len(r.Blocks)-1]
	return last.Type == kind && (last.Signature == "" || signature == "")
}

func (r *reader) stop(reason, explanation string) {
	explained := reason
	if explanation != "" {
		explained = fmt.Sprintf("%s: %.1000s", reason, explanation)
	}
	switch reason {
	case "", "FINISH_REASON_UNSPECIFIED":
		return
	case "STOP":
	case "MAX_TOKENS":
		r.AtLimit = true
	case "CONTINUATION":
		r.AtLimit = true // This stands if the rest cannot be asked for.
		r.Resume = r.token
	case "SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION",
		"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION":
		r.Refuse(explained)
	case "PUP_LIMITED_DISABLED":
		r.Failure = &llm.Error{
			Kind: llm.Refusal,
			Message: "Google has limited or disabled the account under its Prohibited Use Policy (" +
				explained + "); ask Google to review that, or use another provider",
		}
	case "MISSING_THOUGHT_SIGNATURE": // These words make the client ask again, with the earlier calls marked as unsigned.
		r.Failure = &llm.Error{
			Message: "the server misses a thought signature in the history (" + explained + "); compact the session, or use another model",
		}
	default:
		// The reason is one such as MALFORMED_FUNCTION_CALL.
		r.Break(explained)
	}
	r.Message.RawStopReason = reason
	r.Complete = true
}
