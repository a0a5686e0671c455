package acp

import (
	"context"
	"path/filepath"
	"regexp"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/disk"
)

func (a *agent) NewSession(ctx context.Context, r sdk.NewSessionRequest) (response sdk.NewSessionResponse, err error) {
	s, err := a.open(ctx, "", r.Cwd, r.McpServers)
	if err != nil {
		return response, a.faultOfModel(err)
	}
	response.SessionId = s.id
	err = s.do(ctx, func() error {
		response.Modes = s.modes()
		response.ConfigOptions = s.options(ctx)
		return nil
	})
	a.unannounced.Store(string(s.id), s)
	return response, fault(err)
}

func (a *agent) LoadSession(ctx context.Context, r sdk.LoadSessionRequest) (sdk.LoadSessionResponse, error) {
	return a.load(ctx, r, true)
}

// load gives the editor a stored session. With replay, it also sends the conversation.
func (a *agent) load(ctx context.Context, r sdk.LoadSessionRequest, replay bool) (response sdk.LoadSessionResponse, err error) {
	s, err := a.reopen(ctx, r.SessionId, r.Cwd, r.McpServers)
	if err != nil {
		return response, a.faultOfModel(err)
	}
	defer s.greet()
	err = s.do(ctx, func() error {
		response.Modes = s.modes()
		response.ConfigOptions = s.options(ctx)
		if replay {
			s.replay()
		}
		return nil
	})
	return response, fault(err)
}

func (a *agent) ResumeSession(ctx context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	loaded, err := a.load(ctx, sdk.LoadSessionRequest{SessionId: r.SessionId, Cwd: r.Cwd, McpServers: r.McpServers}, false)
	return sdk.ResumeSessionResponse{Modes: loaded.Modes, ConfigOptions: loaded.ConfigOptions}, err
}

// reopen opens a stored session, anew if it is open already.
func (a *agent) reopen(ctx context.Context, id sdk.SessionId, dir string, servers []sdk.McpServer) (*session, error) {
	stored, findErr := a.find(id, dir)
	if findErr == nil {
		a.close(id)
		return a.open(ctx, stored.Path, dir, servers)
	}
	if s, err := a.session(id); err == nil { // It has no message yet, and so no file.
		return s, nil
	}
	return nil, findErr
}

// open continues the session in a file, or starts one for "".
func (a *agent) open(ctx context.Context, path, dir string, servers []sdk.McpServer) (*session, error) {
	if !filepath.IsAbs(dir) || !disk.Exists(dir) {
		return nil, invalid("cwd must be the absolute path of a folder, not " + dir)
	}
	opts, err := a.currentOptions()
	if err != nil {
		return nil, err
	}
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
