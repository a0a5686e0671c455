package pith

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// turnConfig holds all the settings that a turn works with. A value that is in
// force never changes: a change puts a new one in its place.
type turnConfig struct {
	model    llm.Model
	provider llm.Provider
	thinking llm.ThinkingLevel
	*toolset
	// memo is shared by the configs that have this model and provider from one choice.
	memo *promptMemo

	// turn is what the config overrides of the session's defaults.
	turn Turn
	// restored says that the toolset comes from the history, so that it does not follow the defaults.
	restored bool
	// hasRunModel says that [Session.SetRunModel] has chosen the model.
	hasRunModel bool
}

// toolset is the part of a [turnConfig] from which the system prompt and the tools' declarations follow.
type toolset struct {
	Loadout
	instructions string
	// declaration returns the toolset as the model gets it. It does the work once.
	declaration func() declaration
}

// declaration is a system prompt with the tools on offer, secrets masked.
type declaration struct {
	sections llm.Sections
	tools    []llm.ToolSpec
}

// newToolset checks the tools and the skills of a loadout, and keeps copies of them.
func (s *Session) newToolset(loadout Loadout, instructions string) (*toolset, error) {
	set := &toolset{Loadout: loadout.clone(), instructions: instructions}
	for i := range set.Tools {
		t := &set.Tools[i]
		if len(t.Parameters) == 0 {
			t.Parameters = []byte(`{"type":"object","properties":{}}`)
		}
		if t.Name == "" || !jsonio.Valid(t.Parameters) {
			return nil, fmt.Errorf("tool %q needs a Name, and Parameters that are valid JSON", t.Name)
		}
		if indexOfTool(set.Tools, t.Name) < i {
			return nil, fmt.Errorf("two tools are named %q", t.Name)
		}
	}
	if err := checkSkills(set.Skills); err != nil {
		return nil, err
	}
	s.toolNames.add(set.Tools)
	set.declaration = sync.OnceValue(func() declaration { return s.declare(set) })
	return set, nil
}

func (s *Session) declare(set *toolset) declaration {
	presented := s.present(set.Tools)
	d := declaration{sections: s.systemSections(set, presented)}
	for i := range d.sections {
		d.sections[i].Text = s.mask(d.sections[i].Text)
	}
	for _, t := range presented {
		spec := llm.ToolSpec{Name: t.Name, Description: t.Description, Parameters: t.Parameters}
		d.tools = append(d.tools, s.maskSpec(spec))
	}
	return d
}

func indexOfTool(tools []tool.Tool, name string) int {
	return slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// putTool replaces the tool of the same name, or else appends t.
func putTool(tools []tool.Tool, t tool.Tool) []tool.Tool {
	at := indexOfTool(tools, t.Name)
	if at < 0 {
		return append(tools, t)
	}
	tools[at] = t
	return tools
}

// applyTurn puts the defaults in force with a turn's overrides, until [Session.restoreDefaults].
// The caller holds s.mu.
func (s *Session) applyTurn(turn Turn) error {
	if turn.Model.ID == "" && turn.Provider != nil {
		return errors.New("a turn with a Provider needs a Model")
	}
	if !turn.hasSettings() {
		s.setConfig(s.defaults)
		return nil
	}
	set, err := s.toolsetFor(turn, s.defaults.toolset)
	if err != nil {
		return err
	}
	config := *s.defaults
	config.toolset = set
	config.turn = turn
	if turn.Model.ID != "" {
		config = config.withModel(turn.Model, config.provider, config.thinking)
	}
	if turn.Provider != nil {
		config.provider = turn.Provider
	}
	s.setConfig(&config)
	return nil
}

// toolsetFor returns base with the parts that a turn overrides.
func (s *Session) toolsetFor(turn Turn, base *toolset) (*toolset, error) {
	if !turn.hasToolset() {
		return base, nil
	}
	loadout := base.Loadout
	instructions := base.instructions
	if turn.Instructions != "" {
		instructions = turn.Instructions
	}
	if turn.Skills != nil {
		loadout.Skills = turn.Skills
	}
	if turn.Tools != nil {
		loadout.Tools = s.withExtensionTools(turn.Tools, base.Tools)
	}
	if loadout.SystemPrompt != "" {
		loadout.SystemPrompt = s.extendPrompt(loadout.SystemPrompt, turn)
	}
	return s.newToolset(loadout, instructions)
}

// withExtensionTools returns a turn's tools with those of extensions that are still on offer.
func (s *Session) withExtensionTools(own, offered []tool.Tool) []tool.Tool {
	tools := slices.Clone(own)
	for _, t := range s.extensionTools {
		if at := indexOfTool(offered, t.Name); at >= 0 {
			tools = putTool(tools, offered[at])
		} else if indexOfTool(own, t.Name) >= 0 {
			tools = putTool(tools, t) // The extension's version may be a guard.
		}
	}
	return tools
}

// restoreDefaults ends a turn's overrides. The caller holds s.mu.
func (s *Session) restoreDefaults() { s.setConfig(s.defaults) }

// setConfig puts a config in force, and announces a new thinking level. The caller holds s.mu.
func (s *Session) setConfig(config *turnConfig) {
	before := s.config.Swap(config)
	if before != nil && before.thinking != config.thinking {
		s.events.push(llm.Event{Type: llm.ThinkingChanged, Text: string(config.thinking)})
	}
}

// setDefaults replaces the defaults, and the config in force with them. The caller holds s.mu.
func (s *Session) setDefaults(defaults, current turnConfig) {
	overridden := s.config.Load() != s.defaults
	s.defaults = &defaults
	if overridden {
		s.setConfig(&current)
	} else {
		s.setConfig(s.defaults)
	}
}

// Instructions returns the instructions of the turn in progress, or else [Options.Instructions].
func (s *Session) Instructions() string { return s.config.Load().instructions }
