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
	"strconv"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// aroundRequest lets the extensions change a request about the conversation, and its reply.
func (s *Set) aroundRequest(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
	// As in Pi, other requests fire no events. A handler that asks a model would otherwise call itself without end.
	if req.Purpose == llm.PurposeSide || req.Purpose == llm.PurposeChild {
		return send(ctx, req)
	}
	// A count of tokens has no payload that a handler could redact, so it is not sent. The caller estimates instead.
	if req.Purpose == llm.PurposeTokenize && s.Listens("context", "context_with_system", "before_provider_request") {
		return nil, errors.New("an extension may change the request")
	}
	if req.Purpose == llm.PurposeWarm && !s.mayWarm(ctx) {
		return new(llm.Message), nil
	}
	if err := s.changeContext(ctx, req); err != nil {
		return nil, err
	}
	sending := ctx
	if s.Listens("before_provider_headers", "before_provider_request", "after_provider_response", "provider_stream_event") {
		sending = wire.WithInterceptor(ctx, func(r *http.Request, next wire.Do) (*http.Response, error) {
			return s.intercept(req.Model, r, next)
		})
	}
	reply, err := send(sending, req)
	if err != nil || req.Purpose != llm.PurposeReply || !s.Listens("message_end") {
		return reply, err
	}
	reply.Role = llm.RoleAssistant
	reply.API = req.Model.API
	reply.Provider = req.Model.Provider
	reply.Model = req.Model.ID
	var outcome struct {
		Message *llm.Message `json:"message"`
	}
	s.startReply()
	// If the handlers fail, the reply stays as it is.
	_ = s.emit(ctx, "message_end", object{"message": reply}, &outcome)
	return cmp.Or(outcome.Message, reply), nil
}

// mayWarm fires cache_warming_decision. pith warms only servers that charge nothing, and only for a request that it expects.
func (s *Set) mayWarm(ctx context.Context) bool {
	var outcome struct {
		Action string `json:"action"`
	}
	err := s.emit(ctx, "cache_warming_decision", object{"warmCost": 0, "missCost": 0, "continuationProbability": 1, "action": "warm"}, &outcome)
	return err == nil && outcome.Action != "stop"
}

func systemMessage(req *llm.Request) *llm.Message {
	return &llm.Message{Role: llm.RoleSystem, Content: llm.Content{llm.Text(req.System)}, ToolsAdded: req.Tools}
}

func isSystem(m *llm.Message) bool { return m == nil || m.Role == llm.RoleSystem }

// changeContext leaves a request as it is, cache and all, unless a handler has changed the messages.
func (s *Set) changeContext(ctx context.Context, req *llm.Request) error {
	if !s.Listens("context", "context_with_system") {
		return nil
	}
	messages := slices.DeleteFunc(slices.Clone(s.Log.Messages()), isSystem)
	// A request without a memo is not for the end of the history.
	if req.Memo == nil {
		messages = req.Messages
	}
	// The question of a summary is pith's own. If a handler moved or dropped it, any answer would become the summary.
	// The same goes for a side question, unless it is in a result, which must stay with its call.
	var question []*llm.Message
	isSideQuestion := req.Purpose == llm.PurposeQuestion && messages[len(messages)-1].Role == llm.RoleUser
	if req.Purpose == llm.PurposeSummary || isSideQuestion {
		last := len(messages) - 1
		question = messages[last:]
		messages = messages[:last]
	}
	for _, name := range []string{"context", "context_with_system"} {
		var outcome struct {
			Messages []*llm.Message `json:"messages"`
		}
		if name == "context_with_system" {
			messages = slices.Concat([]*llm.Message{systemMessage(req)}, messages)
		}
		if err := s.emit(ctx, name, object{"messages": messages}, &outcome); err != nil {
			return err
		}
		if outcome.Messages == nil {
			continue
		}
		messages = outcome.Messages
		req.Messages = slices.Concat(history.Transcribe(outcome.Messages, s.IncomingPrefix), question)
		req.Memo = nil
		if name == "context_with_system" {
			req.System, req.Tools = history.SystemOf(messages)
		}
	}
	return nil
}

func lowerCased(header http.Header) map[string]*string {
	flat := map[string]*string{}
	for name, values := range header {
		flat[strings.ToLower(name)] = new(strings.Join(values, ", "))
	}
	return flat
}

// intercept fires the events around one HTTP request to a provider.
func (s *Set) intercept(model llm.Model, r *http.Request, next wire.Do) (*http.Response, error) {
	ctx := r.Context()
	var outcome struct {
		Headers map[string]*string `json:"headers"`
	}
	if err := s.emit(ctx, "before_provider_headers", object{"headers": lowerCased(r.Header)}, &outcome); err != nil {
		return nil, err
	}
	if outcome.Headers != nil {
		clear(r.Header)
	}
	for name, value := range outcome.Headers {
		if value != nil {
			r.Header.Set(name, *value)
		}
	}
	if s.Listens("before_provider_request") {
		if err := s.changePayload(r); err != nil {
			return nil, err
		}
	}
	resp, err := next(r)
	if err != nil {
		s.announceRefusal(err)
		return nil, err
	}
	s.Tell("after_provider_response", object{"status": resp.StatusCode, "headers": lowerCased(resp.Header)})
	if s.Listens("provider_stream_event") {
		resp.Body = &streamObserver{
			ReadCloser: resp.Body,
			tell: func(data json.RawMessage) {
				s.Tell("provider_stream_event", object{
					"provider": model.Provider,
					"api":      model.API,
					"model":    model.ID,
					"data":     data,
				})
			},
		}
	}
	return resp, nil
}

// announceRefusal fires after_provider_response for a response with an error status, of whose headers only one is kept.
func (s *Set) announceRefusal(err error) {
	refusal, ok := errors.AsType[*llm.Error](err)
	if !ok || refusal.Status == 0 {
		return
	}
	headers := object{}
	if refusal.RetryAfter > 0 {
		headers["retry-after"] = strconv.Itoa(int(refusal.RetryAfter.Seconds()))
	}
	s.Tell("after_provider_response", object{"status": refusal.Status, "headers": headers})
}

// streamObserver passes on a stream of server-sent events, and reports the data of each.
type streamObserver struct {
	io.ReadCloser
	tell func(json.RawMessage)
	line []byte
}

func (t *streamObserver) Read(into []byte) (int, error) {
	n, err := t.ReadCloser.Read(into)
	for part := range bytes.Lines(into[:n]) {
		t.line = append(t.line, part...)
		if part[len(part)-1] == '\n' {
			if data, ok := bytes.CutPrefix(t.line, []byte("data:")); ok && jsonio.Valid(data) {
				t.tell(data)
			}
			t.line = t.line[:0]
		}
	}
	return n, err
}

// changePayload gives a request the body that the handlers of before_provider_request leave.
func (s *Set) changePayload(r *http.Request) error {
	var payload json.RawMessage
	payload, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	if err := s.emit(r.Context(), "before_provider_request", object{"payload": payload}, &payload); err != nil {
		return err
	}
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(payload)), nil }
	r.Body = io.NopCloser(bytes.NewReader(payload))
	r.ContentLength = int64(len(payload))
	return nil
}
