package server

import (
	"context"
	"errors"
	"strings"
	"syscall"

	"github.com/pith/pith/llm"
)

// Health is the state of a server whose request has gone silent.
type Health int

// The outcomes of [Server.Check].
const (
	// Working is also the answer when nothing can be told: a server that is busy
	// with a long prompt may be too slow to say so.
	Working Health = iota
	// Idle means that the server is up, but at work on nothing.
	Idle
	// Gone means that the process which took the request no longer listens.
	Gone
)

// Check finds out the state of a server that has gone silent. /health is requested only from a server that is known to answer it for
// free, because LiteLLM runs every model for that.
func (s *Server) Check(ctx context.Context, modelID string) Health {
	check := s.Known().Traits(modelID).check
	if check == nil {
		check = checkAt("models")
	}
	return check(ctx, s, modelID)
}

// checkAt returns a check that asks for a path, only to see whether the port is open.
func checkAt(path string) func(context.Context, *Server, string) Health {
	return func(ctx context.Context, s *Server, _ string) Health {
		if errors.Is(s.ask(ctx, path, nil, new(any)), syscall.ECONNREFUSED) {
			return Gone
		}
		return Working
	}
}

// Explain returns the failure of a request for a model, with the kind and the remedy that apply to this server.
func (s *Server) Explain(modelID string, err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	traits := s.Known().Traits(modelID)
	explained := *failure
	if s.keyRefused.Load() {
		explainRefusedKey(&explained)
	} else if traits.explain != nil {
		traits.explain(s, &explained)
	}
	// The servers that cut prompts are those whose default window is too small.
	if explained.Kind == llm.Overflow && traits.Overflow == Cuts {
		explained.Message += " (" + strings.TrimSuffix(traits.WindowRemedy, ".") + ")"
	}
	if explained.Kind == failure.Kind && explained.Message == failure.Message {
		return err
	}
	return &explained
}
