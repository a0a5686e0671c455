package testkit

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Script is a Chat Completions server with replies given in advance. It fails
// the test on a request that a strict chat template would refuse.
type Script struct {
	// URL has no "/v1".
	URL    string
	server *httptest.Server
	t      testing.TB

	mu       sync.Mutex
	replies  []Reply
	always   Reply
	routes   map[string]http.HandlerFunc
	requests []*Request
}

// Reply answers one chat request.
type Reply func(w http.ResponseWriter, r *Request)

// StartScript serves these replies, one for each request, until the test ends.
func StartScript(t testing.TB, replies ...Reply) *Script {
	return StartScriptAt(t, "127.0.0.1:0", replies...)
}

// StartScriptAt is [StartScript] on a given address.
func StartScriptAt(t testing.TB, address string, replies ...Reply) *Script {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	s := &Script{t: t, replies: replies, routes: map[string]http.HandlerFunc{}}
	s.server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	s.server.Start()
	s.URL = s.server.URL
	t.Cleanup(s.Close)
	return s
}

// Close cuts every connection and stops the server.
func (s *Script) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// StopListening refuses new connections, and leaves the open ones as they are.
func (s *Script) StopListening() { _ = s.server.Listener.Close() }

// Then adds replies.
func (s *Script) Then(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, replies...)
}

// Always sets the reply for when the others are used up.
func (s *Script) Always(reply Reply) *Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.always = reply
	return s
}

// Route answers a path other than the chat's with a fixed body.
func (s *Script) Route(path, body string) *Script {
	return s.Handle(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
}

// Handle answers a path other than the chat's.
func (s *Script) Handle(path string, handler http.HandlerFunc) *Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.routes[path] = handler
	return s
}

// Requests returns the chat requests so far.
func (s *Script) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest chat request.
func (s *Script) Last() *Request {
	s.t.Helper()
	requests := s.Requests()
	if len(requests) == 0 {
		s.t.Fatal("the model got no request")
	}
	return requests[len(requests)-1]
}

func (s *Script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/chat/completions" {
		s.mu.Lock()
		handler := s.routes[r.URL.Path]
		s.mu.Unlock()
		if handler == nil {
			handler = http.NotFound
		}
		handler(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client has given up.
	}
	request := &Request{HTTP: r, Body: body}
	if err := json.Unmarshal(body, request); err != nil {
		s.t.Errorf("the request is not valid JSON: %v\n%.2000s", err, body)
	}
	s.next(request)(w, request)
}

func (s *Script) next(request *Request) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if err := request.check(); err != nil && request.HTTP.Header.Get("User-Agent") == "pith" {
		s.t.Errorf("a template would refuse this request: %v\n%.4000s", err, request.Body)
	}
	if len(s.replies) > 0 {
		reply := s.replies[0]
		s.replies = s.replies[1:]
		return reply
	}
	if s.always == nil {
		s.t.Errorf("request %d is one too many:\n%.2000s", len(s.requests), request.Body)
		return Fail(http.StatusBadRequest, "the script has ended")
	}
	return s.always
}

// JSON encodes a value that is known to encode.
func JSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// Raw sends a body as it is.
func Raw(body string) Reply {
	return func(w http.ResponseWriter, _ *Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, body)
		_ = http.NewResponseController(w).Flush()
	}
}

// Deltas returns an event for each of these delta objects.
func Deltas(deltas ...string) string {
	var b strings.Builder
	for _, delta := range deltas {
		fmt.Fprintf(&b, "data: {\"id\":\"chat-1\",\"choices\":[{\"index\":0,\"delta\":%s}]}\n\n", delta)
	}
	return b.String()
}

// Finish returns the events that end a stream: the reason, a usage of 120
// prompt tokens (40 of them cached) and 12 others, and [DONE].
func Finish(reason string) string {
	return `data: {"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + "\"}]}\n\n" +
		`data: {"choices":[],"usage":{"prompt_tokens":120,"completion_tokens":12,"prompt_tokens_details":{"cached_tokens":40}}}` +
		"\n\ndata: [DONE]\n\n"
}

// Text returns a delta of the answer.
func Text(text string) string { return `{"content":` + JSON(text) + `}` }

// Thought returns a delta of thinking.
func Thought(text string) string { return `{"reasoning_content":` + JSON(text) + `}` }

// Call returns a delta with a whole tool call, whose id is "call_" and its index.
func Call(index int, name, arguments string) string {
	return fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"call_%[1]d","type":"function","function":{"name":%s,"arguments":%s}}]}`,
		index, JSON(name), JSON(arguments))
}

// Stream sends these deltas as a complete reply.
func Stream(deltas ...string) Reply { return Raw(Deltas(deltas...) + Finish("stop")) }

// Say answers with a text.
func Say(text string) Reply { return Stream(Text(text)) }

// Use answers with one tool call.
func Use(name, arguments string) Reply {
	return Raw(Deltas(Call(0, name, arguments)) + Finish("tool_calls"))
}

// Fail answers with an error in OpenAI's shape.
func Fail(status int, message string) Reply {
	return func(w http.ResponseWriter, _ *Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"error":{"code":%d,"message":%s}}`, status, JSON(message))
	}
}

// Hang sends these deltas, and then nothing until the client hangs up.
func Hang(deltas ...string) Reply {
	return func(w http.ResponseWriter, r *Request) {
		if len(deltas) > 0 {
			Raw(Deltas(deltas...))(w, r)
		}
		<-r.HTTP.Context().Done()
	}
}

// Gate returns a reply that is held back until open is called, and a channel
// that closes when its request has arrived.
func Gate(reply Reply) (gated Reply, arrived <-chan struct{}, open func()) {
	asked := make(chan struct{})
	opened := make(chan struct{})
	return func(w http.ResponseWriter, r *Request) {
		close(asked)
		select {
		case <-opened:
			reply(w, r)
		case <-r.HTTP.Context().Done():
		}
	}, asked, sync.OnceFunc(func() { close(opened) })
}
