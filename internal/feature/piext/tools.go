package piext

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/codemode"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/tool"
)

// toolDefinition is a tool as an extension has registered it.
type toolDefinition struct {
	registration `json:",inline"`
	Summary      string            `json:"summary"`
	Parameters   json.RawMessage   `json:"parameters"`
	Inactive     bool              `json:"inactive"`
	Sequential   bool              `json:"sequential"`
	Exposure     feature.Exposure  `json:"exposure"`
	Namespace    feature.Namespace `json:"namespace"`
	OutputSchema json.RawMessage   `json:"outputSchema"`
	// Prepares and Explains say that the tool has prepareArguments and directCallError.
	Prepares bool `json:"prepares"`
	Explains bool `json:"explains"`
	// Reaches says that the model gets at other tools through this one.
	Reaches bool `json:"reaches"`
}

// hidden is the exposure of a tool that nobody can call.
const hidden feature.Exposure = "hidden"

// baseLoadout is what a session has without the extensions.
type baseLoadout struct {
	pith.Loadout
	// Spare are tools that an extension may switch on.
	Spare []tool.Tool
	// Offers reports whether an extension's tool can be had at all, and whether the user has asked for it.
	Offers func(name string) (allowed, named bool)
	// Callable is [feature.Agent.Callable].
	Callable func(offered []tool.Tool) []feature.ExposedTool
	// Sources say where the extensions come from.
	Sources []config.Source
}

// toolState has what goes into the session's loadout.
type toolState struct {
	sync.Mutex
	baseLoadout
	// chosen holds what setActiveTools has said of each tool that it knew.
	chosen map[string]bool

	// These two are read without the lock, since the session asks for them while it takes a loadout.

	// known is what the latest loadout was made from.
	known     atomic.Pointer[[]knownTool]
	presented atomic.Pointer[presentation]
}

// presentation is what the tools' prepareLoadout have changed.
type presentation struct {
	Descriptions map[string]string `json:"descriptions"`
	// Undeclared are the active tools that the model is not offered. Other tools can still call them.
	Undeclared []string `json:"undeclared"`
}

// knownTool is a tool that the session has, or that an extension may switch on.
type knownTool struct {
	feature.ExposedTool
	// path is the file of the extension that brings the tool, or "" for one of pith's.
	path   string
	active bool
	// reaches is as in [toolDefinition].
	reaches bool
	// isFallback says that the tool is meant for scripts, and is offered to the model if nothing else can reach it.
	isFallback bool
}

func ofPith(t tool.Tool, active bool) knownTool {
	known := knownTool{ExposedTool: feature.ExposedTool{Tool: t, Exposure: feature.Direct}, active: active}
	if t.Name == codemode.ToolName {
		known.Exposure = feature.ModelOnly
		known.reaches = true
	}
	return known
}

func (s *Set) ofExtension(d toolDefinition, named bool) knownTool {
	isForScripts := d.Exposure == feature.ForScripts || d.Exposure == feature.Deferred
	return knownTool{
		ExposedTool: feature.ExposedTool{Tool: s.tool(d), Exposure: d.Exposure, Namespace: d.Namespace, OutputSchema: d.OutputSchema},
		path:        d.Path,
		active:      named || !d.Inactive && !isForScripts,
		reaches:     d.Reaches,
		isFallback:  !d.Inactive && isForScripts,
	}
}

// knownTools returns pith's tools and the extensions', which replace those of the same name.
// The caller holds the lock of s.toolState.
func (s *Set) knownTools() []knownTool {
	state := &s.toolState
	var all []knownTool
	for _, t := range state.Tools {
		all = append(all, ofPith(t, true))
	}
	for _, t := range state.Spare {
		all = append(all, ofPith(t, false))
	}
	for _, d := range s.Registered().Tools {
		allowed, named := true, false
		if state.Offers != nil {
			allowed, named = state.Offers(d.Name)
		}
		if !allowed {
			continue
		}
		if at := slices.IndexFunc(all, func(t knownTool) bool { return t.Name == d.Name }); at >= 0 {
			all[at] = s.ofExtension(d, named)
		} else {
			all = append(all, s.ofExtension(d, named))
		}
	}
	for i := range all {
		t := &all[i]
		if chosen, ok := state.chosen[t.Name]; ok {
			t.active = chosen
			t.isFallback = false
		}
		t.active = t.active && t.Exposure != hidden
	}
	if !slices.ContainsFunc(all, func(t knownTool) bool { return t.reaches && t.active }) {
		for i, t := range all {
			all[i].active = t.active || t.isFallback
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
	known := s.knownTools()
	s.toolState.known.Store(&known)
	for _, t := range known {
		if t.active {
			loadout.Tools = append(loadout.Tools, t.Tool)
		}
	}
	return s.session.Load().SetLoadout(loadout)
}

func (s *Set) present(_ context.Context, p presentation) (any, error) {
	s.toolState.presented.Store(&p)
	return nil, s.updateLoadout(nil)
}

type activateParams struct {
	Names []string `json:"names"`
}

// activate is Pi's setActiveTools.
func (s *Set) activate(_ context.Context, p activateParams) (any, error) {
	return nil, s.updateLoadout(func(*baseLoadout) {
		chosen := map[string]bool{}
		for _, t := range s.knownTools() {
			// A hidden tool may be registered again with another exposure, which then decides.
			if t.Exposure != hidden {
				chosen[t.Name] = slices.Contains(p.Names, t.Name)
			}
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
		Terminate   bool            `json:"terminate"`
		Value       json.RawMessage `json:"structuredContent"`
	}
	caller := s.nested.lastID.Add(1)
	s.nested.callers.Store(caller, feature.CallerOf(ctx))
	defer s.nested.callers.Delete(caller)
	showProgress := func(update json.RawMessage) {
		var partial tool.Result
		if jsonio.Unmarshal(update, &partial) == nil && call.Progress != nil {
			call.Progress(partial)
		}
	}
	err := s.call(ctx, request{
		method:   "tool",
		params:   object{"name": name, "id": call.ID, "args": call.Arguments, "caller": caller, "fromChild": callctx.IsOutside(ctx)},
		result:   &result,
		onUpdate: showProgress,
	})
	if result.Value != nil {
		setValue(ctx, result.Value)
		s.nested.values.Store(call.ID, result.Value)
	}
	if result.Terminate {
		s.run.terminating.Store(call.ID, true)
	}
	return result.Result, err
}
