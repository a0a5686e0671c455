package pith

import (
	"fmt"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// turnNote is the custom entry with the latest turn's settings; one without a model says that it had the session's.
const turnNote = "pith.turn"

// settings are what can be stored of a turn's kit and model.
type settings struct {
	Instructions string   `json:"instructions,omitzero"`
	SystemPrompt string   `json:"systemPrompt,omitzero"`
	Skills       []Skill  `json:"skills,omitzero"`
	Tools        []string `json:"tools,omitzero"`
	Model        string   `json:"model,omitzero"`
}

func (k *kit) settings(model llm.Model) settings {
	stored := settings{Instructions: k.instructions, SystemPrompt: k.forced, Skills: k.skills, Model: model.String()}
	for _, t := range k.tools {
		stored.Tools = append(stored.Tools, t.Name)
	}
	return stored
}

func (t Turn) hasKit() bool { return t.Instructions != "" || t.Skills != nil || t.Tools != nil }

func (t Turn) hasSettings() bool { return t.hasKit() || t.Model.ID != "" }

// begin equips a new turn, and keeps its settings for a continuation. The caller holds s.mu.
func (s *Session) begin(turn Turn) (err error) {
	if err := s.equip(turn); err != nil {
		return err
	}
	var before settings
	switch {
	case turn.hasSettings():
		err = s.log.AddNote(turnNote, s.kit.Load().settings(s.model))
	case s.turn != nil && s.turn.hasSettings(), s.turn == nil && s.log.Note(turnNote, &before) && before.Model != "":
		err = s.log.AddNote(turnNote, settings{})
	}
	if err != nil {
		s.unequip()
		return err
	}
	s.turn = &turn
	return nil
}

// equipAsBefore puts the latest turn's settings in force again. The caller holds s.mu.
func (s *Session) equipAsBefore() error {
	if s.turn != nil {
		return s.equip(*s.turn)
	}
	var stored settings
	s.log.Note(turnNote, &stored)
	if stored.Model == "" {
		return nil
	}
	return s.equipAsStored(stored)
}

func (s *Session) equipAsStored(stored settings) error {
	if s.model.String() != stored.Model {
		return fmt.Errorf("the turn goes on with the model %s, not %s", stored.Model, s.model)
	}
	var tools []tool.Tool
	known := s.kit.Load().tools
	for _, name := range stored.Tools {
		at := indexOfTool(known, name)
		if at < 0 {
			return fmt.Errorf("the turn has the tool %q, which this session lacks", name)
		}
		tools = append(tools, known[at])
	}
	k, err := s.completeKit(&kit{
		instructions: stored.Instructions,
		skills:       stored.Skills,
		tools:        tools,
		forced:       stored.SystemPrompt,
	})
	if err == nil {
		s.kit.Store(k)
	}
	return err
}
