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
	// refusalTimeout is how long a request may go on once its session is known to be lost.
	refusalTimeout = 2 * time.Second
	// maxMessage bounds one message from a server.
	maxMessage = 64 << 20
)

// Config describes a server, by its Command or its URL.
type Config struct {
	Command string
	Args    []string
	Dir     string
	// Env returns the command's whole environment. In a Sandbox, it is added to the sandbox's.
	Env func(context.Context) ([]string, error)
	// Sandbox, if set, runs the command in place of this machine.
	Sandbox sandbox.Sandbox

	URL string
	// SSE selects the legacy transport. That is also tried if the server refuses a POST.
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
	// Ended is called with the reason when an attempt to connect fails, or a connection is lost.
	Ended func(error)
}

// State is the state of a client's connection.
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

// Offer is what a server provides. It is immutable: a change produces a new Offer.
type Offer struct {
	Tools        []*sdk.Tool
	Prompts      []*sdk.Prompt
	Resources    bool
	Instructions string
}

// Client is the client of one server. It may be used concurrently.
type Client struct {
	config Config
	auth   *authorizer
	log    bounded.Tail
	// ctx ends with Close, which then waits for all connections to finish.
	ctx         context.Context
	stop        context.CancelFunc
	connections sync.WaitGroup

	// offer outlasts a connection, so that a call can bring the server back.
	offer atomic.Pointer[Offer]
	// progress holds a channel for each request in flight, by its token.
	progress          sync.Map
	lastProgressToken atomic.Int64
	clock             clock
	pending           pending

	mu     sync.Mutex
	latest *connection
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
func (c *Client) Start() { c.ensureConnection() }

// ErrConnecting is the error for a server that has used up [Patience].
var ErrConnecting = fmt.Errorf("it is still connecting after %v; try again later", Patience)

// Await connects if need be, and waits for that as long as [Patience] allows.
func (c *Client) Await(ctx context.Context) error {
	_, err := c.await(ctx)
	return err
}

func (c *Client) await(ctx context.Context) (*connection, error) {
	conn := c.ensureConnection()
	ctx, stop := c.clock.limit(ctx, Patience, ErrConnecting, nil)
	defer stop()
	select {
	case <-conn.ready:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if conn.session == nil {
		return nil, context.Cause(conn.ctx)
	}
	return conn, nil
}

// Settle is like [Client.Await], but waits for as long as the server's own timeout allows.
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
	conn := c.latest
	c.mu.Unlock()
	if conn == nil {
		return Idle, nil
	}
	select {
	case <-conn.ready:
	default:
		return Connecting, nil
	}
	err := context.Cause(conn.ctx)
	switch {
	case err == nil:
		return Connected, nil
	case errors.Is(err, ErrSignIn):
		return NeedsSignIn, err
	case conn.session == nil:
		return Failed, err
	default:
		return Disconnected, err
	}
}

// Offer returns what the server provided when it was last listed.
func (c *Client) Offer() *Offer { return c.offer.Load() }

// Log returns the end of what the server wrote to standard error or its log.
func (c *Client) Log() string { return strings.TrimSpace(c.log.String()) }

// logSize is how much of the end of a log is kept.
const logSize = 4 << 10

func logLine(log *bounded.Tail, text string) {
	_, _ = io.WriteString(log, text+"\n") // Writing to a Tail cannot fail.
}

// Close ends the server's session or its process, and waits for that.
func (c *Client) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.connections.Wait()
}
