package feature

import "github.com/pith/pith/llm"

// SideScreen is a [UI] that can show an answer beside the conversation while it is written.
type SideScreen interface {
	// SideAnswer shows the question, and then the pieces that grow is given. End must be called once.
	// It replaces them by the answer, which is Markdown and may be empty, and by a remark on how that ended, if any.
	SideAnswer(question string) (grow func(llm.Delta), end func(answer, remark string))
}
