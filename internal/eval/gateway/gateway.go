// Package gateway carries an agent's requests out of its sandbox, to one model server. On the way it adds the user's key,
// counts turns and tokens in the same way for every agent, and notices when the server fails.
package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/eval/results"
)

const (
	maxRequestSize = 256 << 20
	// maxRefusals is how many turns in a row the server may refuse before the run is given up.
	maxRefusals = 5
)

// ErrTurnLimit is the cause with which a gateway stops a run that has used its turns.
var ErrTurnLimit = errors.New("the limit of turns is reached")

// Tally is what a gateway has seen of one run.
type Tally struct {
	Turns  int
	Tokens results.Tokens
	// Failure is set if the run ended while the server was failing. Such a run says nothing about the agent.
	Failure error
}

// Gateway serves one run.
type Gateway struct {
	upstream *Upstream
	maxTurns int
	stop     context.CancelCauseFunc
	server   *http.Server
	// busy counts the goroutine that accepts connections, and the requests that are under way.
	busy sync.WaitGroup

	mu       sync.Mutex
	tally    Tally
	refusals int
	// lost says that the server broke a connection, which no later answer makes up for.
	lost   bool
	closed bool
}

// Open listens on a Unix socket. It calls stop when the run must end: at a turn beyond maxTurns, or when the server is lost.
func Open(socket string, upstream *Upstream, maxTurns int, stop context.CancelCauseFunc) (*Gateway, error) {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("%w; if that path is too long for a socket, set TMPDIR to a shorter one", err)
	}
	g := &Gateway{upstream: upstream, maxTurns: maxTurns, stop: stop}
	g.server = &http.Server{Handler: g, ReadHeaderTimeout: time.Minute, ErrorLog: quiet()}
	g.busy.Go(func() { _ = g.server.Serve(listener) }) // It ends when it is closed.
	return g, nil
}

func quiet() *log.Logger { return log.New(io.Discard, "", 0) }

// Close ends all requests, and returns the tally.
func (g *Gateway) Close() Tally {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	_ = g.server.Close() // The connections are of no further use.
	g.busy.Wait()
	return g.Tally()
}

// Tally returns the counts so far.
func (g *Gateway) Tally() Tally {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.tally
}

func (g *Gateway) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.busy.Add(1)
	}
	return !g.closed
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !g.enter() {
		return
	}
	defer g.busy.Done()
	if r.Method != http.MethodGet && r.Method != http.MethodHead && r.Method != http.MethodPost {
		http.Error(w, "pith eval passes on only GET, HEAD and POST", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestSize))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.ContentLength = int64(len(body))
	r.TransferEncoding = nil

	proxy := &httputil.ReverseProxy{
		Rewrite:       func(*httputil.ProxyRequest) {}, // The upstream addresses the request.
		Transport:     g.upstream,
		FlushInterval: -1,
		ErrorLog:      quiet(),
	}
	if r.Method == http.MethodPost && asksForReply(r.URL.Path) && !onlyWarms(body) {
		if !g.beginTurn() {
			// The agent gets no answer, so that it does nothing more before it is stopped.
			<-r.Context().Done()
			return
		}
		g.watchTurn(r.Context(), proxy, len(body))
	}
	proxy.ServeHTTP(w, r)
}

// asksForReply reports whether a path is one at which some API has a model write.
func asksForReply(path string) bool {
	endings := []string{
		"/completions", "/completion", "/messages", "/responses", "/api/chat", "/api/generate", "generatecontent", "rawpredict",
		"/converse", "/converse-stream",
	}
	path = strings.ToLower(strings.TrimRight(path, "/"))
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) })
}

// onlyWarms reports whether a request allows one token at most, as one does that fills the server's cache.
func onlyWarms(body []byte) bool {
	var request struct {
		MaxTokens           *int `json:"max_tokens"`
		MaxCompletionTokens *int `json:"max_completion_tokens"`
		Predict             *int `json:"n_predict"`
	}
	if jsonio.Unmarshal(body, &request) != nil {
		return false
	}
	limits := []*int{request.MaxTokens, request.MaxCompletionTokens, request.Predict}
	return slices.ContainsFunc(limits, func(limit *int) bool { return limit != nil && (*limit == 0 || *limit == 1) })
}

func (g *Gateway) beginTurn() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.tally.Turns >= g.maxTurns {
		g.stop(ErrTurnLimit)
		return false
	}
	g.tally.Turns++
	return true
}

// watchTurn has the proxy report how a turn goes. Ctx ends when the agent hangs up, which is no fault of the server.
func (g *Gateway) watchTurn(ctx context.Context, proxy *httputil.ReverseProxy, requestSize int) {
	broke := func(err error) {
		if ctx.Err() == nil {
			g.lose(err)
		}
	}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, err error) {
		broke(err)
		w.WriteHeader(http.StatusBadGateway)
	}
	proxy.ModifyResponse = func(response *http.Response) error {
		g.noteStatus(response)
		if response.StatusCode == http.StatusOK {
			framed := response.Header.Get("Content-Type") == "application/vnd.amazon.eventstream"
			response.Body = &meter{body: response.Body, framed: framed, requestSize: requestSize, broke: broke, done: g.addTokens}
		}
		return nil
	}
}

func (g *Gateway) lose(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lost = true
	g.tally.Failure = fmt.Errorf("the connection to the model's server failed: %w", err)
	g.stop(g.tally.Failure)
}

func (g *Gateway) noteStatus(response *http.Response) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.lost {
		return
	}
	if !isServersFault(response.StatusCode) {
		g.tally.Failure = nil
		g.refusals = 0
		return
	}
	g.tally.Turns--
	g.tally.Failure = fmt.Errorf("the model's server answered %s", response.Status)
	g.refusals++
	if g.refusals == maxRefusals {
		g.stop(g.tally.Failure)
	}
}

// isServersFault is false of 400 and 500, with which servers answer a full window and a call that they cannot parse.
func isServersFault(status int) bool {
	faults := []int{
		http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusNotFound,
		http.StatusRequestTimeout, http.StatusTooManyRequests,
	}
	return status >= http.StatusBadGateway || slices.Contains(faults, status)
}

func (g *Gateway) addTokens(tokens results.Tokens) {
	g.mu.Lock()
	defer g.mu.Unlock()
	total := &g.tally.Tokens
	total.Input += tokens.Input
	total.Cached += tokens.Cached
	total.Output += tokens.Output
	total.Estimated = total.Estimated || tokens.Estimated
}
