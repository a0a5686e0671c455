package callctx

import "context"

// Change is what a call to edit or write has done to a file.
type Change struct {
	Path string
	// Before is "" for a new file.
	Before, After string
}

// Reviewer returns a remark on a change for the call's result, or "".
type Reviewer func(context.Context, Change) string

type reviewerKey struct{}

// WithReviewer returns a context in which edit and write show their changes to a reviewer.
func WithReviewer(ctx context.Context, r Reviewer) context.Context {
	return context.WithValue(ctx, reviewerKey{}, r)
}

// HasSecret reports whether the session masks something in a text. A mask does not cover
// a part of a secret or a changed one, so a result must not quote pieces of such a text.
func HasSecret(ctx context.Context, text string) bool {
	view, ok := ConversationFrom(ctx)
	return ok && view.Mask(text) != text
}

// Review returns the remark of the context's reviewer, or "" if it has none.
func Review(ctx context.Context, change Change) string {
	review, ok := ctx.Value(reviewerKey{}).(Reviewer)
	if !ok {
		return ""
	}
	return review(ctx, change)
}
