package agent

import (
	"context"

	"github.com/pith/pith/tool"
)

// Presenter returns a session's tools as the model is told of them. It may reword some, and leave out others, which
// can still be called. It must not change its argument, and equal arguments must give equal results, or the cache is lost.
type Presenter func(offered []tool.Tool) []tool.Tool

type presenterKey struct{}

// WithPresenter returns the context for making a session that has a presenter. That is no option, so that it stays out of the public API.
func WithPresenter(ctx context.Context, present Presenter) context.Context {
	return context.WithValue(ctx, presenterKey{}, present)
}

// PresenterFrom returns the value of [WithPresenter], or else one that changes nothing.
func PresenterFrom(ctx context.Context) Presenter {
	if present, ok := ctx.Value(presenterKey{}).(Presenter); ok {
		return present
	}
	return func(offered []tool.Tool) []tool.Tool { return offered }
}
