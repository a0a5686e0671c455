//go:build linux

package e2e

import (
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
	for line := range strings.Lines(help[strings.Index(help, "Work\n"):]) {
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
