//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestChangesInTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("sed -i s/old/new/ a.txt b.txt; touch c.txt"), Hang(Text("And then"))).with("a.txt", "old one\n").with("b.txt", "old two\n")
	w.write("~/.pith/settings.json", `{"defaultTools":["+subagent"]}`)
	s := w.terminal(60, 40)
	s.enter("go")
	s.shows("And then")
	s.enter("/diff")
	s.shows("Last run (+2 -2)")
	s.press("u")
	s.shows("Cannot take back while the model works")
	Equal(t, w.read("a.txt"), "new one\n")
	s.press("q")
	s.shows("And then")
	s.press("Escape")
	s.shows("Changed a.txt, b.txt, c.txt (+2 -2) · /diff")

	s.enter("/diff")
	s.shows("Last run (+2 -2)", "old one", "new two", "take back")
	Contains(t, s.tmux("capture-pane", "-e", "-p"), "\x1b[31m-1 ", "\x1b[32m+1 ")
	s.press("u")
	Lacks(t, s.shows("Took back a.txt", "Last run (+1 -1)"), "old one")
	Equal(t, w.read("a.txt")+w.read("b.txt"), "old one\nnew two\n")
	s.press("q")
	s.shows("Restored: a.txt")

	w.model.Then(Hang(Thought("Let me see.")), Say("1. The word in b.txt is wrong."))
	s.enter("/review")
	s.shows("Reviewing · thinking")
	s.press("Escape")
	s.clears("Reviewing")
	s.enter("/review")
	s.shows("Review of b.txt, c.txt (+1 -1)", "1. The word in b.txt is wrong.")
	Lacks(t, w.model.Last().Chat(), "a.txt")

	w.model.Then(Say("I agree."))
	Equal(t, strings.Count(s.asks("Is it?", "I agree."), "Changed "), 1)
	Contains(t, w.model.Last().Chat(), "a.txt is as it was earlier", "The word in b.txt is wrong.")

	delegate := Use("subagent", `{"tasks":[{"agent":"general-purpose","task":"do it"}]}`)
	w.model.Then(delegate, bashCall("echo helped >d.txt"), Say("Did it."), Say("Delegated."))
	s.asks("Have it done.", "Changed d.txt (+1 -0) · /diff")

	wait, during := w.turnstile()
	w.model.Then(bashCall(wait+"; echo late >>b.txt"), Say("It runs."), Say("It has ended."))
	s.enter("Take your time.")
	during(func() {
		s.press("C-b")
		s.shows("It runs.")
		s.clears("esc stops")
	})
	s.shows("It has ended.", "Changed b.txt (+1 -0) while a command ran · /diff")

	s.enter("/diff session")
	s.shows("Session (+3 -1) · 1/3 b.txt", "changed while a command ran")
	s.press("Right", "Right")
	Lacks(t, s.shows("3/3 d.txt", "+1 helped"), "+2 late")
	s.press("Left")
	s.shows("2/3 c.txt")
}

func TestChangesWithoutATerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("echo two >>a"), Say("Added.")).with("a", "one\n")
	const patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n one\n+two\n"
	o := w.pith("-p", "go")
	Equal(t, o.stdout, "Added.\n")
	Equal(t, o.stderr, "pith: Changed a (+1 -0) · /diff\n")
	Equal(t, w.pith("-c", "-p", "/diff").stdout, patch)
	w.model.Then(Say("No fault."))
	Equal(t, w.pith("-c", "-p", "/review").stdout, "No fault.\n")
	w.fails("leave out --no-session", "--no-session", "-p", "/diff")

	w.model.Then(bashCall("echo three >b"), Fail(400, "broken"))
	w.fails("Changed b (+1 -0)", "-c", "-p", "more")
	Contains(t, w.pith("-c", "-p", "/diff revert b").stdout, "Removed: b")
	o = w.pith("-c", "-p", "/diff")
	Equal(t, o.stdout, "")
	Contains(t, o.stderr, "there is no change by the last run")

	p := w.start("--mode", "rpc", "-c")
	Equal(t, p.does("/diff session"), patch)
	w.model.Then(Say("Still none."), Say("ok"))
	Equal(t, p.does("/review session"), "Still none.")
	Contains(t, w.sends(p), "b no longer exists")
	p.does("/rewind 3")
	Equal(t, w.read("a"), "one\n")
}
