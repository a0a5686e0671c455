// Package conversation takes what the model has been shown from a session to the tools that write files.
package conversation

import (
	"context"

	"github.com/pith/pith/llm"
)

// View is a session as a tool may look into it.
type View struct {
	// Messages returns the conversation since its last compaction.
	Messages func() []*llm.Message
	// Mask returns a text as the model would get it, without the session's secrets.
	Mask func(text string) string
}

type key struct{}

// With returns a context whose tool calls can look into a session.
func With(ctx context.Context, view View) context.Context {
	return context.WithValue(ctx, key{}, view)
}

// From returns the view of [With]. A tool that is run outside a session has none.
func From(ctx context.Context) (View, bool) {
	view, ok := ctx.Value(key{}).(View)
	return view, ok
}
