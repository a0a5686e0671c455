package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Selection narrows the tools by their names. The zero value takes all.
type Selection struct {
	// Excluded tools are as if hidden, and Undeclared ones are deferred at most.
	Excluded, Undeclared func(name string) bool
}

// view is the hub as one session sees it.
type view struct {
	*Hub
	Selection
	// declared holds the names in the tool list, which is fixed.
	declared map[string]bool
	// offered returns the whole tool list, with the tools that are not the hub's.
	offered func() []llm.ToolSpec
	// introduced holds the servers whose instructions a search has given.
	introduced sync.Map
}

// Hooks starts the servers, and waits for those with direct tools. The error
// names those that did not come; the hooks are good all the same.
func (h *Hub) Hooks(ctx context.Context, session *pith.Session, selection Selection) (pith.Hooks, error) {
	v := &view{Hub: h, Selection: selection, declared: map[string]bool{}, offered: session.Offered}
	var direct []*Server
	for _, s := range h.Servers() {
		s.Start()
		if s.may(Direct) {
			direct = append(direct, s)
		}
	}
	err := errors.Join(awaitAll(ctx, direct)...)
	hooks := pith.Hooks{Commands: func() []pith.Command { return h.commands(session) }}
	if len(v.visible()) == 0 {
		return hooks, err
	}
	hooks.RouteTool, hooks.Tools = v.route, v.declare(direct, session.Offered())
	if !v.excludes(searchName) {
		hooks.Tools = append(hooks.Tools, v.searchTool(), callTool())
	}
	for _, t := range hooks.Tools {
		v.declared[t.Name] = true
	}
	return hooks, err
}

func (s Selection) excludes(name string) bool { return s.Excluded != nil && s.Excluded(name) }

func (s Selection) declares(name string) bool {
	return !s.excludes(name) && (s.Undeclared == nil || !s.Undeclared(name))
}

// visible returns the servers of which the model may see anything.
func (v *view) visible() []*Server {
	return slices.DeleteFunc(slices.Clone(v.Servers()), func(s *Server) bool { return !s.may(Direct) && !s.may(Deferred) })
}

// declare returns the direct tools. A server that is not there keeps those that
// it had in the history, so that its absence does not cost the cache.
func (v *view) declare(direct []*Server, before []llm.ToolSpec) (tools []tool.Tool) {
	resources := false
	for _, s := range direct {
		if state, _ := s.State(); state != client.Connected && len(s.Tools()) == 0 {
			for _, spec := range before {
				resources = resources || spec.Name == readResource
				if s.mayOwn(spec.Name) && indexOf(tools, spec.Name) < 0 {
					tools = append(tools, declaration(spec))
				}
			}
			continue
		}
		resources = resources || s.Exposure == Direct && s.Offer().Resources
		for _, t := range s.Tools() {
			if t.Exposure != Direct {
				continue
			}
			if schema, err := portable(t.schema()); err == nil {
				tools = append(tools, declaration(llm.ToolSpec{
					Name:        t.Name,
					Description: t.description(),
					Parameters:  schema,
				}))
			} else {
				v.opts.Trouble(fmt.Errorf("%s is deferred: %w", t.Name, err))
			}
		}
	}
	if resources {
		tools = append(tools, v.resourceTools()...)
	}
	return slices.DeleteFunc(tools, func(t tool.Tool) bool { return !v.declares(t.Name) })
}

// declaration has no Run: each call is routed to the tool as the server has it by then.
func declaration(spec llm.ToolSpec) tool.Tool {
	return tool.Tool{Name: spec.Name, Description: spec.Description, Parameters: spec.Parameters}
}

func indexOf(tools []tool.Tool, name string) int {
	return slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// reaches reports whether the model may call a tool.
func (v *view) reaches(name string, exposure Exposure) bool {
	return exposure != Hidden && !v.excludes(name) && (v.declared[name] || v.declared[searchName])
}

// IsToolName reports whether a name or a pattern is one for the hub's tools.
func IsToolName(name string) bool {
	return strings.HasPrefix(name, namePrefix) || slices.Contains([]string{searchName, CallName, listResources, listTemplates, readResource}, name)
}
