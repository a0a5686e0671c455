package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// errNoRouter is the error of a server that does not load models on request.
var errNoRouter = errors.New("the server is not a llama.cpp router")

// Routed is a model of a llama.cpp router.
type Routed struct {
	ID     string `json:"id"`
	Status struct {
		// Value is "unloaded", "loading", "loaded" or "sleeping", among others.
		Value    string `json:"value"`
		Failed   bool   `json:"failed"`
		ExitCode int    `json:"exit_code"`
	} `json:"status"`
}

// Ready reports whether the model answers requests.
func (m Routed) Ready() bool { return m.Status.Value == "loaded" || m.Status.Value == "sleeping" }

// Running reports whether the model is ready or being loaded.
func (m Routed) Running() bool { return m.Ready() || m.Status.Value == "loading" }

// Routed returns a router's models as they are now.
func (s *Server) Routed(ctx context.Context) ([]Routed, error) {
	var props struct {
		Role string `json:"role"`
	}
	if err := s.ask(ctx, "/props", nil, &props); err != nil {
		return nil, err
	}
	if props.Role != "router" {
		return nil, errNoRouter
	}
	var list struct {
		Data []Routed `json:"data"`
	}
	err := s.ask(ctx, "/models", nil, &list)
	return list.Data, err
}

// Load has a router load a model, and waits for that. If ctx ends first, a load
// that this call began is called off.
func (s *Server) Load(ctx context.Context, id string) error {
	m, err := s.awaitModel(ctx, id, func(Routed) bool { return true })
	began := err == nil && !m.Running()
	if began {
		err = s.postModel(ctx, "/models/load", id)
	}
	if err == nil {
		m, err = s.awaitModel(ctx, id, func(m Routed) bool { return m.Status.Value != "loading" })
	}
	if began && ctx.Err() != nil {
		// The unload fails if the load had not begun.
		_ = s.postModel(context.WithoutCancel(ctx), "/models/unload", id)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && !m.Ready() {
		return fmt.Errorf("the router could not load %s (exit code %d); its log tells why", id, m.Status.ExitCode)
	}
	s.refresh(ctx)
	return err
}

// Unload has a router free a model's memory, and waits for that.
func (s *Server) Unload(ctx context.Context, id string) error {
	err := s.postModel(ctx, "/models/unload", id)
	if err == nil {
		_, err = s.awaitModel(ctx, id, func(m Routed) bool { return !m.Running() })
	}
	s.refresh(ctx)
	return err
}

func (s *Server) postModel(ctx context.Context, path, id string) error {
	return s.ask(ctx, path, map[string]string{"model": id}, new(any))
}

func (s *Server) refresh(ctx context.Context) {
	s.Forget()
	// If this fails, what is already known stays in use.
	_, _ = s.Recognize(ctx)
}

// awaitModel polls a model until wanted reports true for it.
func (s *Server) awaitModel(ctx context.Context, id string, wanted func(Routed) bool) (Routed, error) {
	for {
		models, err := s.Routed(ctx)
		if err != nil {
			return Routed{}, err
		}
		i := slices.IndexFunc(models, func(m Routed) bool { return m.ID == id })
		if i < 0 {
			return Routed{}, fmt.Errorf("the router has no model %q; %s", id, s.remedies.ListRouterModels)
		}
		if wanted(models[i]) {
			return models[i], nil
		}
		select {
		case <-ctx.Done():
			return Routed{}, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}
