package rpc

import (
	"context"
	"encoding/json"
	"time"
	"unicode/utf8"

	"github.com/pith/pith"
)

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

// finishShells gives the client's shell commands a moment to answer, as one
// that was piped in just before the end of the input needs.
func (s *Server) finishShells() {
	defer time.AfterFunc(time.Second, s.stopShells).Stop()
	s.shells.Wait()
	s.stopShells()
}
