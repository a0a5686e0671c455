package pith

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// kit is what a turn works with. It does not change once it is made.
type kit struct {
	instructions string
	// forced is [Loadout.SystemPrompt].
	forced   string
	skills   []Skill
	tools    []tool.Tool
	specs    []llm.ToolSpec
	sections llm.Sections
}

func (s *Session) newKit(instructions string, skills []Skill, tools []tool.Tool) (*kit, error) {
	k := &kit{instructions: instructions, skills: slices.Clone(skills), tools: slices.Clone(tools)}
	for _, t := range s.extensionTools {
		if own := indexOfTool(k.tools, t.Name); own >= 0 {
			k.tools[own] = t
		} else {
			k.tools = append(k.tools, t)
		}
	}
	return s.completeKit(k)
}

// completeKit checks the tools and the skills, and words them for the model.
func (s *Session) completeKit(k *kit) (*kit, error) {
	for i := range k.tools {
		t := &k.tools[i]
		if len(t.Parameters) == 0 {
			t.Parameters = []byte(`{"type":"object","properties":{}}`)
		}
		if t.Name == "" || !jsonio.Valid(t.Parameters) {
			return nil, fmt.Errorf("tool %q needs a Name, and Parameters that are valid JSON", t.Name)
		}
		if indexOfTool(k.tools, t.Name) < i {
			return nil, fmt.Errorf("two tools are named %q", t.Name)
		}
		k.specs = append(k.specs, llm.ToolSpec{
			Name:        t.Name,
			Description: s.mask(t.Description),
			Parameters:  s.keys.MaskJSON(t.Parameters),
		})
	}
	k.sections = systemSections(&s.opts, k)
	for i := range k.sections {
		k.sections[i].Text = s.mask(k.sections[i].Text)
	}
	return k, checkSkills(k.skills)
}

func indexOfTool(tools []tool.Tool, name string) int {
	return slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// equip puts a turn's settings in force, until [Session.unequip]. The caller holds s.mu.
func (s *Session) equip(turn Turn) (err error) {
	k := s.standard
	if turn.hasKit() {
		instructions := cmp.Or(turn.Instructions, s.opts.Instructions)
		k, err = s.newKit(instructions, orElse(turn.Skills, s.opts.Skills), orElse(turn.Tools, s.opts.Tools))
		if err != nil {
			return err
		}
	}
	if turn.Model.ID == "" && turn.Provider != nil {
		return errors.New("a turn with a Provider needs a Model")
	}
	s.unequip()
	s.kit.Store(k)
	if turn.Model.ID != "" {
		s.lent = &choice{model: s.model, provider: s.provider, thinking: s.thinking}
		s.model = turn.Model
		s.memo = nil
		if turn.Provider != nil {
			s.provider = turn.Provider
		}
	}
	return nil
}

func orElse[T any](given, otherwise []T) []T {
	if given == nil {
		return otherwise
	}
	return given
}

// choice is the session's own model, while a turn has another.
type choice struct {
	model    llm.Model
	provider llm.Provider
	thinking llm.ThinkingLevel
	// forRun says that [Session.SetRunModel] has put the other in force.
	forRun bool
}

func (s *Session) unequip() {
	s.kit.Store(s.standard)
	if own := s.lent; own != nil {
		if own.thinking != s.thinking {
			s.events.push(llm.Event{Type: llm.ThinkingChanged, Text: string(own.thinking)})
		}
		s.model = own.model
		s.provider = own.provider
		s.thinking = own.thinking
		s.memo = nil
		s.lent = nil
	}
}

// Instructions returns those of the turn in progress, or else [Options.Instructions].
func (s *Session) Instructions() string {
	if k := s.kit.Load(); k != nil {
		return k.instructions
	}
	return s.opts.Instructions // an extension is being set up
}
