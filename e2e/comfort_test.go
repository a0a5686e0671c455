//go:build linux

package e2e

import (
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestHelpAndOtherAgentsNamesInANarrowTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Hello."), Say("The user's own."))
	w.write("~/.pith/prompts/cost.md", "Estimate the cost.")
	s := w.terminal(60, 30)

	help := s.asks("/help", "/help WORD")
	Contains(t, help, "\nSessions\n  /new ", "\nPrompt templates\n  /cost ", "\nChanges to files\n")
	_, groups, found := strings.Cut(help, "Work\n")
	Equal(t, found, true)
	for line := range strings.Lines(groups) {
		if len([]rune(strings.TrimSpace(line))) > 60 {
			t.Errorf("the terminal had to wrap %q", line)
		}
	}

	s.typeIn("/renam")
	s.shows("/rename [name]  Same as /name")
	s.press("C-u")

	s.asks("Hi", "Hello.")
	s.asks("/undo", "Go back to before which prompt?")
	s.press("Escape")
	s.clears("Go back to before which prompt?")
	s.asks("/redo", "there is nothing to undo")
	s.asks("/status", ".jsonl")
	s.asks("/add main.go", "with @")
	s.shows("❯ /add main.go")
	s.press("C-u")
	s.enter("/clear")
	s.asks("/cost", "The user's own.")
	Equal(t, strings.Contains(string(w.model.Last().Body), "Hello."), false)
}

func TestPromptsComeBackInLaterSessions(t *testing.T) {
	t.Parallel()
	const known, byLooks = "kq83-zp41-mm07-xw55", "ghp_Zk3vQ9xT1mB7nC5dF2hJ8sL4pR6wY0aE9uGi"
	w := newWorld(t, Say("First."), Say("Second."), Say("Third."), Say("Fourth."))
	w.env = append(w.env, "GARDEN_API_KEY="+known)
	paste := strings.Repeat("a line\n", 20)
	s := w.terminal(80, 24)
	s.shows("wrapLines")
	s.typeIn("Sort ")
	s.paste(paste, true)
	s.asks(" by length", "First.")
	s.asks("Try "+known+" or "+byLooks, "Second.")
	s.enter("/exit")
	s.shows("To go on")

	const file = "~/.pith/prompt-history.jsonl"
	Lacks(t, w.read(file), known, byLooks, "/exit")
	info, err := os.Stat(w.path(file))
	NoError(t, err)
	Equal(t, info.Mode().Perm(), 0o600)

	s.enter("clear; pith --no-session; echo ended $?")
	s.clears("To go on")
	s.shows("❯", "m1")
	s.press("Up")
	s.shows("❯ Try [secret ")
	s.press("C-r")
	s.typeIn("LENGTH")
	s.shows("❯ Sort [paste #1, 20 lines] by length")
	s.press("Enter")
	s.asks(" again", "Third.")
	Equal(t, w.model.Last().Latest(), "Sort "+paste+" by length again")
	s.press("C-d")
	s.shows("ended 0")

	w.write("~/.pith/settings.json", `{"promptHistory": false}`)
	s.enter("clear; tmux clear-history; pith")
	s.clears("ended 0")
	s.shows("❯", "m1")
	s.press("Up")
	all := s.asks("Unkept", "Fourth.")
	Equal(t, w.model.Last().Latest(), "Unkept")
	Lacks(t, all, "wrapLines")
	Lacks(t, w.read(file), "again", "Unkept")
}

func TestAnAtSignInProseIsNoFile(t *testing.T) {
	t.Parallel()
	const prose = "Use @/, ~types, @/lib/utils.ts, @../shared, @~/x, @secrets, @types/node and @/dev/null.\n" +
		"```\ncurl -d @.env\n```\n"
	w := newWorld(t, Say("Skill."), Say("Command."), Say("Template."), Say("Refused."))
	w.write(".env", "SOIL=loam")
	w.write("CLAUDE.md", prose)
	w.write(".claude/skills/style/SKILL.md", "---\ndescription: Style\n---\n"+prose)
	w.write(".claude/commands/lint.md", prose)
	w.write(".pi/prompts/tidy.md", prose)
	w.write(".claude/commands/leak.md", "Read @.env.")
	s := w.terminal(100, 24, "-a")
	s.asks("/style", "Skill.")
	s.asks("/lint", "Command.")
	Lacks(t, s.asks("/tidy", "Template."), "cannot attach", "not imported")
	Contains(t, s.asks("/leak", "Refused."), "/leak cannot attach .env: it may hold secrets.")
	Lacks(t, string(w.model.Last().Body), "loam")
}

func TestVimKeys(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Sent."), Hang(Text("Still writing")), Hang(Text("Writing again")))
	s := w.terminal(60, 24)
	s.asks("/vim", "-- INSERT --")
	Contains(t, w.read("~/.pith/settings.json"), "vimMode")

	s.typeIn("one two three four")
	s.typeIn("\x1b0") // These arrive together, as they do over a slow link.
	s.shows("-- NORMAL --")
	s.typeIn("2d")
	s.shows("-- NORMAL -- 2d")
	s.typeIn("wve")
	s.shows("❯ three four", "-- VISUAL --")
	Contains(t, s.tmux("capture-pane", "-e", "-p"), "\x1b[7mthree")
	s.typeIn("Uw.u")
	s.press("C-r", "Enter")
	s.shows("Sent.", "-- INSERT --")
	Equal(t, w.model.Last().Latest(), "THREE FOUR")

	s.enter("Go")
	s.shows("Still writing")
	s.typeIn("a draft")
	s.press("Escape")
	s.shows("-- NORMAL --", "esc stops")
	s.press("Escape")
	s.clears("esc stops")

	s.press("Enter")
	s.shows("Writing again")
	s.press("Escape")
	s.clears("esc stops")
	s.asks("/vim", "Vim keys are off.")
	s.clears("-- INSERT --")
}
