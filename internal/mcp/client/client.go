// Package client keeps a connection to one MCP server. It connects in the
// background, and again at the next use after a failure or a restart.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/sandbox"
)

const (
	// Patience is how long a use waits for a server that is still connecting.
	Patience = 10 * time.Second
	// DefaultTimeout is how long a server may stay silent on a request.
	DefaultTimeout = time.Minute
	// refusalTime is how long a request may go on once its session is known to be lost.
	refusalTime = 2 * time.Second
	// maxMessage bounds one message from a server.
	maxMessage = 64 << 20
)

// Config describes a server, by its Command or its URL.
type Config struct {
	Command string
	Args    []string
	Dir     string
	// Env returns the command's whole environment; in a Sandbox, what is laid over that one's.
	Env func(context.Context) ([]string, error)
	// Sandbox, if set, runs the command in place of this machine.
	Sandbox sandbox.Sandbox

	URL string
	// SSE is the legacy transport. Without it, that is tried if the server refuses a POST.
	SSE bool
	// Headers is called for each request.
	Headers func(context.Context) (http.Header, error)
	// OAuth is nil for a server that is never signed in to.
	OAuth *OAuth
	HTTP  *http.Client
	// NoStream opens no stream for what the server sends unasked.
	NoStream bool

	// Stateless skips the handshake of the revisions before 2026-07-28.
	Stateless bool
	Timeout   time.Duration
	// Root is the folder that the server is told to work in.
	Root string
	// Elicit answers the server's questions; they are declined if it is nil.
	Elicit func(context.Context, *sdk.ElicitParams) (*sdk.ElicitResult, error)
	// Ended is told why an attempt to connect failed, or a connection was lost.
	Ended func(error)
}

// State is how a client stands with its server.
type State string

// The states.
const (
	Idle         State = "not started"
	Connecting   State = "connecting"
	Connected    State = "connected"
	NeedsSignIn  State = "needs sign-in"
	Failed       State = "failed"
	Disconnected State = "disconnected"
)

// Offer is what a server has. It does not change: a new one takes its place.
type Offer struct {
	Tools        []*sdk.Tool
	Prompts      []*sdk.Prompt
	Resources    bool
	Instructions string
}

// Client may be used concurrently.
type Client struct {
	config Config
	auth   *authorizer
	log    bounded.Tail
	// ctx ends with Close, which waits for links.
	ctx   context.Context
	stop  context.CancelFunc
	links sync.WaitGroup

	// offer outlasts a connection, so that a call can bring the server back.
	offer atomic.Pointer[Offer]
	// progress holds a channel for each request in flight, by its token.
	progress sync.Map
	tokens   atomic.Int64
	clock    clock
	pending  pending

	mu     sync.Mutex
	latest *link
}

// link is one attempt to connect, and the connection that comes of it.
type link struct {
	ctx context.Context
	// end ends the connection, for a reason.
	end context.CancelCauseFunc
	// ready closes once session is set, or never will be; closed once the server is let go.
	ready, closed chan struct{}
	session       *sdk.ClientSession
	// stale is told that the server's lists have changed.
	stale chan struct{}
	// sending is read-locked by each request in flight.
	sending sync.RWMutex
}

// retire ends a link whose session the server has lost. Requests in flight first
// get time for refusals of their own, since only those make it safe to repeat them.
func (l *link) retire() {
	defer time.AfterFunc(refusalTime, func() { l.end(errStale) }).Stop()
	l.sending.Lock()
	defer l.sending.Unlock()
	l.end(errStale)
}

func (l *link) changed() {
	select {
	case l.stale <- struct{}{}:
	default:
	}
}

// New returns a client that has not begun to connect.
func New(config Config) *Client {
	config.Timeout = cmp.Or(config.Timeout, DefaultTimeout)
	config.HTTP = cmp.Or(config.HTTP, http.DefaultClient)
	c := &Client{config: config, log: bounded.Tail{Max: logSize}}
	c.ctx, c.stop = context.WithCancel(context.Background())
	if config.OAuth != nil {
		c.auth = newAuthorizer(*config.OAuth, config.URL, config.HTTP, &c.clock)
	}
	c.offer.Store(new(Offer))
	return c
}

// Start begins to connect, unless that is done or under way.
func (c *Client) Start() { c.link() }

func (c *Client) link() *link {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous := c.latest
	if previous != nil && previous.ctx.Err() == nil {
		return previous
	}
	l := &link{ready: make(chan struct{}), closed: make(chan struct{}), stale: make(chan struct{}, 1)}
	l.ctx, l.end = context.WithCancelCause(c.ctx)
	c.latest = l
	if c.ctx.Err() != nil {
		close(l.ready)
		return l
	}
	c.links.Go(func() {
		defer close(l.closed)
		if previous != nil { // two of a program may not get along
			<-previous.closed
		}
		c.serve(l)
	})
	return l
}

// ErrConnecting is the error for a server that has used up [Patience].
var ErrConnecting = fmt.Errorf("it is still connecting after %v; try again later", Patience)

// Await connects if need be, and waits for that as long as [Patience] allows.
func (c *Client) Await(ctx context.Context) error {
	_, err := c.await(ctx)
	return err
}

func (c *Client) await(ctx context.Context) (*link, error) {
	l := c.link()
	ctx, stop := c.clock.limit(ctx, Patience, ErrConnecting, nil)
	defer stop()
	select {
	case <-l.ready:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if l.session == nil {
		return nil, context.Cause(l.ctx)
	}
	return l, nil
}

// Settle is [Client.Await] for as long as the server's own timeout allows.
func (c *Client) Settle(ctx context.Context) error {
	for {
		if err := c.Await(ctx); !errors.Is(err, ErrConnecting) {
			return err
		}
	}
}

var errRestarted = errors.New("the connection was started anew")

// Restart drops the connection, and begins another.
func (c *Client) Restart() {
	c.mu.Lock()
	if c.latest != nil {
		c.latest.end(errRestarted)
	}
	c.mu.Unlock()
	c.Start()
}

// State returns the state, with the reason for a bad one.
func (c *Client) State() (State, error) {
	c.mu.Lock()
	l := c.latest
	c.mu.Unlock()
	if l == nil {
		return Idle, nil
	}
	select {
	case <-l.ready:
	default:
		return Connecting, nil
	}
	switch err := context.Cause(l.ctx); {
	case err == nil:
		return Connected, nil
	case errors.Is(err, ErrSignIn):
		return NeedsSignIn, err
	case l.session == nil:
		return Failed, err
	default:
		return Disconnected, err
	}
}

// Offer returns what the server had when it last said.
func (c *Client) Offer() *Offer { return c.offer.Load() }

// Log returns the end of what the server wrote to standard error or its log.
func (c *Client) Log() string { return strings.TrimSpace(c.log.String()) }

// logSize is how much of the end of a log is kept.
const logSize = 4 << 10

func logLine(log *bounded.Tail, text string) { _, _ = io.WriteString(log, text+"\n") } // it takes all

// Close ends the server's session or its process, and waits for that.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.links.Wait()
}
