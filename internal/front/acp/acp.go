// Package acp serves editors through the Agent Client Protocol. Each of its sessions is an app of its own.
package acp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

// agent implements [sdk.Agent].
type agent struct {
	life    context.Context
	base    feature.Options
	out     io.Writer
	conn    func() *sdk.AgentSideConnection
	driving sync.WaitGroup
	// sessions holds each by its id, and unannounced the new ones of which the editor has yet to be told.
	sessions, unannounced sync.Map
	// dirs holds the folder of each session that was listed or opened, since a request to delete one has none.
	dirs sync.Map
}

// Serve answers an editor until in or ctx ends. Base has what the command line says.
func Serve(ctx context.Context, base feature.Options, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(ctx)
	a := &agent{life: life, base: base, out: out}
	connected := make(chan *sdk.AgentSideConnection, 1)
	a.conn = sync.OnceValue(func() *sdk.AgentSideConnection { return <-connected })
	lines := &lineWatch{in: in}
	connected <- sdk.NewAgentSideConnection(a, a, lines)
	a.conn().SetLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	select {
	case <-a.conn().Done():
	case <-ctx.Done():
	}
	end()
	a.driving.Wait()
	return cmp.Or(ctx.Err(), lines.err())
}

// Write passes a line on. An editor takes updates only for a session that it knows, and the SDK does not say when that is.
func (a *agent) Write(line []byte) (int, error) {
	n, err := a.out.Write(line)
	for id, s := range a.unannounced.Range {
		if bytes.Contains(line, []byte(id.(string))) && a.unannounced.CompareAndDelete(id, s) {
			go s.(*session).greet()
		}
	}
	return n, err
}

// fault makes an error one that editors show.
func fault(err error) error {
	if _, known := errors.AsType[*sdk.RequestError](err); known || err == nil {
		return err
	}
	const internalError = -32603
	return sdk.NewRequestError(internalError, err.Error(), nil)
}

func invalid(text string) error {
	const invalidParams = -32602
	return sdk.NewRequestError(invalidParams, text, nil)
}

func (a *agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "pith", Version: a.base.Version},
		AuthMethods:     []sdk.AuthMethod{},
		AgentCapabilities: sdk.AgentCapabilities{
			LoadSession:        true,
			McpCapabilities:    sdk.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities: sdk.PromptCapabilities{Image: true, EmbeddedContext: true},
			SessionCapabilities: sdk.SessionCapabilities{
				List:   new(sdk.SessionListCapabilities),
				Resume: new(sdk.SessionResumeCapabilities),
				Close:  new(sdk.SessionCloseCapabilities),
				Delete: new(sdk.SessionDeleteCapabilities),
			},
		},
	}, nil
}

func (a *agent) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, invalid("sign in with: pith auth login")
}

func (a *agent) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, invalid("sign out with: pith auth logout")
}

func (a *agent) NewSession(ctx context.Context, r sdk.NewSessionRequest) (response sdk.NewSessionResponse, err error) {
	s, err := a.open(ctx, "", r.Cwd, r.McpServers)
	if err == nil {
		response.SessionId = s.id
		err = s.do(ctx, func() error {
			response.Modes, response.ConfigOptions = s.modes(), s.options(ctx)
			return nil
		})
		a.unannounced.Store(string(s.id), s)
	}
	return response, fault(err)
}

func (a *agent) LoadSession(ctx context.Context, r sdk.LoadSessionRequest) (response sdk.LoadSessionResponse, err error) {
	response.Modes, response.ConfigOptions, err = a.reopen(ctx, r.SessionId, r.Cwd, r.McpServers, true)
	return response, err
}

func (a *agent) ResumeSession(ctx context.Context, r sdk.ResumeSessionRequest) (response sdk.ResumeSessionResponse, err error) {
	response.Modes, response.ConfigOptions, err = a.reopen(ctx, r.SessionId, r.Cwd, r.McpServers, false)
	return response, err
}

func (a *agent) reopen(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer, replay bool) (modes *sdk.SessionModeState, options []sdk.SessionConfigOption, err error) {
	stored, err := a.find(id, dir)
	s, notOpen := a.session(id)
	if err == nil {
		a.close(id)
		s, err = a.open(ctx, stored.Path, dir, servers)
	} else if notOpen == nil { // it has no message yet, and so no file
		err = nil
	}
	if err != nil {
		return nil, nil, fault(err)
	}
	err = s.do(ctx, func() error {
		modes = s.modes()
		options = s.options(ctx)
		if replay {
			s.replay()
		}
		return nil
	})
	s.greet()
	return modes, options, fault(err)
}

// open continues the session in a file, or starts one for "".
func (a *agent) open(ctx context.Context, path, dir string, servers []sdk.McpServer) (*session, error) {
	if !filepath.IsAbs(dir) || !disk.Exists(dir) {
		return nil, invalid("cwd must be the absolute path of a folder, not " + dir)
	}
	opts := a.base
	opts.Dir = dir
	opts.Storage.Open = path
	opts.Servers = encodeServers(servers)
	opts.Pinned = true
	s, err := a.start(ctx, opts)
	if err == nil {
		a.sessions.Store(s.id, s)
		a.dirs.Store(s.id, &dir)
	}
	return s, err
}

func encodeServers(servers []sdk.McpServer) []byte {
	entries := map[string]any{}
	remote := func(kind, name, url string, list []sdk.HttpHeader) {
		headers := map[string]string{}
		for _, header := range list {
			headers[header.Name] = header.Value
		}
		entries[serverName(name)] = map[string]any{"type": kind, "url": url, "headers": headers}
	}
	for _, s := range servers {
		switch {
		case s.Http != nil:
			remote("http", s.Http.Name, s.Http.Url, s.Http.Headers)
		case s.Sse != nil:
			remote("sse", s.Sse.Name, s.Sse.Url, s.Sse.Headers)
		case s.Stdio != nil:
			env := map[string]string{}
			for _, variable := range s.Stdio.Env {
				env[variable.Name] = variable.Value
			}
			entries[serverName(s.Stdio.Name)] = map[string]any{
				"command": s.Stdio.Command,
				"args":    s.Stdio.Args,
				"env":     env,
			}
		}
	}
	return jsonio.MustMarshal(entries)
}

func serverName(shown string) string {
	return regexp.MustCompile(`[^\w-]`).ReplaceAllString(shown, "_")
}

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
	const notFound = -32002
	return history.Summary{}, cmp.Or(err, error(sdk.NewRequestError(notFound, "Session not found: "+string(id), nil)))
}

func (a *agent) ListSessions(_ context.Context, r sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	all, _, err := a.stored(r.Cwd)
	response := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	for _, s := range all {
		if r.Cwd == nil || disk.SameFile(*r.Cwd, s.Cwd) {
			a.dirs.Store(sdk.SessionId(s.ID), &s.Cwd)
			title := history.Preview(cmp.Or(s.Name, s.Opening))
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

func (a *agent) close(id sdk.SessionId) {
	if s, open := a.sessions.LoadAndDelete(id); open {
		s.(*session).end()
		<-s.(*session).closed
	}
}

func (a *agent) CloseSession(_ context.Context, r sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	a.close(r.SessionId)
	return sdk.CloseSessionResponse{}, nil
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

func (a *agent) session(id sdk.SessionId) (*session, error) {
	if s, open := a.sessions.Load(id); open {
		return s.(*session), nil
	}
	return nil, invalid("the session " + string(id) + " is not open; load it first")
}

// Cancel ends a run that no prompt has started. The SDK ends the context of one that has.
func (a *agent) Cancel(_ context.Context, n sdk.CancelNotification) error {
	if s, err := a.session(n.SessionId); err == nil {
		s.app.Session().Abort()
	}
	return nil
}

func (a *agent) Prompt(ctx context.Context, r sdk.PromptRequest) (response sdk.PromptResponse, err error) {
	s, err := a.session(r.SessionId)
	if err == nil {
		err = s.do(ctx, func() (err error) {
			response.StopReason, err = s.prompt(ctx, r.Prompt)
			return err
		})
	}
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil //nolint:nilerr // the protocol wants no error for that
	}
	return response, fault(err)
}
