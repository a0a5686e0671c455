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

// definition is a tool of an extension.
type definition struct {
	Named      `json:",inline"`
	Summary    string          `json:"summary"`
	Parameters json.RawMessage `json:"parameters"`
	Inactive   bool            `json:"inactive"`
	Sequential bool            `json:"sequential"`
	Prepares   bool            `json:"prepares"`
}

// Stock is what a session has without the extensions.
type Stock struct {
	pith.Loadout
	// Spare are tools that an extension may switch on.
	Spare []tool.Tool
	// Offers reports whether an extension's tool can be had at all, and whether the user has asked for it.
	Offers func(name string) (allowed, named bool)
}

// shelf has what goes into the session's loadout.
type shelf struct {
	sync.Mutex
	Stock
	// chosen holds what setActiveTools has said of each tool that it knew.
	chosen map[string]bool
}

type shelved struct {
	tool.Tool
	// path is that of its extension, or "".
	path   string
	active bool
}

// shelved returns all tools. The caller holds the shelf.
func (s *Set) shelved() (all []shelved) {
	for i, t := range slices.Concat(s.shelf.Tools, s.shelf.Spare) {
		all = append(all, shelved{Tool: t, active: i < len(s.shelf.Tools)})
	}
	for _, d := range s.Registered().Tools {
		allowed, named := true, false
		if s.shelf.Offers != nil {
			allowed, named = s.shelf.Offers(d.Name)
		}
		own := shelved{s.tool(d), d.Path, !d.Inactive || named}
		if at := slices.IndexFunc(all, func(t shelved) bool { return t.Name == d.Name }); allowed && at >= 0 {
			all[at] = own
		} else if allowed {
			all = append(all, own)
		}
	}
	for i, t := range all {
		if chosen, ok := s.shelf.chosen[t.Name]; ok {
			all[i].active = chosen
		}
	}
	return all
}

// Equip gives the session its stock with the extensions' changes. Change, unless nil, changes the stock first.
func (s *Set) Equip(change func(*Stock)) error {
	s.shelf.Lock()
	defer s.shelf.Unlock()
	if change != nil {
		change(&s.shelf.Stock)
	}
	if s.shelf.Offers == nil { // the session is still being set up
		return nil
	}
	loadout := s.shelf.Loadout
	loadout.Tools = nil
	for _, t := range s.shelved() {
		if t.active {
			loadout.Tools = append(loadout.Tools, t.Tool)
		}
	}
	return s.session.Load().SetLoadout(loadout)
}

// Tools returns those of the extensions that are on.
func (s *Set) Tools() (tools []tool.Tool) {
	if s == nil {
		return nil
	}
	s.shelf.Lock()
	defer s.shelf.Unlock()
	for _, t := range s.shelved() {
		if t.active && t.path != "" {
			tools = append(tools, t.Tool)
		}
	}
	return tools
}

func (s *Set) listTools(context.Context, struct{}) (list []object, _ error) {
	s.shelf.Lock()
	defer s.shelf.Unlock()
	for _, t := range s.shelved() {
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

func (s *Set) activate(_ context.Context, p struct {
	Names []string `json:"names"`
},
) (any, error) {
	return nil, s.Equip(func(*Stock) {
		chosen := map[string]bool{}
		for _, t := range s.shelved() {
			chosen[t.Name] = slices.Contains(p.Names, t.Name)
		}
		s.shelf.chosen = chosen
	})
}

func (s *Set) tool(d definition) tool.Tool {
	t := tool.Tool{Name: d.Name, Summary: d.Summary, Description: d.Description, Parameters: d.Parameters}
	// As in Pi, extensions' tools run side by side unless they say otherwise. One that
	// replaces a built-in tool for files or commands keeps that tool's place in the order.
	if !d.Sequential && !slices.Contains([]string{"read", "edit", "write", "bash", "grep", "find", "ls"}, d.Name) {
		t.Group = "extensions"
	}
	if d.Prepares {
		t.Repair = func(given json.RawMessage) (prepared json.RawMessage) {
			if s.call(s.life, request{
				method: "prepare",
				params: object{"name": d.Name, "args": given},
				result: &prepared,
				limit:  s.Limit,
			}) != nil || prepared == nil {
				return given
			}
			return prepared
		}
	}
	t.Run = func(ctx context.Context, call tool.Call) (tool.Result, error) {
		var result struct {
			tool.Result `json:",inline"`
			Terminate   bool `json:"terminate"`
		}
		err := s.call(ctx, request{
			method: "tool",
			params: object{"name": d.Name, "id": call.ID, "args": call.Arguments},
			result: &result,
			onUpdate: func(update json.RawMessage) {
				var partial tool.Result
				if jsonio.Unmarshal(update, &partial) == nil && call.Progress != nil {
					call.Progress(partial)
				}
			},
		})
		if result.Terminate {
			s.run.terminating.Store(call.ID, true)
		}
		return result.Result, err
	}
	return t
}
