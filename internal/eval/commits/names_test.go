package commits

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestAPromptLeavesOutTrailers(t *testing.T) {
	c := commit{id: "0123456789abcdef", message: "Fix: sort by/../name\n\nNote: keep it stable.\n\nSigned-off-by: A <a@example.com>\n"}
	Equal(t, c.prompt(), "Make this change to the project:\n\nFix: sort by/../name\n\nNote: keep it stable.\n")
	Equal(t, c.taskName(), "0123456789-fix-sort-by-name")
}
