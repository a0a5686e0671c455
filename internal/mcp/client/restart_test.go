package client

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func connected(t *testing.T, server *MCP) *Client {
	c := New(Config{URL: server.URL})
	t.Cleanup(c.Close)
	NoError(t, c.Await(t.Context()))
	return c
}

// refuseLate lets another request bring the news of the restart first.
func refuseLate(w http.ResponseWriter, other <-chan struct{}) {
	<-other
	time.Sleep(100 * time.Millisecond)
	w.WriteHeader(http.StatusNotFound)
}

func TestACallSurvivesARestartThatAnotherCallNoticesFirst(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "a"})
	c := connected(t, server)
	var posts atomic.Int32
	second := make(chan struct{})
	server.Guard(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPost {
			return true
		}
		switch posts.Add(1) {
		case 1:
			refuseLate(w, second)
			return false
		case 2:
			close(second)
		}
		return true
	})
	server.Forget()
	var calls sync.WaitGroup
	errs := make([]error, 2)
	for i := range errs {
		calls.Go(func() { _, errs[i] = c.Call(t.Context(), "a", []byte("{}"), nil) })
	}
	calls.Wait()
	NoError(t, errors.Join(errs...))
	Equal(t, len(server.Requests("initialize")), 2)
}

func TestACallSurvivesARestartThatTheStreamNoticesFirst(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "a"})
	var gets atomic.Int32
	var armed atomic.Bool
	called, refused := make(chan struct{}), make(chan struct{})
	server.Guard(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case r.Method == http.MethodGet && gets.Add(1) == 1:
			w.Header().Set("Content-Type", "text/event-stream") // a stream that ends at once
		case r.Method == http.MethodGet && gets.Load() == 2:
			<-called
			w.WriteHeader(http.StatusNotFound)
			close(refused)
		case r.Method == http.MethodPost && armed.Swap(false):
			close(called)
			refuseLate(w, refused)
		default:
			return true
		}
		return false
	})
	c := connected(t, server)
	armed.Store(true)
	_, err := c.Call(t.Context(), "a", []byte("{}"), nil)
	NoError(t, err)
	Equal(t, len(server.Requests("initialize")), 2)
}

func TestACallThatRanIsNotRepeatedWhenItsSessionIsLost(t *testing.T) {
	t.Parallel()
	var runs atomic.Int32
	running := make(chan struct{}, 2)
	server := StartMCP(t, MCPTool{Name: "a"}, MCPTool{Name: "slow", Run: func(r *http.Request, _ string) string {
		runs.Add(1)
		running <- struct{}{}
		<-r.Context().Done()
		return ""
	}})
	c := connected(t, server)
	slow := make(chan error)
	go func() {
		_, err := c.Call(t.Context(), "slow", []byte("{}"), nil)
		slow <- err
	}()
	<-running
	server.Forget()
	_, err := c.Call(t.Context(), "a", []byte("{}"), nil)
	NoError(t, err)
	Equal(t, errors.Is(<-slow, errSessionLost), true)
	Equal(t, runs.Load(), 1)
}
