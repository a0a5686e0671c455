package feature

import (
	"context"

	"github.com/pith/pith/llm"
)

// SideScreen is a [UI] that can have a question answered beside the conversation, while it goes on taking input.
type SideScreen interface {
	// AskAside shows the question, and calls answer on a goroutine of its own, with a context that the user can end.
	// It fails while an earlier question is open. Stop ends the context, and returns once answer has.
	AskAside(question string, answer func(context.Context, SideView) error) (stop func(), err error)
}

// SideView shows the answer to one side question.
type SideView interface {
	// Busy says what the question is waiting for.
	Busy(status string)
	// Grow shows a piece of the reply.
	Grow(llm.Delta)
	// End replaces the pieces by the answer, which is Markdown and may be empty, and by a remark on how that ended, if any.
	// It must be called once.
	End(answer, remark string)
}
