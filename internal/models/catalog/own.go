package catalog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/llm"
)

// Own is the provider of the models that pith runs itself. Asking their server
// anything would load them, so they are listed from the configuration alone.
const Own = "gguf"

// ErrNone is the cause of the error that says how to get a model.
var ErrNone = errors.New("there is no model to use")

func (c *Catalog) readOwn() error {
	models, err := c.User.LocalModels()
	for _, m := range models {
		if m.Present() {
			c.AddOwn(m)
		}
	}
	return err
}

// AddOwn lists a model that pith runs itself, ahead of the others of its kind.
func (c *Catalog) AddOwn(m config.LocalModel) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := &source{
		Provider: config.Provider{ID: Own, API: llm.APIChatCompletions, BaseURL: localmodel.BaseURL},
		server:   NewServer(localmodel.BaseURL, c.Runner.Client(m), nil),
	}
	s.entries = []*Entry{{model: s.Complete(llm.Model{ID: m.ID}), source: s, described: true, own: &m}}
	c.own = slices.DeleteFunc(c.own, func(other *source) bool { return other.entries[0].model.ID == m.ID })
	c.own = slices.Insert(c.own, 0, s)
}

// Own returns how to run the model, if that is for pith to do.
func (e *Entry) Own() (m config.LocalModel, ok bool) {
	if e.own == nil {
		return m, false
	}
	return *e.own, true
}

// matchOwn returns the model of pith's own that a pattern names in full.
func (c *Catalog) matchOwn(provider, pattern string) (Choice, bool) {
	name, level := SplitThinking(pattern)
	entry := first(c.known(Own), func(e *Entry) bool {
		return strings.EqualFold(e.model.String(), name) || provider == Own && e.Resembles(name)
	})
	return Choice{entry, level}, entry != nil
}

// SplitThinking splits a pattern from the ":level" that it may end in.
func SplitThinking(pattern string) (string, llm.ThinkingLevel) {
	p := parsePattern(pattern)
	return p.name, p.level
}

// DescribeOwn learns what a model of pith's own can do, now that its server is ready.
func (c *Catalog) DescribeOwn(ctx context.Context, e *Entry) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.client != nil {
		return nil
	}
	s := e.source.server
	s.Forget()
	if _, err := s.Recognize(ctx); err != nil {
		return err
	}
	e.described = false
	e.describe(ctx)
	e.server = s
	e.client = c.chatClient(s)
	c.Notify(fmt.Sprintf("Running %s here, with a window of %d tokens.", e.model, e.Model().ContextWindow))
	return nil
}

// chatClient returns a client that remembers what it finds out about chat templates.
func (c *Catalog) chatClient(s *server.Server) *chat.Client {
	client := chat.New(s)
	client.Templates = template.Cache(filepath.Join(c.User.Dir, template.Folder))
	return client
}

// WantWindow asks the server of an open model for the window that is configured.
func (e *Entry) WantWindow(notify func(string)) {
	if e.server != nil {
		e.server.WantWindow(e.model.Model, notify)
	}
}

// Router is a llama.cpp router.
type Router struct {
	*server.Server
	Provider string
}

// Router returns the router that serves current, or else the first that there is.
func (c *Catalog) Router(ctx context.Context, current *Entry) (Router, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.search(ctx)
	var down error
	for _, s := range append([]*source{current.source}, c.sources...) {
		candidate := s.server
		if s == current.source && current.server != nil {
			candidate = current.server
		} else if candidate == nil && s.ID == string(server.LlamaCpp) {
			candidate = NewServer(s.BaseURL, c.Client, s.credentials(s.Headers))
		}
		if candidate == nil || s.ID == Own {
			continue
		}
		info, err := candidate.Recognize(ctx)
		if err == nil && (info.Kind == server.LlamaCpp || len(info.Models) == 0) {
			_, err = candidate.Routed(ctx)
			if err == nil {
				return Router{candidate, s.ID}, nil
			}
		}
		if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.Transient {
			candidate.Forget()
			down = err
		}
	}
	return Router{}, errors.Join(down, errors.New("there is no llama.cpp router. Start one with llama-server --models-dir FOLDER, "+
		"and name it in LLAMA_BASE_URL or models.json; or have pith run a model with /local"))
}
