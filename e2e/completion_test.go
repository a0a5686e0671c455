//go:build linux

package e2e

import (
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestShellsCompleteCommandsAndFlags(t *testing.T) {
	t.Parallel()
	for shell, start := range map[string]string{
		"bash": "bash --rcfile script", "fish": "fish -C 'source script'", "zsh": "zsh -f",
	} {
		t.Run(shell, func(t *testing.T) {
			needProgram(t, shell)
			w := emptyWorld(t)
			w.with("script", w.pith("completion", shell).stdout).with("notes.txt", "")
			stored, err := os.ReadDir(w.home)
			NoError(t, err)
			Equal(t, len(stored), 0)
			s := w.shell(100, 40)
			s.enter("exec " + start)
			if shell == "zsh" {
				s.enter("autoload compinit; compinit -u; source script")
			}
			s.enter("echo ready-$HOME")
			s.shows("ready-/")
			for _, line := range list("pith doc|tor", "pith mcp rem|ove", "pith env up x --workt|ree", "pith -p --no-ses|sion", "pith --export not|es.txt",
				"pith --mode j|son", "pith --thinking xh|igh", "pith mcp add --exposure hi|dden") {
				typed, rest, _ := strings.Cut(line, "|")
				s.press("C-u")
				s.typeIn(typed)
				s.press("Tab")
				s.shows(typed + rest)
			}
		})
	}
}
