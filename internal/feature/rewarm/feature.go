package rewarm

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/llm"
)

// Feature warms the cache, in a pith that waits for a user.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "rewarm",
		Setup: setUp,
	}
}

func setUp(ctx context.Context, agent *feature.Agent) (pith.Hooks, error) {
	if agent.Host.OneShot {
		return pith.Hooks{}, nil
	}
	opts := Options{
		Allowed: agent.MayWarm,
		Shape: func(ctx context.Context, req *llm.Request) template.Shape {
			return models.Shape(ctx, agent.Session.Routed().Provider, req)
		},
		Progress: agent.Host.Warming,
	}
	if opts.Progress == nil {
		opts.Progress = func(llm.Progress) {}
	}
	return Extension(opts).Setup(ctx, agent.Session)
}
