package piext

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/tool"
)

// toolInfo is a tool as extensions are told of it.
type toolInfo struct {
	Name         string            `json:"name"`
	Description  string            `json:"description"`
	Parameters   json.RawMessage   `json:"parameters,omitzero"`
	OutputSchema json.RawMessage   `json:"outputSchema,omitzero"`
	Exposure     feature.Exposure  `json:"exposure"`
	Namespace    feature.Namespace `json:"namespace,omitzero"`
	ReadOnly     bool              `json:"readOnly"`
	Active       bool              `json:"active"`
	Callable     bool              `json:"callable"`
	// Path and Source are for an extension's tool.
	Path   string        `json:"path,omitzero"`
	Source config.Source `json:"sourceInfo,omitzero"`
}

func infoOf(t feature.ExposedTool) toolInfo {
	return toolInfo{
		Name:         t.Name,
		Description:  t.Description,
		Parameters:   t.Parameters,
		OutputSchema: t.OutputSchema,
		Exposure:     t.Exposure,
		Namespace:    t.Namespace,
		ReadOnly:     t.ReadOnly,
	}
}

// snapshot returns the known tools, and the base that they come from.
func (s *Set) snapshot() ([]knownTool, baseLoadout) {
	s.toolState.Lock()
	defer s.toolState.Unlock()
	return s.knownTools(), s.toolState.baseLoadout
}

// listTools is the short list that getActiveTools and the options of the system prompt need.
func (s *Set) listTools() (list []object) {
	known, _ := s.snapshot()
	for _, t := range known {
		list = append(list, object{"name": t.Name, "summary": t.Summary, "active": t.active})
	}
	return list
}

// listAllTools also has the tools that only other tools can call, such as those of MCP servers.
func (s *Set) listAllTools() []toolInfo {
	known, base := s.snapshot()
	var list []toolInfo
	places := map[string]int{}
	for _, t := range known {
		info := infoOf(t.ExposedTool)
		info.Active = t.active
		info.Path = t.path
		if at := slices.IndexFunc(base.Sources, func(source config.Source) bool { return source.Path == t.path }); at >= 0 {
			info.Source = base.Sources[at]
		} else if t.path != "" {
			info.Source = config.Source{Path: t.path}
		}
		places[t.Name] = len(list)
		list = append(list, info)
	}
	for _, t := range s.callable() {
		at, isKnown := places[t.Name]
		if !isKnown {
			at = len(list)
			list = append(list, infoOf(t))
		}
		list[at].Callable = true
		list[at].Namespace = t.Namespace
		list[at].OutputSchema = t.OutputSchema
	}
	return list
}

// callable returns the tools that other tools can call in the user's session.
func (s *Set) callable() []feature.ExposedTool {
	_, base := s.snapshot()
	if base.Callable == nil {
		return nil
	}
	return base.Callable(s.session.Load().Loadout().Tools)
}

// exposedTools implements [feature.Feature.Exposed].
func exposedTools(agent *feature.Agent) (tools []feature.ExposedTool) {
	set := setOf(agent)
	if set == nil {
		return nil
	}
	known := set.toolState.known.Load()
	if known == nil {
		return nil
	}
	for _, t := range *known {
		if t.path != "" && t.Exposure != hidden {
			tools = append(tools, t.ExposedTool)
		}
	}
	return tools
}

// presentTools implements [feature.Feature.Present] with what prepareLoadout has said of the user's session.
func presentTools(agent *feature.Agent, offered []tool.Tool) []tool.Tool {
	set := setOf(agent)
	if set == nil || agent.Parent != nil {
		return offered
	}
	changes := set.toolState.presented.Load()
	if changes == nil {
		return offered
	}
	var shown []tool.Tool
	for _, t := range offered {
		if !slices.Contains(changes.Undeclared, t.Name) {
			t.Description = cmp.Or(changes.Descriptions[t.Name], t.Description)
			shown = append(shown, t)
		}
	}
	return shown
}

// Tools returns the extensions' tools that the model is offered.
func (s *Set) Tools() (tools []tool.Tool) {
	if s == nil {
		return nil
	}
	known, _ := s.snapshot()
	for _, t := range known {
		if t.active && t.path != "" {
			tools = append(tools, t.Tool)
		}
	}
	return tools
}
