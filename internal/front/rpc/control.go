package rpc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pith/pith/internal/feature/export"
	"github.com/pith/pith/llm"
)

// answer carries out a command that is done by the time it is answered.
func (s *Server) answer(ctx context.Context, r *request) (any, error) {
	session := s.app.Session()
	done := object{"cancelled": false}
	switch r.Type {
	case "abort":
		s.app.Abort()
		return nil, nil
	case "abort_retry":
		if s.retrying.Load() {
			s.app.StopRun()
		}
		return nil, nil
	case "abort_bash":
		s.abortShells(ctx)
		return nil, nil
	case "clear_queue":
		steering, followUps := session.ClearQueues()
		return object{"steering": steering, "followUp": followUps}, nil

	case "new_session":
		s.abortShells(ctx)
		return done, s.app.Sessions.New(ctx, r.ParentSession)
	case "switch_session":
		s.abortShells(ctx)
		return done, s.app.Sessions.Switch(ctx, r.SessionPath)
	case "clone":
		s.abortShells(ctx)
		return done, s.app.Sessions.Clone(ctx)
	case "fork":
		s.abortShells(ctx)
		text, err := s.app.Sessions.Fork(ctx, r.EntryID)
		return object{"text": text, "cancelled": false}, err
	case "set_session_name":
		if strings.TrimSpace(r.Name) == "" {
			return nil, errors.New("the name is empty")
		}
		return nil, session.SetName(r.Name)

	case "set_model":
		err := s.app.Models.SetModel(ctx, r.Provider, r.ModelID)
		return s.model(ctx), err
	case "cycle_model":
		return s.cycleModel(ctx)
	case "set_thinking_level":
		return nil, session.SetThinking(llm.ThinkingLevel(r.Level))
	case "cycle_thinking_level":
		if changed, err := s.app.Models.CycleThinking(); !changed || err != nil {
			return null, err
		}
		return object{"level": session.Thinking()}, nil
	case "set_steering_mode", "set_follow_up_mode", "set_auto_retry", "set_auto_compaction":
		return nil, s.setBehavior(r)

	case "export_html":
		path, err := export.Current(s.app.Host, r.OutputPath)
		return object{"path": path}, err
	}
	return s.query(ctx, r)
}

func (s *Server) cycleModel(ctx context.Context) (any, error) {
	changed, scoped, err := s.app.Models.CycleModel(ctx, 1)
	if !changed || err != nil {
		return null, err
	}
	return object{"model": s.model(ctx), "thinkingLevel": s.app.Session().Thinking(), "isScoped": scoped}, nil
}

// setBehavior changes the session and, as in Pi, the user's settings.
func (s *Server) setBehavior(r *request) error {
	isSwitch := r.Type == "set_auto_retry" || r.Type == "set_auto_compaction"
	if isSwitch && r.Enabled == nil {
		return errors.New("enabled must be true or false")
	}
	if !isSwitch && r.Mode != queueMode(true) && r.Mode != queueMode(false) {
		return fmt.Errorf("mode must be %q or %q", queueMode(true), queueMode(false))
	}
	switch r.Type {
	case "set_steering_mode":
		return s.app.SaveSetting(r.Mode, "steeringMode")
	case "set_follow_up_mode":
		return s.app.SaveSetting(r.Mode, "followUpMode")
	case "set_auto_retry":
		return s.app.SaveSetting(*r.Enabled, "retry", "enabled")
	}
	return s.app.SaveSetting(*r.Enabled, "compaction", "enabled")
}

func queueMode(all bool) string {
	if all {
		return "all"
	}
	return "one-at-a-time"
}
