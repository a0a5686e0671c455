package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Selection narrows the tools by their names. The zero value takes all.
type Selection struct {
	// Excluded reports whether a tool is to be treated as hidden.
	Excluded func(name string) bool
	// Undeclared reports whether a tool must stay out of the tool list. A search can still find it.
	Undeclared func(name string) bool
	// Scripts says that the model can call tools from scripts, and so needs no search to reach them.
	Scripts bool
}

// view is the hub as one session sees it.
type view struct {
	*Hub
	Selection
	// declared holds the names in the tool list, which is fixed.
	declared map[string]bool
	// offered returns the whole tool list, with the tools that are not the hub's.
	offered func() []llm.ToolSpec
	// resourceTools list and read the servers' resources.
	resourceTools []tool.Tool
	// introduced holds the servers whose instructions a search has given.
	introduced sync.Map
}

// Hooks starts the servers, and waits for those with direct tools. The error
// names the servers that failed to connect. The hooks can be used despite it.
func (h *Hub) Hooks(ctx context.Context, session *pith.Session, selection Selection) (pith.Hooks, error) {
	joined, err := h.Join(ctx, session, selection)
	return joined.Hooks, err
}

// Join is [Hub.Hooks] for a session whose tools call other tools.
func (h *Hub) Join(ctx context.Context, session *pith.Session, selection Selection) (Joined, error) {
	v := &view{Hub: h, Selection: selection, declared: map[string]bool{}, offered: session.Offered}
	var direct []*Server
	for _, s := range h.Servers() {
		s.Start()
		if s.canExpose(Direct) {
			direct = append(direct, s)
		}
	}
	err := errors.Join(awaitAll(ctx, direct)...)
	hooks := pith.Hooks{Commands: func() []pith.Command { return h.commands(session) }}
	if len(v.visible()) == 0 {
		return Joined{Hooks: hooks}, err
	}
	v.resourceTools = v.newResourceTools()
	hooks.RouteTool = v.route
	hooks.HasTool = v.hasTool
	hooks.Tools = v.declare(direct, session.Offered())
	if v.needsSearch() {
		hooks.Tools = append(hooks.Tools, v.searchTool(), callTool())
	}
	for _, t := range hooks.Tools {
		v.declared[t.Name] = true
	}
	return Joined{Hooks: hooks, view: v}, err
}

func (s Selection) excludes(name string) bool { return s.Excluded != nil && s.Excluded(name) }

func (s Selection) declares(name string) bool {
	return !s.excludes(name) && (s.Undeclared == nil || !s.Undeclared(name))
}

// visible returns the servers of which the model may see anything.
func (v *view) visible() []*Server {
	return slices.DeleteFunc(slices.Clone(v.Servers()), func(s *Server) bool {
		return !s.canExpose(Direct) && !s.canExpose(Deferred) && !s.canExpose(ForScripts)
	})
}

// declare returns the direct tools. A server that has not connected keeps the tools that
// it had earlier in the session, so that its absence does not invalidate the prompt cache.
func (v *view) declare(direct []*Server, earlier []llm.ToolSpec) (tools []tool.Tool) {
	hasResources := false
	for _, s := range direct {
		if s.isConnected() || len(s.Tools()) > 0 {
			tools = append(tools, v.directTools(s)...)
			if s.Exposure == Direct && s.Offer().Resources {
				hasResources = true
			}
			continue
		}
		for _, spec := range earlier {
			if spec.Name == readResource {
				hasResources = true
			}
			if s.mayOwn(spec.Name) && indexOf(tools, spec.Name) < 0 {
				tools = append(tools, declaration(spec))
			}
		}
	}
	if hasResources {
		tools = append(tools, v.resourceTools...)
	}
	return slices.DeleteFunc(tools, func(t tool.Tool) bool { return !v.declares(t.Name) })
}

// directTools declares a server's direct tools. It reports and leaves out those whose schema a provider would refuse.
func (v *view) directTools(s *Server) (tools []tool.Tool) {
	for _, t := range s.Tools() {
		if t.Exposure != Direct {
			continue
		}
		schema, err := portable(t.schema())
		if err != nil {
			v.opts.OnError(fmt.Errorf("%s is deferred: %w", t.Name, err))
			continue
		}
		tools = append(tools, declaration(llm.ToolSpec{Name: t.Name, Description: t.description(), Parameters: schema}))
	}
	return tools
}

// declaration returns a tool without a Run function. Each call is routed to the tool
// that the server has at that moment.
func declaration(spec llm.ToolSpec) tool.Tool {
	return tool.Tool{Name: spec.Name, Description: spec.Description, Parameters: spec.Parameters}
}

func indexOf(tools []tool.Tool, name string) int {
	return slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// canCall reports whether the model may call a tool.
func (v *view) canCall(name string, exposure Exposure) bool {
	return exposure != Hidden && !v.excludes(name) && (v.declared[name] || v.declared[searchName] || v.Scripts)
}

// IsToolName reports whether a name or a pattern is one for the hub's tools.
func IsToolName(name string) bool {
	return strings.HasPrefix(name, namePrefix) || slices.Contains([]string{searchName, CallName, listResources, listTemplates, readResource}, name)
}
