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
		Commands:  s.asides,
		Outputs:   s.sandbox.Temps(),
	})
}

func (s *Session) restore(data json.RawMessage) (err error) {
	var saved state
	err = jsonio.Unmarshal(data, &saved)
	switch {
	case err != nil:
	case saved.Type != stateType || saved.Version < 1:
		err = errors.New("it is not what Session.State returns")
	case saved.Version > stateVersion:
		err = fmt.Errorf("its version %d needs a newer pith", saved.Version)
	default:
		s.log, err = history.FromLines(saved.History)
	}
	if err == nil && slices.Contains(slices.Concat(saved.Steering, saved.FollowUps, saved.Commands), nil) {
		err = errors.New("a queued message is null")
	}
	if err != nil {
		return fmt.Errorf("cannot use Options.State: %w", err)
	}
	s.steering = saved.Steering
	s.followUps = saved.FollowUps
	s.notes = saved.Notes
	s.asides = saved.Commands
	s.sandbox.AllowTemps(saved.Outputs...)
	return nil
}
