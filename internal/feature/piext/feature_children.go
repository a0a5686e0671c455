package piext

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/llm"
)

// childMethods returns the methods behind the ModelRuntime of Pi's SDK, which may be in another process than the host.
func (b *bridge) childMethods() map[string]link.Method {
	credentials := func(ctx context.Context, _ *link.Caller, name modelName) (object, error) {
		return b.credentials(ctx, name)
	}
	return map[string]link.Method{
		"models":      link.NewMethod(b.modelsForChild),
		"credentials": link.NewMethod(credentials),
		"streamModel": link.NewMethod(b.streamForChild),
	}
}

// modelsForChild answers with the usable models, and with the name of the session's.
func (b *bridge) modelsForChild(ctx context.Context, _ *link.Caller, query modelQuery) (object, error) {
	models, err := b.listModels(ctx, query)
	var current modelName
	if open := b.host.Agent().Model(); open != nil {
		current = modelName{Provider: open.Model.Provider, ID: open.Model.ID}
	}
	return object{"models": models, "current": current}, err
}

func (b *bridge) streamForChild(ctx context.Context, caller *link.Caller, r modelRequest) (*llm.Message, error) {
	if b.host.Session() == nil {
		return nil, errors.New("that cannot be done while extensions load; do it on session_start")
	}
	r.child = caller
	return b.streamModel(ctx, r)
}
