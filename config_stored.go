package pith

import "fmt"

// turnKey names the custom entry with the latest turn's config. An entry without a
// model says that the turn had the session's defaults.
const turnKey = "pith.turn"

// storedConfig is what the history can keep of a [turnConfig].
type storedConfig struct {
	Instructions string   `json:"instructions,omitzero"`
	SystemPrompt string   `json:"systemPrompt,omitzero"`
	Skills       []Skill  `json:"skills,omitzero"`
	Tools        []string `json:"tools,omitzero"`
	Model        string   `json:"model,omitzero"`
}

// configToStore returns the config in force, with secrets masked as they are in a request.
func (s *Session) configToStore() storedConfig {
	c := s.config.Load()
	stored := storedConfig{
		Instructions: s.mask(c.instructions),
		SystemPrompt: s.mask(c.SystemPrompt),
		Skills:       c.Skills,
		Model:        c.model.String(),
	}
	for _, t := range c.Tools {
		stored.Tools = append(stored.Tools, t.Name)
	}
	return stored
}

// beginTurn puts a new turn's settings in force, and keeps them for a continuation. The caller holds s.mu.
func (s *Session) beginTurn(turn Turn) error {
	if err := s.applyTurn(turn); err != nil {
		return err
	}
	var err error
	if turn.hasSettings() {
		err = s.log.StoreData(turnKey, s.configToStore())
	} else if s.lastTurnHadSettings() {
		err = s.log.StoreData(turnKey, storedConfig{})
	}
	if err != nil {
		s.restoreDefaults()
		return err
	}
	s.lastTurn = &turn
	return nil
}

func (s *Session) lastTurnHadSettings() bool {
	if s.lastTurn != nil {
		return s.lastTurn.hasSettings()
	}
	var stored storedConfig
	return s.log.LoadData(turnKey, &stored) && stored.Model != ""
}

// applyLastTurn puts the latest turn's settings in force again. The caller holds s.mu.
func (s *Session) applyLastTurn() error {
	if s.lastTurn != nil {
		return s.applyTurn(*s.lastTurn)
	}
	var stored storedConfig
	s.log.LoadData(turnKey, &stored)
	if stored.Model == "" {
		return nil
	}
	return s.applyStored(stored)
}

// applyStored puts a stored config in force. The history holds no functions, so the
// model and the tools must be among those in force already. The caller holds s.mu.
func (s *Session) applyStored(stored storedConfig) error {
	config := *s.config.Load()
	if config.model.String() != stored.Model {
		return fmt.Errorf("the turn goes on with the model %s, not %s", stored.Model, config.model)
	}
	loadout := Loadout{Skills: stored.Skills, SystemPrompt: stored.SystemPrompt}
	for _, name := range stored.Tools {
		at := indexOfTool(config.Tools, name)
		if at < 0 {
			return fmt.Errorf("the turn has the tool %q, which this session lacks", name)
		}
		loadout.Tools = append(loadout.Tools, config.Tools[at])
	}
	set, err := s.newToolset(loadout, stored.Instructions)
	if err != nil {
		return err
	}
	config.toolset = set
	config.restored = true
	s.setConfig(&config)
	return nil
}
