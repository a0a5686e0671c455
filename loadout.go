package pith

import (
	"slices"

	"github.com/pith/pith/tool"
)

// Loadout is what a session offers the model.
type Loadout struct {
	// Tools are all of them, those of extensions too.
	Tools  []tool.Tool
	Skills []Skill
	// SystemPrompt, unless it is "", is sent in place of the whole that the session would build.
	SystemPrompt string
}

// Loadout returns the one for turns that have no settings of their own. It is not
// for an extension's Setup.
func (s *Session) Loadout() Loadout {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Loadout{slices.Clone(s.standard.tools), slices.Clone(s.standard.skills), s.standard.forced}
}

// SetLoadout replaces it from the next request on. A change costs the server's cache.
func (s *Session) SetLoadout(l Loadout) error {
	k, err := s.completeKit(&kit{
		instructions: s.opts.Instructions,
		tools:        slices.Clone(l.Tools),
		skills:       slices.Clone(l.Skills),
		forced:       l.SystemPrompt,
	})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kit.CompareAndSwap(s.standard, k)
	s.standard = k
	return nil
}
