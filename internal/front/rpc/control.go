package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/pith/pith"
)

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

// startShell runs a bash command beside the other commands, and answers when it ends.
func (s *Server) startShell(r *request) {
	session := s.app.Session()
	ctx := s.shellCtx
	s.shells.Go(func() {
		updates := &shellUpdates{server: s, id: r.ID}
		m, err := session.Shell(ctx, r.Command, pith.ShellOptions{Private: r.ExcludeFromContext, Output: updates})
		updates.send(len(updates.held))
		if err != nil {
			s.out.Write(r.respond(nil, err))
			return
		}
		s.out.Write(r.respond(struct {
			Output          string `json:"output"`
			ExitCode        *int   `json:"exitCode,omitzero"`
			Cancelled       bool   `json:"cancelled"`
			Truncated       bool   `json:"truncated"`
			FullOutputPath  string `json:"fullOutputPath,omitzero"`
			FullOutputError string `json:"fullOutputError,omitzero"`
		}{m.Output, m.ExitCode, m.Cancelled, m.Truncated, m.FullOutputPath, m.FullOutputError}, nil))
	})
}

func (s *Server) abortShells(ctx context.Context) {
	s.stopShells()
	s.shells.Wait()
	s.shellCtx, s.stopShells = context.WithCancel(ctx)
}

// shellUpdates streams a command's output, cut between characters.
type shellUpdates struct {
	server *Server
	id     json.RawMessage
	held   []byte
}

func (u *shellUpdates) Write(data []byte) (int, error) {
	u.held = append(u.held, data...)
	whole := len(u.held)
	for i := max(whole-utf8.UTFMax+1, 0); i < whole; i++ {
		if !utf8.FullRune(u.held[i:]) {
			whole = i
		}
	}
	u.send(whole)
	return len(data), nil
}

func (u *shellUpdates) send(n int) {
	if n == 0 {
		return
	}
	u.server.out.Write(struct {
		Type  string          `json:"type"`
		ID    json.RawMessage `json:"id,omitzero"`
		Delta string          `json:"delta"`
	}{"bash_execution_update", u.id, string(u.held[:n])})
	u.held = append(u.held[:0], u.held[n:]...)
}
