package testkit

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
)

// A Relay passes requests on to a real server and records them. It listens on
// a port of its own, so that the port does not tell which server it is.
type Relay struct {
	URL string

	mu       sync.Mutex
	requests []*Request
}

// StartRelay relays to the server at target until the test ends.
func StartRelay(t testing.TB, target string) *Relay {
	t.Helper()
	address, err := url.Parse(target)
	NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.FlushInterval = -1
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Clients hang up on purpose.

	r := &Relay{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.record(request) == nil {
			proxy.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	r.URL = server.URL
	return r
}

func (r *Relay) record(request *http.Request) error {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return err
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	recorded := &Request{HTTP: request, Body: body}
	_ = json.Unmarshal(body, recorded) // Not every request is a chat.

	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, recorded)
	return nil
}

// Requests returns the requests so far for a path, such as /v1/chat/completions.
func (r *Relay) Requests(path string) []*Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.requests), func(request *Request) bool { return request.HTTP.URL.Path != path })
}
