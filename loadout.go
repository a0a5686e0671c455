package pith

import (
	"slices"

	"github.com/pith/pith/tool"
)

// Loadout is what a session offers the model.
type Loadout struct {
	// Tools include those of extensions.
	Tools  []tool.Tool
	Skills []Skill
	// SystemPrompt, unless it is "", is sent in place of the whole prompt that the session
	// would build. Only a [Turn]'s own instructions and skills are added to it.
	SystemPrompt string
}

func (l Loadout) clone() Loadout {
	l.Tools = slices.Clone(l.Tools)
	l.Skills = slices.Clone(l.Skills)
	return l
}

// Loadout returns the session's own loadout, without what a [Turn] overrides. In
// [Extension.Setup] it lacks the tools of extensions, which are added afterwards.
func (s *Session) Loadout() Loadout {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.defaults.clone()
}

// SetLoadout replaces the loadout from the next request on, except for the parts that a
// [Turn] overrides, and for a turn that has been resumed. A change costs the server's cache.
func (s *Session) SetLoadout(loadout Loadout) error {
	set, err := s.newToolset(loadout, s.opts.Instructions)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	return s.setToolset(set)
}

// setToolset replaces the default toolset. The caller holds s.mu.
func (s *Session) setToolset(set *toolset) (err error) {
	defaults := *s.defaults
	defaults.toolset = set
	current := *s.config.Load()
	if !current.restored {
		current.toolset, err = s.toolsetFor(current.turn, set)
		if err != nil {
			return err
		}
	}
	s.setDefaults(defaults, current)
	return nil
}
