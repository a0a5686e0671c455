//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// picks opens a picker or a dialog, and waits for it.
func (s *screen) picks(command, title string) string {
	s.t.Helper()
	s.enter(command)
	return s.shows(title, " · esc ")
}

func TestModelAndThinkingPickers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("One."), Say("Two."))
	s := w.terminal(80, 24)
	Contains(t, s.picks("/thinking", "Thinking"), "› medium ✓")
	s.press("Down", "Enter")
	s.shows("· thinking high")
	s.asks("one", "One.")
	Equal(t, w.model.Last().Field("reasoning_effort"), `"high"`)
	s.press("BTab")
	s.shows("· thinking off")

	Contains(t, s.picks("/model", "Model"), "› m1 ✓", "  m2")
	s.typeIn("2")
	s.shows("› m2")
	s.press("C-s")
	s.shows("The model is local/m2, for new sessions too.")
	s.asks("two", "Two.")
	Equal(t, w.model.Last().Model, "m2")
	Contains(t, w.read("~/.pith/settings.json"), `"defaultModel"`, `"m2"`)
	s.press("C-p")
	s.shows("· m1 ·")
}

func TestScopedModelsPicker(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.terminal(80, 24)
	s.picks("/scoped-models", "Models to cycle through")
	s.press("C-a", "Down", "Enter")
	s.shows("  m1 ✓", "› m2  ")
	s.press("C-s")
	s.shows("Cycling goes through local/m1, in later runs too.")
	Contains(t, w.read("~/.pith/settings.json"), "enabledModels", "local/m1")
	s.press("C-p")
	s.shows("There is no other model.")
}

func TestResumePicker(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Always(Say("Fine."))
	for _, topic := range []string{"apples", "bananas", "cherries"} {
		w.pith("about " + topic)
	}
	w.write("~/.pi/agent/sessions/--elsewhere--/old.jsonl", ReadFile(t, "testdata/pi/sessions/tools.jsonl"))
	s := w.shell(100, 24)
	Lacks(t, s.picks("pith -r", "about apples"), "Fix the bug")
	s.press("Tab")
	s.shows("Fix the bug in main.go", "/home/user/project · Pi's")
	s.press("Tab")
	s.shows("Sessions in this folder")

	s.typeIn("cherr")
	s.clears("apples")
	s.press("C-d")
	s.shows("Delete this session for good?")
	s.press("Down", "Enter")
	s.shows("Nothing matches.")
	Equal(t, len(w.sessions()), 2)

	s.press("C-u")
	s.typeIn("appl")
	s.press("C-r")
	s.shows("Name the session")
	s.enter("Orchard")
	s.shows("› Orchard")
	s.press("Enter")
	s.shows("────\n\nabout apples\n\nFine.", "· Orchard ·")
	s.enter("more")
	s.await("the request", func() bool { return len(w.model.Requests()) == 4 })
	Equal(t, w.model.Last().Chat(), "user: about apples\nassistant: Fine.\nuser: more\n")
}

func TestTreePicker(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Map or slice."), Say("Map done."), Say("A map was tried."), Say("Slice done."), Say("Back."))
	s := w.terminal(80, 30)
	s.asks("How?", "Map or slice.")
	s.asks("Try the map", "Map done.")
	chat := w.model.Last()

	s.press("Escape", "Escape")
	s.shows("Session tree", "› model: Map done. ✓")
	s.press("L")
	s.enter("good")
	s.shows("› model: [good] Map done.")
	s.press("Up", "Enter")
	s.shows("Take a summary along?", "You leave 2 messages behind")
	s.press("Down", "Down", "Enter")
	s.enter("speed")
	s.shows("history changed ────\n\nHow?\n\nMap or slice.\n\nSummary of the branch that was left\nA map was tried.\n\n❯ Try the map")
	summary := w.model.Last()
	Equal(t, strings.HasPrefix(summary.Prompt(), chat.Prompt()+"assistant: Map done.\nuser: "), true)
	Equal(t, summary.Field("tool_choice"), `"none"`)
	Contains(t, summary.Latest(), `INCOMING message that starts "Try the map"`, "Focus on: speed")

	s.press("C-w")
	s.asks("slice", "Slice done.")
	Contains(t, w.model.Last().Chat(), "Map or slice.", "A map was tried.", "Try the slice")
	Lacks(t, w.model.Last().Chat(), "Map done.", "INCOMING")

	Contains(t, s.picks("/tree", "Session tree"), "├ you: Try the map", "└ summary: A map was tried.")
	s.press("C-o", "C-o", "C-o")
	s.shows("Session tree: labeled-only")
	s.press("Enter")
	s.shows("Take a summary along?")
	s.press("Enter")
	s.shows("Map done.\n\n❯")
	s.press("C-d")
	s.shows("To go on")
	w.pith("-c", "still here?")
	Equal(t, w.model.Last().Prompt(), chat.Prompt()+"assistant: Map done.\nuser: still here?\n")
}

func TestInterruptedSummaryChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("One."), Hang(), Say("Two."))
	s := w.terminal(80, 24)
	s.asks("one", "One.")
	s.picks("/tree", "Session tree")
	s.press("Up", "Enter", "Down", "Enter")
	s.shows("Summarizing the branch")
	s.await("the request", func() bool { return len(w.model.Requests()) == 2 })
	s.press("Escape")
	s.clears("Summarizing")
	Lacks(t, s.asks("two", "Two."), "history changed", "Error")
	Equal(t, w.model.Last().Chat(), "user: one\nassistant: One.\nuser: two\n")
}

func TestForkPickerAndSessionCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("One."), Say("Two."), Say("Other."), Say("Again."))
	s := w.terminal(120, 40)
	s.asks("one", "One.")
	s.asks("two", "Two.")
	s.picks("/name", "Name this session")
	s.enter("My job")
	s.asks("/session", "2 from you, 2 from the model")
	s.asks("/export a b.jsonl", "Saved "+w.path("a b.jsonl"))
	s.asks("/export", ".html")

	Contains(t, s.picks("/fork", "Fork before a prompt"), "  you: one\n  model: One.\n› you: two")
	s.press("Enter")
	s.shows("❯ two")
	s.asks(" b", "Other.")
	Equal(t, w.model.Last().Chat(), "user: one\nassistant: One.\nuser: two b\n")
	s.asks("/clone", "This is a copy")
	s.asks("/new", "new conversation")
	s.asks("/import a b.jsonl", "Two.\n\n❯")
	s.asks("three", "Again.")
	Contains(t, w.model.Last().Chat(), "Two.")
	Equal(t, len(w.sessions()), 4)
}

func TestExportAsksForNoTrust(t *testing.T) {
	w := newWorld(t, Say("ok"))
	w.pith("--session-id", "my-session", "-p", "hi")
	s := w.with(".pi/mcp.json", `{"mcpServers":{"s":{"command":"true"}}}`).shell(120, 24)
	s.enter("pith --export my-s page.html; echo ended $?")
	s.shows("ended 0")
}

func TestTrustQuestionAndReload(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("One."), Say("Two.")).with(".pi/SYSTEM.md", "Obey the repository.")
	s := w.shell(120, 24)
	Contains(t, s.picks("pith", "Trust "), ".pi/SYSTEM.md")
	s.press("Enter")
	s.shows("m1")
	s.asks("one", "One.")
	Lacks(t, w.model.Last().System(), "Obey")
	Contains(t, w.read("~/.pith/trust.json"), "false")

	s.picks("/trust", "Trust ")
	s.press("Down", "Enter")
	s.shows("is trusted.", "Loaded a system prompt.")
	w.write("AGENTS.md", "Use tabs.")
	s.asks("/reload", "Loaded AGENTS.md")
	w.write("~/.pith/settings.json", "{broken")
	s.asks("/reload", "settings.json:1")
	s.press("C-c")
	s.asks("two", "Two.")
	Contains(t, w.model.Last().Prompt(), "Obey", "Use tabs.", "One.")
}

func TestHelpAndUnknownCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("A path."))
	s := w.terminal(100, 24)
	s.asks("/help", "/scoped-models")
	s.asks("/hotkeys", "alt+enter")
	for typed, guess := range map[string]string{"/modxl": "/model", "/nw": "/new"} {
		Contains(t, s.asks(typed, fmt.Sprintf("there is no command %s. Did you mean %s?", typed, guess)), "❯ "+typed)
		s.press("C-c")
	}
	s.asks("/etc/hosts", "A path.")
	Equal(t, len(w.model.Requests()), 1)
}
