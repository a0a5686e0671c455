package piext

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/tool"
)

// toolDefinition is a tool as an extension has registered it.
type toolDefinition struct {
	registration `json:",inline"`
	Summary      string          `json:"summary"`
	Parameters   json.RawMessage `json:"parameters"`
	Inactive     bool            `json:"inactive"`
	Sequential   bool            `json:"sequential"`
	Prepares     bool            `json:"prepares"`
}

// baseLoadout is what a session has without the extensions.
type baseLoadout struct {
	pith.Loadout
	// Spare are tools that an extension may switch on.
	Spare []tool.Tool
	// Offers reports whether an extension's tool can be had at all, and whether the user has asked for it.
	Offers func(name string) (allowed, named bool)
}

// toolState has what goes into the session's loadout.
type toolState struct {
	sync.Mutex
	baseLoadout
	// chosen holds what setActiveTools has said of each tool that it knew.
	chosen map[string]bool
}

// knownTool is a tool that the session has, or that an extension may switch on.
type knownTool struct {
	tool.Tool
	// path is the file of the extension that brings the tool, or "" for one of pith's.
	path   string
	active bool
}

// knownTools returns pith's tools and the extensions', which replace those of the same name.
// The caller holds the lock of s.toolState.
func (s *Set) knownTools() []knownTool {
	var all []knownTool
	for _, t := range s.toolState.Tools {
		all = append(all, knownTool{Tool: t, active: true})
	}
	for _, t := range s.toolState.Spare {
		all = append(all, knownTool{Tool: t})
	}
	for _, d := range s.Registered().Tools {
		allowed, named := true, false
		if s.toolState.Offers != nil {
			allowed, named = s.toolState.Offers(d.Name)
		}
		if !allowed {
			continue
		}
		own := knownTool{Tool: s.tool(d), path: d.Path, active: !d.Inactive || named}
		if at := slices.IndexFunc(all, func(t knownTool) bool { return t.Name == d.Name }); at >= 0 {
			all[at] = own
		} else {
			all = append(all, own)
		}
	}
	for i, t := range all {
		if chosen, ok := s.toolState.chosen[t.Name]; ok {
			all[i].active = chosen
		}
	}
	return all
}

// updateLoadout sets the session's loadout: the base with the extensions' changes. If change is not nil, it changes the base
// first.
func (s *Set) updateLoadout(change func(*baseLoadout)) error {
	s.toolState.Lock()
	defer s.toolState.Unlock()
	if change != nil {
		change(&s.toolState.baseLoadout)
	}
	// There is no base while the session is being set up.
	if s.toolState.Offers == nil {
		return nil
	}
	loadout := s.toolState.Loadout
	loadout.Tools = nil
	for _, t := range s.knownTools() {
		if t.active {
			loadout.Tools = append(loadout.Tools, t.Tool)
		}
	}
	return s.session.Load().SetLoadout(loadout)
}

// Tools returns the extensions' tools that are active.
func (s *Set) Tools() (tools []tool.Tool) {
	if s == nil {
		return nil
	}
	s.toolState.Lock()
	defer s.toolState.Unlock()
	for _, t := range s.knownTools() {
		if t.active && t.path != "" {
			tools = append(tools, t.Tool)
		}
	}
	return tools
}

func (s *Set) listTools(context.Context, struct{}) (list []object, _ error) {
	s.toolState.Lock()
	defer s.toolState.Unlock()
	for _, t := range s.knownTools() {
		entry := object{"name": t.Name, "description": t.Description, "active": t.active}
		list = append(list, entry)
		if t.path != "" {
			entry["path"] = t.path
		}
		if t.Parameters != nil {
			entry["parameters"] = t.Parameters
		}
	}
	return list, nil
}

type activateParams struct {
	Names []string `json:"names"`
}

// activate is Pi's setActiveTools.
func (s *Set) activate(_ context.Context, p activateParams) (any, error) {
	return nil, s.updateLoadout(func(*baseLoadout) {
		chosen := map[string]bool{}
		for _, t := range s.knownTools() {
			chosen[t.Name] = slices.Contains(p.Names, t.Name)
		}
		s.toolState.chosen = chosen
	})
}

func (s *Set) tool(d toolDefinition) tool.Tool {
	t := tool.Tool{Name: d.Name, Summary: d.Summary, Description: d.Description, Parameters: d.Parameters}
	// As in Pi, extensions' tools run side by side unless they say otherwise. One that
	// replaces a built-in tool for files or commands keeps that tool's place in the order.
	if !d.Sequential && !slices.Contains([]string{"read", "edit", "write", "bash", "grep", "find", "ls"}, d.Name) {
		t.Group = "extensions"
	}
	if d.Prepares {
		t.Repair = func(given json.RawMessage) json.RawMessage { return s.prepareArguments(d.Name, given) }
	}
	t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) { return s.runTool(ctx, d.Name, call) }
	return t
}

// prepareArguments returns what a tool's prepareArguments makes of a call's arguments, or else those as they were given.
func (s *Set) prepareArguments(name string, given json.RawMessage) json.RawMessage {
	var prepared json.RawMessage
	err := s.call(s.lifetime, request{
		method:  "prepare",
		params:  object{"name": name, "args": given},
		result:  &prepared,
		timeout: s.Timeout,
	})
	if err != nil || prepared == nil {
		return given
	}
	return prepared
}

func (s *Set) runTool(ctx context.Context, name string, call tool.Call) (tool.Result, error) {
	var result struct {
		tool.Result `json:",inline"`
		Terminate   bool `json:"terminate"`
	}
	showProgress := func(update json.RawMessage) {
		var partial tool.Result
		if jsonio.Unmarshal(update, &partial) == nil && call.Progress != nil {
			call.Progress(partial)
		}
	}
	err := s.call(ctx, request{
		method:   "tool",
		params:   object{"name": name, "id": call.ID, "args": call.Arguments},
		result:   &result,
		onUpdate: showProgress,
	})
	if result.Terminate {
		s.run.terminating.Store(call.ID, true)
	}
	return result.Result, err
}
