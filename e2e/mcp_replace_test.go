//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestAddingAnMCPServerKeepsTheEntryThatItReplaces(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	for range 2 {
		w.pith("mcp", "add", "db", "--env", "KEY=only-copy", "--", "old")
	}
	Equal(t, w.has("~/.pith/replaced"), false)
	said := w.pith("mcp", "add", "db", "--", "new").stdout
	Contains(t, said, "The entry that it replaces is in ~/.pith/replaced/")
	Lacks(t, said+w.read("~/.pith/mcp.json"), "only-copy")
	Contains(t, ReadFile(t, onlyMatch(t, w.path("~/.pith/replaced/*"))), `"db"`, "only-copy")
}
