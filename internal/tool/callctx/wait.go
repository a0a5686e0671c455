package callctx

import (
	"context"

	"github.com/pith/pith/llm"
)

type eventsKey struct{}

// WithEvents returns a context in which [Wait] sends its events to emit.
func WithEvents(ctx context.Context, emit func(llm.Event)) context.Context {
	return context.WithValue(ctx, eventsKey{}, emit)
}

// Wait tells the user what a run is waiting for, in a few words such as "Taking a checkpoint", until done is called.
func Wait(ctx context.Context, what string) (done func()) {
	emit, ok := ctx.Value(eventsKey{}).(func(llm.Event))
	if !ok {
		return func() {}
	}
	emit(llm.Event{Type: llm.WaitStart, Text: what})
	return func() { emit(llm.Event{Type: llm.WaitEnd, Text: what}) }
}
