// Package origin tells the layers below a provider which conversation a request belongs to.
// The server that pith runs needs that to keep a saved cache for each session.
package origin

import (
	"context"
	"path/filepath"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Origin is where a request comes from. Request and Log are nil for a question that belongs to no session.
type Origin struct {
	Log     *history.Log
	Request *llm.Request
	// Warming marks a request that only fills the server's cache.
	Warming bool
}

type contextKey struct{}

// Mark returns a context for the request that o describes.
func Mark(ctx context.Context, o Origin) context.Context {
	return context.WithValue(ctx, contextKey{}, o)
}

// Of returns the origin with which ctx was marked, or else the zero value.
func Of(ctx context.Context) Origin {
	o, _ := ctx.Value(contextKey{}).(Origin)
	return o
}

// Resumable reports whether a later pith can go on with the conversation.
// It cannot with a subagent's, or with one that is only in memory.
func (o Origin) Resumable() bool {
	return o.Log != nil && o.Log.Path() != "" && filepath.Dir(o.Log.Path()) != history.Annex(o.Log.Header().ParentSession)
}

// Blank reports whether the request only warms the cache for a session that has no message yet.
func (o Origin) Blank() bool { return o.Warming && len(o.Log.Messages()) == 0 }
