// Package hub gives a session the tools, resources and prompts of a set of MCP
// servers, without the tool list ever changing under the model.
package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/wildcard"
	"github.com/pith/pith/internal/mcp/client"
)

// Exposure is how a tool reaches the model.
type Exposure string

// The exposures.
const (
	Direct   Exposure = "direct"
	Deferred Exposure = "deferred"
	Hidden   Exposure = "hidden"
	// ForScripts is like Deferred, but needs no tool_search in a session that has scripts.
	ForScripts Exposure = "codemode"
)

// Rule gives an exposure to the tools that a pattern matches.
type Rule struct {
	Tool     string
	Exposure Exposure
}

// Entry describes a server.
type Entry struct {
	Name, Description string
	Exposure          Exposure
	// Rules override Exposure. A rule with a tool's exact name wins, and otherwise the first that matches.
	Rules  []Rule
	Config client.Config
	// Key must be comparable. A connection is kept for as long as its Name and Key stay the same.
	Key any
}

func (e *Entry) exposureOf(tool string) Exposure {
	at := slices.IndexFunc(e.Rules, func(r Rule) bool { return r.Tool == tool })
	if at < 0 {
		at = slices.IndexFunc(e.Rules, func(r Rule) bool { return wildcard.Match(r.Tool, tool) })
	}
	if at < 0 {
		return e.Exposure
	}
	return e.Rules[at].Exposure
}

// canExpose reports whether any tool can have this exposure.
func (e *Entry) canExpose(exposure Exposure) bool {
	return e.Exposure == exposure || slices.ContainsFunc(e.Rules, func(r Rule) bool { return r.Exposure == exposure })
}

// Options are the functions through which the hub reaches the user.
type Options struct {
	Ask func(context.Context, pith.Question) (string, error)
	// Open, if set, shows a web page.
	Open func(page string)
	// OnError is called when a server fails or disconnects, but not twice in a row for the same reason.
	OnError func(error)
	// SignInHint, if set, is the command that signs in when a server's name is added.
	SignInHint string
}

// Hub is a set of MCP servers, which can outlast a session. Its methods may be
// called concurrently, except for Configure and Close.
type Hub struct {
	opts      Options
	servers   atomic.Pointer[[]*Server]
	eliciting sync.Mutex
}

// Server is an entry with its connection.
type Server struct {
	Entry
	*client.Client
	hub *Hub
	// overdue is set once a wait for the server has timed out, so that later searches do not wait again.
	overdue     atomic.Bool
	cachedTools atomic.Pointer[toolCache]
}

// New returns a hub without servers.
func New(opts Options) *Hub {
	h := &Hub{opts: opts}
	h.servers.Store(new([]*Server))
	return h
}

// Configure replaces the servers. It closes those that are no longer listed, and starts none.
func (h *Hub) Configure(entries []Entry) {
	retired := slices.Clone(h.Servers())
	servers := make([]*Server, len(entries))
	for i, entry := range entries {
		s := &Server{Entry: entry, hub: h}
		at := slices.IndexFunc(retired, func(old *Server) bool { return old.Name == entry.Name && old.Key == entry.Key })
		if at >= 0 {
			s.Client = retired[at].Client
			retired = slices.Delete(retired, at, at+1)
		} else {
			s.Client = s.newClient()
		}
		servers[i] = s
	}
	slices.SortFunc(servers, func(a, b *Server) int { return strings.Compare(a.Name, b.Name) })
	h.servers.Store(&servers)
	forEachConcurrently(retired, func(_ int, s *Server) { s.Close() })
}

func (s *Server) newClient() *client.Client {
	config := s.Config
	lastError := ""
	config.Elicit = func(ctx context.Context, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
		return s.hub.elicit(ctx, s.Name, params)
	}
	config.Ended = func(err error) { // Connections end one at a time, so lastError needs no lock.
		if err.Error() != lastError {
			lastError = err.Error()
			s.hub.opts.OnError(s.Explain(err))
		}
	}
	return client.New(config)
}

// Explain adds the server's name to an error, and how to sign in if that is the remedy.
func (s *Server) Explain(err error) error {
	hint := s.hub.opts.SignInHint
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case hint != "" && errors.Is(err, client.ErrSignIn):
		return fmt.Errorf("MCP server %s: %w: %s %s", s.Name, err, hint, s.Name)
	}
	return fmt.Errorf("MCP server %s: %w", s.Name, err)
}

// Servers returns the servers, sorted by name.
func (h *Hub) Servers() []*Server { return *h.servers.Load() }

// Server returns the server of a name, or nil.
func (h *Hub) Server(name string) *Server {
	for _, s := range h.Servers() {
		if SameName(s.Name, name) {
			return s
		}
	}
	return nil
}

// Close ends every connection, and waits for that.
func (h *Hub) Close() { h.Configure(nil) }

// forEachConcurrently runs f for all servers side by side.
func forEachConcurrently(servers []*Server, f func(int, *Server)) {
	var all sync.WaitGroup
	for i, s := range servers {
		all.Go(func() { f(i, s) })
	}
	all.Wait()
}

// Await waits for the servers to connect, for at most [client.Patience].
func (h *Hub) Await(ctx context.Context) { awaitAll(ctx, h.Servers()) }

// awaitAll waits for the servers to connect, and returns the errors of those that have not.
func awaitAll(ctx context.Context, servers []*Server) []error {
	errs := make([]error, len(servers))
	forEachConcurrently(servers, func(i int, s *Server) {
		if s.overdue.Load() && !s.isConnected() {
			s.Start()
			errs[i] = s.Explain(errors.New("it has not answered yet"))
			return
		}
		err := s.Await(ctx)
		s.overdue.Store(errors.Is(err, client.ErrConnecting))
		errs[i] = s.Explain(err)
	})
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

func (s *Server) isConnected() bool {
	state, _ := s.State()
	return state == client.Connected
}
