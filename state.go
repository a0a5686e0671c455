package pith

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

const (
	stateType    = "pith-session"
	stateVersion = 1
)

// state is the JSON of [Session.State]. Its history has the lines of a session file.
type state struct {
	Type      string            `json:"type"`
	Version   int               `json:"version"`
	History   []json.RawMessage `json:"history"`
	Steering  []*llm.Message    `json:"steering,omitempty"`
	FollowUps []*llm.Message    `json:"followUps,omitempty"`
	Notes     []Note            `json:"notes,omitempty"`
	// Commands are the user's, and wait for the end of a paused turn.
	Commands []*llm.Message `json:"commands,omitempty"`
	// Outputs are the files that [Options.Paths] lets the session read, since it saved them.
	Outputs []string `json:"outputs,omitempty"`
}

// State returns the whole session as JSON, for [Options.State]: its history, its
// queues and a paused turn, but no options and no credentials. During a run the
// error is [ErrBusy].
func (s *Session) State() (json.RawMessage, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil {
		return nil, ErrBusy
	}
	return jsonio.Marshal(state{
		Type:      stateType,
		Version:   stateVersion,
		History:   s.log.Lines(),
		Steering:  s.maskQueue(s.steering),
		FollowUps: s.maskQueue(s.followUps),
		Notes:     s.notes,
		Commands:  s.heldShellResults,
		Outputs:   s.sandbox.Temps(),
	})
}

// check returns the reason why a decoded state cannot be used, or nil.
func (saved *state) check() error {
	queued := slices.Concat(saved.Steering, saved.FollowUps, saved.Commands)
	switch {
	case saved.Type != stateType || saved.Version < 1:
		return errors.New("it is not what Session.State returns")
	case saved.Version > stateVersion:
		return fmt.Errorf("its version %d needs a newer pith", saved.Version)
	case slices.Contains(queued, nil):
		return errors.New("a queued message is null")
	}
	return nil
}

// loadState gives a new session the history and the queues of a [Session.State].
func (s *Session) loadState(data json.RawMessage) error {
	var saved state
	if err := jsonio.Unmarshal(data, &saved); err != nil {
		return err
	}
	if err := saved.check(); err != nil {
		return err
	}
	log, err := history.FromLines(saved.History)
	if err != nil {
		return err
	}
	s.log = log
	s.steering = saved.Steering
	s.followUps = saved.FollowUps
	s.notes = saved.Notes
	s.heldShellResults = saved.Commands
	s.sandbox.AllowTemps(saved.Outputs...)
	return nil
}
