package question

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
)

// Feature has the tool question.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "question",
		Tools: []feature.Tool{{Tool: Tool(askUser), Needed: permission.IsListed, Leading: true}},
	}
}

func askUser(ctx context.Context, q pith.Question) (string, error) {
	return feature.AgentOf(ctx).Session.Ask(ctx, q)
}
