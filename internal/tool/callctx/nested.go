package callctx

import (
	"context"
	"encoding/json"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Nested describes a call that another tool makes. Its result goes to that tool, and the model does not see it.
type Nested struct {
	// ParentID is the id of the call that makes this one.
	ParentID string
	// SetValue lets the tool's Run give its result as JSON too, for a caller that computes with it. The
	// value is masked like the result, and is dropped if a hook changes the result's content.
	SetValue func(json.RawMessage)
	// AsData says that the caller is a script. It wants a text whole and exact, without notes for a reader.
	AsData bool
	// Written returns the [Record.Written] of the calls so far.
	Written func() []string
	// RanElsewhere is for a hook that has had another process run the call. It makes that content count as the tool's own.
	RanElsewhere func(llm.Content)
}

// WantsData reports whether a call is nested, and has [Nested.AsData].
func WantsData(ctx context.Context) bool {
	nested := NestedFrom(ctx)
	return nested != nil && nested.AsData
}

type nestedKey struct{}

// WithNested returns the context for the hooks and the tool of a nested call. With nil, it is for the model's own calls.
func WithNested(ctx context.Context, nested *Nested) context.Context {
	return context.WithValue(ctx, nestedKey{}, nested)
}

// NestedFrom returns the value of [WithNested]. It is nil for a call that the model has made.
func NestedFrom(ctx context.Context) *Nested {
	nested, _ := ctx.Value(nestedKey{}).(*Nested)
	return nested
}

// Record is what a result keeps of the calls that its tool made, in Pi's format. It never has their results.
type Record struct {
	Calls []RecordedCall `json:"calls"`
	// Complete is false if calls or arguments were left out for their size.
	Complete bool `json:"complete"`

	// The other fields are pith's own.

	// Later counts the calls that were left out.
	Later int `json:"later,omitzero"`
	// Written has the value of "written" in the details of each result that has one.
	// With it, the write tool knows the files that nested calls have made.
	Written []string `json:"written,omitzero"`
}

// RecordedCall is one call in a [Record].
type RecordedCall struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// ArgumentsBytes is the size of arguments that were left out.
	ArgumentsBytes int    `json:"argumentsBytes,omitzero"`
	Status         string `json:"status"`
	DurationMs     int64  `json:"durationMs"`
	Error          string `json:"error,omitzero"`
}

// The statuses of a [RecordedCall]. Pi also has "unfinished".
const (
	StatusOK    = "ok"
	StatusError = "error"
)

// RecordOf returns the record of a tool's result. It is empty if the tool made no calls.
func RecordOf(result *llm.Message) (record Record) {
	if len(result.NestedCalls) > 0 {
		_ = jsonio.Unmarshal(result.NestedCalls, &record) // A damaged record is shown as far as it can be read.
	}
	return record
}
