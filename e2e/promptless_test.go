//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestASessionWithoutAPromptIsStored(t *testing.T) {
	t.Parallel()
	const block = `<pi_edit id="-1" role="assistant">I will write the file.</pi_edit>`
	t.Run("an assistant block and /continue", func(t *testing.T) {
		w := newWorld(t, writeCall("a"), Say("Written."), Say("ok"))
		w.pith("-p", block, "/continue")
		Contains(t, ReadFile(t, w.session()), "I will write the file.", "Written.")
		w.pith("-c", "-p", "and now?")
		Contains(t, w.model.Last().Prompt(), "Written.")
	})
	t.Run("an assistant block alone", func(t *testing.T) {
		w := newWorld(t)
		w.pith("-p", block)
		Contains(t, ReadFile(t, w.session()), "I will write the file.")
	})
	for _, command := range []string{"/clone", "/fork 0"} {
		t.Run("the copy that "+command+" makes", func(t *testing.T) {
			w := newWorld(t)
			w.pith("-p", block, command)
			Equal(t, len(w.sessions()), 2)
		})
	}
	t.Run("a reply to an extension's message", func(t *testing.T) {
		w := newWorld(t, Say("Noted.")).withExtension("a", `pi.registerCommand("note", {
			handler: (text: string) => pi.sendMessage({customType: "note", content: text}, {triggerTurn: true})});`)
		p := w.start("--mode", "rpc")
		p.prompt("/note buy seeds")
		Contains(t, ReadFile(t, w.session()), "buy seeds", "Noted.")
	})
	t.Run("but not one that has only settings", func(t *testing.T) {
		w := newWorld(t)
		w.pith("-p", "/name empty", "/thinking high", "/plan")
		Equal(t, len(w.sessions()), 0)
	})
}
