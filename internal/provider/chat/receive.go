package chat

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// chunk is an event of the stream, or the whole of a reply that was not streamed.
type chunk struct {
	ID      looseString    `json:"id"`
	Object  string         `json:"object"`
	Error   jsontext.Value `json:"error"`
	Choices []struct {
		Delta        delta  `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
		// Moonshot puts the usage here.
		Usage *usage `json:"usage"`
	} `json:"choices"`
	Groq struct {
		Usage *usage `json:"usage"`
	} `json:"x_groq"`
	Usage    *usage       `json:"usage"`
	Timings  *llm.Timings `json:"timings"`
	Progress *struct {
		Total     int `json:"total"`
		Cached    int `json:"cache"`
		Processed int `json:"processed"`
	} `json:"prompt_progress"`
}

type delta struct {
	Content          looseString    `json:"content"`
	Refusal          string         `json:"refusal"`
	ReasoningContent string         `json:"reasoning_content"`
	Reasoning        string         `json:"reasoning"`
	ReasoningText    string         `json:"reasoning_text"`
	ToolCalls        []callDelta    `json:"tool_calls"`
	FunctionCall     *function      `json:"function_call"`
	Details          jsontext.Value `json:"reasoning_details"`
	Opaque           looseString    `json:"reasoning_opaque"`
}

// usage has floats, since some servers write 10 as 10.0.
type usage struct {
	Prompt     float64 `json:"prompt_tokens"`
	Completion float64 `json:"completion_tokens"`
	Total      float64 `json:"total_tokens"`
	// Moonshot reports the cached tokens here.
	Cached float64 `json:"cached_tokens"`
	// DeepSeek reports them here.
	CacheHits     float64 `json:"prompt_cache_hit_tokens"`
	PromptDetails struct {
		Cached  float64 `json:"cached_tokens"`
		Written float64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning float64 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	// Cost is what OpenRouter has billed, which is not the whole cost if the user has a key of their own.
	Cost   jsontext.Value `json:"cost"`
	OwnKey *bool          `json:"is_byok"`
}

func (u *usage) counts() llm.Usage {
	read := cmp.Or(u.PromptDetails.Cached, u.CacheHits, u.Cached)
	written := u.PromptDetails.Written
	counts := llm.Usage{
		Input:      int(max(u.Prompt-read-written, 0)),
		CacheRead:  int(read),
		CacheWrite: int(written),
		// xAI and Gemini count the thinking only in the total.
		Output:    int(max(u.Completion, u.Total-u.Prompt)),
		Reasoning: int(u.CompletionDetails.Reasoning),
	}
	if u.OwnKey != nil && !*u.OwnKey && u.Cost.Kind() == '0' {
		counts.Cost.Billed = jsonio.Unmarshal(u.Cost, &counts.Cost.Total) == nil
	}
	return counts
}

// looseString is a field that should be a string. Any other value stands as its
// JSON text, and null as nothing.
type looseString struct {
	text    string
	notText bool
}

func (l *looseString) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		l.text = token.String()
		return err
	}
	value, err := dec.ReadValue()
	if value.Kind() != 'n' {
		l.text = string(value)
		l.notText = true
	}
	return err
}

// addChunk adds a chunk to the reply.
func (r *reply) addChunk(data []byte) error {
	var c chunk
	if err := wire.Decode(data, &c); err != nil {
		return err
	}
	if c.Object == "error" || fault.IsSet(c.Error) {
		return fault.FromBody(0, data)
	}
	r.seed()
	r.Message.ResponseID = cmp.Or(r.Message.ResponseID, c.ID.text)
	r.Message.Timings = cmp.Or(c.Timings, r.Message.Timings)
	usage := cmp.Or(c.Usage, c.Groq.Usage)
	if len(c.Choices) > 0 {
		usage = cmp.Or(usage, c.Choices[0].Usage)
	}
	if usage != nil && usage.Prompt+usage.Completion > 0 {
		r.Message.Usage = usage.counts()
	}
	if p := c.Progress; p != nil {
		r.emit(llm.Delta{
			Type: llm.Waiting,
			Progress: llm.Progress{
				Total:     p.Total,
				Cached:    p.Cached,
				Processed: p.Processed,
			},
		})
		if r.prefill != nil {
			r.prefill.echoUnknown = false
		}
	}
	if len(c.Choices) > 0 {
		choice := &c.Choices[0]
		if choice.Message != nil && (len(r.Blocks) == 0 || r.prefill != nil) {
			choice.Delta = *choice.Message
		}
		if r.prefill != nil {
			if err := r.prefill.strip(&choice.Delta); err != nil {
				return err
			}
		}
		r.addDelta(&choice.Delta)
		if choice.FinishReason != "" {
			r.stop(choice.FinishReason)
		} else if r.isInventing() {
			return errInventing
		}
	}
	return nil
}

func (r *reply) addDelta(d *delta) {
	// Some servers send the same thinking under two names.
	for i, thought := range []string{d.ReasoningContent, d.Reasoning, d.ReasoningText} {
		if thought != "" {
			r.addReasoning(reasoningFields[i], thought)
			break
		}
	}
	r.attachments.add(d)
	if d.Refusal != "" {
		r.Refuse("refusal")
	}
	if d.Content.notText {
		r.addParts([]byte(d.Content.text))
	} else {
		r.addContent(d.Content.text + d.Refusal)
	}
	for _, call := range d.ToolCalls {
		r.addCall(call)
	}
	if d.FunctionCall != nil && len(d.ToolCalls) == 0 {
		r.addCall(callDelta{Function: *d.FunctionCall})
	}
}

// addParts reads content that came as a list of typed parts.
func (r *reply) addParts(data []byte) {
	var parts []struct {
		Text     string      `json:"text"`
		Thinking llm.Content `json:"thinking"`
	}
	if jsonio.Unmarshal(data, &parts) != nil {
		r.addContent(string(data))
		return
	}
	for _, part := range parts {
		r.addReasoning("", part.Thinking.Text())
		r.addContent(part.Text)
	}
}
