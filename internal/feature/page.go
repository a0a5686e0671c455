package feature

import (
	"github.com/pith/pith"
	"github.com/pith/pith/llm"
)

// Page is something long that the user reads in the terminal's pager. It has one of Diffs, Text and Messages.
type Page struct {
	Title string
	// Diffs are shown in colour, file by file. Start is the index of the file to begin at.
	Diffs []pith.FileDiff
	Start int
	// Text returns the output of a program, which may have colours.
	Text func() string
	// Messages returns a conversation. Its last message may be a reply that is still being written.
	Messages func() []*llm.Message
	// Changed, if set, receives whenever Text or Messages has more to show. The pager then asks again, and follows the end.
	Changed <-chan struct{}
	// Actions are what keys can do. Each closes the page, and the [Pick] has the index of the file in view.
	Actions []Action
}
