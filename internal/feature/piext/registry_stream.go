package piext

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// modelRequest is an extension's request to one of pith's models.
type modelRequest struct {
	modelName
	// SetID and StreamID say whom to send the pieces of the reply.
	SetID    int `json:"set"`
	StreamID int `json:"stream"`

	System   string         `json:"systemPrompt"`
	Messages []*llm.Message `json:"messages"`
	Tools    []llm.ToolSpec `json:"tools"`

	Thinking  llm.ThinkingLevel          `json:"reasoning"`
	MaxTokens int                        `json:"maxTokens"`
	NoCalls   bool                       `json:"noCalls"`
	Sampling  map[string]json.RawMessage `json:"samplingParams"`
	// Headers are added to the provider's own. A nil value removes one.
	Headers map[string]*string `json:"headers"`
	// WatchesPayload and WatchesResponse say that the caller has onPayload and onResponse.
	WatchesPayload  bool `json:"watchesPayload"`
	WatchesResponse bool `json:"watchesResponse"`

	// child is set if the request comes from Pi's SDK, and not through the pipe.
	child *link.Caller
}

// piece is an [llm.Delta] as it crosses the pipe, in either direction.
type piece struct {
	Type  llm.DeltaType `json:"type"`
	Index int           `json:"index"`
	Text  string        `json:"text,omitzero"`
	Block *llm.Block    `json:"block,omitzero"`
}

// streamModel sends the pieces of a reply as they come, and answers with the whole. It reports a failure in the reply, as Pi does.
func (b *bridge) streamModel(ctx context.Context, r modelRequest) (*llm.Message, error) {
	started := time.Now()
	reply, err := b.askModel(ctx, r)
	if reply == nil {
		reply = &llm.Message{Role: llm.RoleAssistant, Provider: r.Provider, Model: r.ID}
	}
	reply.Timestamp = started.UnixMilli()
	reply.DurationMs = time.Since(started).Milliseconds()
	reply.StopReason = cmp.Or(reply.StopReason, llm.StopDone)
	if err == nil {
		return reply, nil
	}
	reply.StopReason = llm.StopError
	reply.ErrorMessage = b.host.Mask(err.Error())
	if ctx.Err() != nil {
		reply.StopReason = llm.StopAborted
		reply.ErrorMessage = "Request was aborted"
	}
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.Overflow {
		reply.ErrorMessage += " (context_length_exceeded)" // Pi's agents compact when they see this word.
	}
	return reply, nil
}

func (b *bridge) askModel(ctx context.Context, r modelRequest) (*llm.Message, error) {
	entry, err := b.usableEntry(ctx, r.modelName)
	if err != nil {
		return nil, err
	}
	agent := b.host.Agent()
	open, err := b.host.Models.Borrow(ctx, entry, b.host.Settings())
	if err != nil {
		return nil, err
	}
	model := open.Model
	model.SamplingParams = config.MergeMaps(model.SamplingParams, r.Sampling)
	if r.MaxTokens > 0 {
		model.MaxTokens = min(r.MaxTokens, cmp.Or(model.MaxTokens, r.MaxTokens))
	}
	// The system messages change the prompt and the tools that stand before them.
	first := &llm.Message{Role: llm.RoleSystem, Content: llm.Content{llm.Text(r.System)}, ToolsAdded: r.Tools}
	system, tools := history.SystemOf(slices.Concat([]*llm.Message{first}, r.Messages))
	if entry.IsVirtual() {
		r.Headers = nil // They were meant for the provider that lists the model, and the request may go to another.
	}
	caller := streamCaller{process: b.node.currentProcess(), request: r}
	if len(r.Headers) > 0 || r.WatchesPayload || r.WatchesResponse {
		ctx = wire.WithInterceptor(ctx, caller.intercept)
	}
	return agent.Session.Complete(ctx, pith.SideRequest{
		Label:    "extension",
		Model:    model,
		Provider: open.Provider,
		Thinking: r.Thinking,
		System:   system,
		Tools:    tools,
		NoCalls:  r.NoCalls,
		Messages: history.Transcribe(r.Messages, ""),
		OnDelta:  caller.send,
	})
}

// streamCaller is the code in Node that has made a request.
type streamCaller struct {
	process *process
	request modelRequest
}

// send does not wait for Node. The pieces arrive in order, and before the answer.
func (c streamCaller) send(d llm.Delta) {
	if d.Type == llm.Waiting {
		return
	}
	params := object{"stream": c.request.StreamID, "piece": piece{Type: d.Type, Index: d.Index, Text: d.Text, Block: d.Block}}
	if c.request.child != nil {
		c.request.child.Tell("modelPiece", params)
		return
	}
	c.process.send(message{SetID: c.request.SetID, Method: "modelPiece", Params: jsonio.MustMarshal(params)})
}

// ask calls the code that has made the request, and waits for it.
func (c streamCaller) ask(ctx context.Context, r request) error {
	if c.request.child != nil {
		return c.request.child.Ask(ctx, r.method, r.params, r.result)
	}
	return c.process.call(ctx, c.request.SetID, r)
}

// intercept gives an HTTP request the caller's headers and payload, and tells the caller of the response.
func (c streamCaller) intercept(r *http.Request, next wire.Do) (*http.Response, error) {
	for name, value := range c.request.Headers {
		r.Header.Del(name)
		if value != nil {
			r.Header.Set(name, *value)
		}
	}
	if c.request.WatchesPayload {
		if err := c.changePayload(r); err != nil {
			return nil, err
		}
	}
	resp, err := next(r)
	if err != nil || !c.request.WatchesResponse {
		return resp, err
	}
	params := object{"stream": c.request.StreamID, "status": resp.StatusCode, "headers": lowerCased(resp.Header)}
	if err := c.ask(r.Context(), request{method: "modelResponse", params: params}); err != nil {
		return nil, errors.Join(&llm.Error{Message: "onResponse has failed: " + err.Error()}, resp.Body.Close())
	}
	return resp, nil
}

func (c streamCaller) changePayload(r *http.Request) error {
	payload, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	var changed string
	params := object{"stream": c.request.StreamID, "payload": string(payload)}
	if err := c.ask(r.Context(), request{method: "modelPayload", params: params, result: &changed}); err != nil {
		return &llm.Error{Message: "onPayload has failed: " + err.Error()}
	}
	if changed != "" {
		payload = []byte(changed)
	}
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(payload)), nil }
	r.Body = io.NopCloser(bytes.NewReader(payload))
	r.ContentLength = int64(len(payload))
	return nil
}
