package pith

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/tool"
)

// AskFor returns an [Options.Approve] that asks about calls to these tools.
//
// Each name must be that of a tool which the session has, or has had, since a misspelt
// one would let the real tool run. Otherwise every call is refused, and the run ends
// with an error that lists the tools.
func AskFor(names ...string) func(context.Context, tool.Call) error {
	return func(ctx context.Context, call tool.Call) error {
		if s, ok := ctx.Value(sessionKey{}).(*Session); ok {
			if err := s.checkToolNames(ctx, names, call.Name); err != nil {
				return err
			}
		}
		if slices.Contains(names, call.Name) {
			return ErrAsk
		}
		return nil
	}
}

// sessionKey finds the session in the context of its run. The signature of
// [Options.Approve] leaves [AskFor] no other way to the session's tools.
type sessionKey struct{}

// checkToolNames returns an error for the first name that no tool has. Called is the name of the tool that is being called.
func (s *Session) checkToolNames(ctx context.Context, names []string, called string) error {
	for _, name := range names {
		if name == called || s.knowsTool(ctx, name, called) {
			continue
		}
		tools := strings.Join(s.toolNames.sorted(), ", ")
		return fmt.Errorf("%w: AskFor names the tool %q, which this session lacks; its tools are %s", agent.ErrBrokenGuard, name, tools)
	}
	return nil
}

// knowsTool reports whether the session or one of its ancestors has a tool of this name, or may bring one.
func (s *Session) knowsTool(ctx context.Context, name, called string) bool {
	known := s.toolNames.sorted()
	if slices.Contains(known, name) {
		return true
	}
	differsOnlyInCase := func(other string) bool { return strings.EqualFold(other, name) }
	isMisspelt := differsOnlyInCase(called) || slices.ContainsFunc(known, differsOnlyInCase)
	for _, hooks := range s.hooks {
		if hooks.HasTool != nil && hooks.HasTool(ctx, name) {
			return true
		}
		mayBringAny := hooks.RouteTool != nil && hooks.HasTool == nil
		if mayBringAny && !isMisspelt {
			return true
		}
	}
	return s.parent != nil && s.parent.knowsTool(ctx, name, called)
}

// nameSet holds the names of tools. Its methods may be called concurrently.
type nameSet struct {
	mu    sync.Mutex
	names map[string]bool
}

func (n *nameSet) add(tools []tool.Tool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names == nil {
		n.names = map[string]bool{}
	}
	for _, t := range tools {
		n.names[t.Name] = true
	}
}

func (n *nameSet) sorted() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.names))
}
