package acp

import (
	"context"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// stored returns the sessions of all directories, and an app that has opened none. The project in dir, if any, may have a place for its own.
func (a *agent) stored(dir *string) ([]history.Summary, *app.App, error) {
	opts := a.base
	opts.OnEvent = func(llm.Event) {}
	opts.Offline = true
	if dir != nil && filepath.IsAbs(*dir) && disk.Exists(*dir) {
		opts.Dir = *dir
	}
	lister, err := app.New(a.life, opts)
	if err != nil {
		return nil, nil, err
	}
	all, err := lister.Store.List("")
	return all, lister, err
}

func (a *agent) find(id sdk.SessionId, dir string) (history.Summary, error) {
	all, _, err := a.stored(&dir)
	for _, s := range all {
		if s.ID == string(id) {
			return s, nil
		}
	}
	if err != nil {
		return history.Summary{}, err
	}
	const notFound = -32002
	return history.Summary{}, sdk.NewRequestError(notFound, "Session not found: "+string(id), nil)
}

func (a *agent) ListSessions(_ context.Context, r sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	all, _, err := a.stored(r.Cwd)
	response := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	for _, s := range all {
		if r.Cwd == nil || disk.SameFile(*r.Cwd, s.Cwd) {
			a.dirs.Store(sdk.SessionId(s.ID), &s.Cwd)
			title := history.Preview(s.Title())
			updated := s.Modified.Format(time.RFC3339)
			response.Sessions = append(response.Sessions, sdk.SessionInfo{
				SessionId: sdk.SessionId(s.ID),
				Cwd:       s.Cwd,
				Title:     &title,
				UpdatedAt: &updated,
			})
		}
	}
	return response, fault(err)
}

func (a *agent) DeleteSession(ctx context.Context, r sdk.DeleteSessionRequest) (response sdk.DeleteSessionResponse, err error) {
	a.close(r.SessionId)
	known, _ := a.dirs.Load(r.SessionId)
	dir, _ := known.(*string)
	all, lister, err := a.stored(dir)
	for _, s := range all {
		if s.ID == string(r.SessionId) {
			err = lister.Sessions.Delete(ctx, s)
		}
	}
	return response, fault(err)
}
