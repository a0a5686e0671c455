//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestListsOfMessagesAndSessionsSayWhatEachIs(t *testing.T) {
	t.Parallel()
	// Two reads run side by side. A hook holds the first until the result of the second is stored.
	const hold = `grep -q held.txt || exit 0; until grep -rq parkedResult\" ~/.pith/sessions; do sleep 0.01; done`
	w := newWorld(t,
		Stream(Call(0, "read", `{"path":"held.txt"}`), Call(1, "read", `{"path":"a.txt"}`)),
		Say("The mask is on."), Hang(Thought("Pondering")), Say("Forked."))
	w.with("held.txt", "slow\n").with("a.txt", "quick\n")
	w.write("~/.claude/settings.json", `{"hooks":{"PostToolUse":[{"hooks":[{"type":"command","command":`+JSON(hold)+`}]}]}}`)
	s := w.terminal(100, 40)
	s.asks("look", "The mask is on.")
	s.enter("again")
	s.shows("Pondering")
	s.press("Escape")
	s.clears("esc stops")

	s.enter("/swipe list")
	s.shows("1 *  the interrupted thought “Pondering”")
	s.enter("/cache")
	s.shows("the call to read “held.txt” and 1 more")
	s.picks("/tree", "model: (interrupted, only thinking) Pondering")
	Lacks(t, s.all(), "The run was aborted.", `{"path"`)
	s.press("Escape")

	s.enter("/copy mask")
	s.shows("copy 1 message with “mask”.")
	s.enter("/copy cloak")
	s.shows("copy the text itself")
	s.enter("/export page.html")
	s.shows("Saved ")
	Lacks(t, w.read("page.html"), "pith.parkedResult", "<span>result</span>")

	s.enter("/fork mask")
	s.shows("This is a fork.")
	s.asks("another way", "Forked.")
	s.picks("/resume", "Sessions in this folder")
	s.shows("fork: another way", "from “look”", "\n  look ")
}
