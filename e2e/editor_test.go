//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestInterruptGivesQueuedTextBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Hang(Text("Once upon")), Use("bash", `{"command":"echo $$ > pid; sleep 600"}`))
	s := w.terminal(80, 24)
	s.enter("story")
	s.shows("Once upon")
	s.enter("shorter")
	s.typeIn("a poem")
	s.press("M-Enter")
	s.shows("steering: shorter", "follow-up: a poem")
	s.typeIn("draft")
	s.press("Escape")
	s.shows("Once upon\n\nInterrupted.\n\n❯ shorter\n\n  a poem\n\n  draft\n")
	Contains(t, ReadFile(t, w.session()), "Once upon", "aborted")

	s.press("Enter")
	s.await("the command", func() bool { pid, _ := os.ReadFile(w.path("pid")); return len(pid) > 0 })
	s.press("Escape")
	s.clears("esc stops")
	_, err := os.Stat("/proc/" + strings.TrimSpace(w.read("pid")))
	Equal(t, os.IsNotExist(err), true)
	Equal(t, len(w.model.Requests()), 2)
}

func TestEnterSteersAndAltEnterQueues(t *testing.T) {
	t.Parallel()
	gated, asked, open := Gate(Use("bash", `{"command":"true"}`))
	w := newWorld(t, gated, Say("Steered."), Say("Followed."))
	s := w.terminal(80, 24, "first")
	<-asked
	s.typeIn("later")
	s.press("M-Enter")
	s.enter("now")
	s.shows("steering: now")
	open()
	s.shows("\nnow\n\nSteered.\n\nlater\n\nFollowed.\n")
}

func TestPastes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Always(Say("ok"))
	s := w.terminal(80, 24)
	const lines = "one\n\ttwo  \n  three\n"
	big := strings.Repeat("a line\tof a log\n", 500)
	for i, c := range []struct {
		text, shown string
		bracketed   bool
	}{{lines, "three", true}, {lines, "three", false}, {big, "[paste #", true}} {
		s.paste(c.text, c.bracketed)
		s.await("the draft", func() bool { _, draft, _ := strings.Cut(s.all(), "❯"); return strings.Contains(draft, c.shown) })
		Equal(t, len(w.model.Requests()), i)
		s.press("Enter")
		s.await("the request", func() bool { return len(w.model.Requests()) > i })
		Equal(t, w.model.Last().Latest(), c.text)
		s.clears("esc stops")
	}
}

func TestEditingHistoryAndKeybindings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("One."), Say("Two.")).with("~/.pith/keybindings.json", `{"app.model.select":"f2"}`)
	s := w.terminal(80, 24)
	s.typeIn("alpha beta")
	s.press("C-w", "C-j", "C-y")
	s.asks("!", "One.")
	Equal(t, w.model.Last().Latest(), "alpha \nbeta!")
	s.asks("gamma", "Two.")
	s.press("C-r")
	s.typeIn("alp")
	s.shows("search history: alp", "❯ alpha")
	s.press("Escape", "Up")
	s.shows("❯ gamma")
	s.press("F2")
	s.shows("type to search")
}

func TestCompletionAndImages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Seen.")).with("docs/user guide.md", "").with("art/red dot.gif", dotGIF).with("~/.pith/prompts/review.md", "Review it.")
	s := w.terminal(80, 24)
	s.typeIn("/rev")
	s.shows("/review", "Review it.")
	s.press("C-c")
	s.typeIn("see @usgd")
	s.shows("user guide.md")
	s.press("Enter")
	s.typeIn("./do")
	s.press("Tab")
	s.shows(`❯ see @"docs/user guide.md" ./docs/`)
	s.asks(` and art/red\ dot.gif.`, "Seen.")
	Contains(t, w.model.Last().Latest(), "data:image/png;base64,")
}

func TestClipboardAndExternalEditor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Seen.")).with("dot.gif", dotGIF)
	w.write("~/bin/wl-paste", "#!/bin/sh\ncase \"$*\" in *list-types*|-l) echo image/gif;; *) cat dot.gif;; esac\n")
	NoError(t, os.Chmod(w.path("~/bin/wl-paste"), 0o700))
	w.env = append(w.env, "WAYLAND_DISPLAY=none", `EDITOR=f() { echo editing; read line; echo " $line" >> "$1"; }; f`)
	s := w.shell(120, 24)
	s.enter("PATH=~/bin:$PATH pith")
	s.shows("m1")
	s.press("C-v")
	s.shows("pith-image-")
	s.press("C-g")
	s.shows("editing")
	s.enter("what is it?")
	s.shows(".gif  what is it?")
	s.press("Enter")
	s.shows("Seen.")
	Contains(t, w.model.Last().Latest(), "what is it?", "data:image/png;base64,")
}

func TestAClipboardPastTheLimitIsLeftOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("~/bin/wl-paste", "#!/bin/sh\ncase \"$*\" in *list-types*|-l) echo text/plain;; *) yes | head -c 17000000;; esac\n")
	NoError(t, os.Chmod(w.path("~/bin/wl-paste"), 0o700))
	w.env = append(w.env, "WAYLAND_DISPLAY=none")
	s := w.shell(120, 24)
	s.enter("PATH=~/bin:$PATH pith")
	s.shows("m1")
	s.typeIn("kept")
	s.press("C-v")
	s.shows("over the limit of 16 MB")
	s.typeIn("!")
	s.shows("❯ kept!")
}

func TestCtrlCInTheExternalEditorKeepsTheDraft(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "EDITOR=echo editing; read line #")
	s := w.terminal(200, 24)
	s.typeIn("precious")
	s.press("C-g")
	s.shows("editing")
	s.press("C-c")
	s.shows("the draft is unchanged", "❯ precious")
	s.typeIn("!")
	s.shows("❯ precious!")
}

func TestStopFromOutside(t *testing.T) {
	t.Parallel()
	s := newWorld(t).terminal(80, 24)
	s.enter("!kill -STOP $PPID")
	s.shows("Stopped")
	s.enter("fg")
	s.await("raw mode", func() bool { _, after, _ := strings.Cut(s.all(), "Stopped"); return strings.Contains(after, "❯") })
	s.typeIn("ac")
	s.press("Left", "b")
	s.shows("❯ abc")
}

func TestShellCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Done."))
	s := w.terminal(80, 24)
	s.enter("!echo $((6*7)); exit 3")
	s.shows("\n42\nExit code 3.")
	s.enter("!!echo $((7*7))")
	s.shows("\n49\nThe model does not see this.")
	s.enter("!echo $((8*8)); sleep 600")
	s.shows("\n64\n")
	s.press("Escape")
	s.shows("\n64\nInterrupted.")
	s.asks("go", "Done.")
	Contains(t, w.model.Last().Latest(), "42", "64")
	Lacks(t, w.model.Last().Latest(), "49")
}

func TestTerminalIsRestored(t *testing.T) {
	t.Parallel()
	signal := func(names ...string) func(*screen) {
		return func(s *screen) {
			s.press("C-o") // the pager has the most to undo
			s.shows("q closes")
			for _, name := range names {
				s.finish(s.command("sh", "-c", fmt.Sprintf("kill -%s $(cat pid)", name)))
			}
		}
	}
	for name, leave := range map[string]func(*screen){
		"Ctrl+D":        func(s *screen) { s.press("C-d") },
		"Ctrl+C twice":  func(s *screen) { s.tmux("send-keys", "C-c", "C-c") },
		"/quit":         func(s *screen) { s.enter("/quit") },
		"Ctrl+Z":        func(s *screen) { s.press("C-z") },
		"SIGTERM":       signal("TERM"),
		"SIGQUIT":       signal("QUIT"),
		"SIGINT, twice": signal("INT", "INT"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newWorld(t, Use("bash", `{"command":"echo $PPID > pid"}`), Hang(Text("Once"))).shell(80, 24)
			s.enter("stty -g > ../stty; pith go")
			s.shows("Once")
			leave(s)
			s.isRestored()
			if name == "Ctrl+Z" {
				s.enter("fg")
				s.shows("esc stops")
				s.typeIn("back")
				s.shows("❯ back")
			}
		})
	}
}

func TestLeavingTheFirstRunRestoresTheTerminal(t *testing.T) {
	NeedIsolation(t)
	s := emptyWorld(t).shell(100, 30)
	s.enter("stty -g > ../stty; pith; echo code $?")
	s.shows("pith needs a model")
	s.press("Escape")
	s.shows("code 0")
	s.isRestored()
}
