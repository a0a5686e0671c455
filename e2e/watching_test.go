//go:build linux

package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	. "github.com/pith/pith/internal/testkit"
)

// halting sends the start of a reply, and the rest once goOn is called.
func halting(start []string, rest Reply) (reply Reply, goOn func()) {
	gated, _, goOn := Gate(rest)
	return func(w http.ResponseWriter, r *Request) {
		Raw(Deltas(start...))(w, r)
		gated(w, r)
	}, goOn
}

// moreArguments is a delta that adds to the arguments of the first call.
func moreArguments(text string) string {
	return `{"tool_calls":[{"index":0,"function":{"arguments":` + JSON(text) + `}}]}`
}

func TestACallAndASummaryAreShownWhileTheyAreWritten(t *testing.T) {
	t.Parallel()
	write, finishWrite := halting([]string{Call(0, "write", `{"path":"a b.py","content":"def one():\n    return 1`)}, Stream(moreArguments(`\n"}`)))
	command, finishCommand := halting([]string{Call(0, "bash", `{"command":"until [ -e go ]; do`)}, Stream(moreArguments(` sleep 0.05; done"}`)))
	summary, finishSummary := halting([]string{Text("The first half, "), Text("so far")}, Say(", and the rest."))
	answer, finishAnswer := halting(nil, Say("See `a b.py:2`, not `absent.py`."))
	w := newWorld(t, write, command, answer, summary)
	s := w.terminal(100, 30)

	s.enter("go")
	s.shows("● write a b.py · 2 lines\ndef one():\n    return 1\n", "Writing a call to write")
	s.press("C-o")
	s.shows("    return 1\n", "q closes")
	s.press("q")
	finishWrite()
	s.shows("\n$ until [ -e go ]; do\n", "Writing a call to bash")
	finishCommand()

	// The footer counts the reply whose call is running, and each step has its own time.
	s.shows("Running · 1s", "↓24", "ctrl+b twice backgrounds")
	w.write("go", "")
	s.shows("Waiting for the model · 0s")
	finishAnswer()
	s.shows("See a b.py:2, not absent.py.")
	Equal(t, strings.Count(s.clears("esc stops"), "def one():"), 1)

	links := regexp.MustCompile(`\x1b\]8;[^;]*;file://[^/]*(/[^\x1b]*)`).FindAllStringSubmatch(s.tmux("capture-pane", "-e", "-p", "-S", "-"), -1)
	Equal(t, len(links), 2)
	for _, link := range links {
		Equal(t, link[1], w.path("a%20b.py"))
	}

	s.enter("/compact 0")
	s.shows("The first half, so far", "Writing the summary", "tok/s")
	finishSummary()
	s.shows("Compacted from")
	Equal(t, strings.Count(s.clears("esc stops"), "The first half, so far"), 1)
	s.comesToRest()
}

func TestTheStatusNamesWhatACallWaitsFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Hello."), Use("write", `{"path":"a","content":"a"}`), Say("Done."))
	w.write("~/.claude/settings.json", `{"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"until [ -e go ]; do sleep 0.05; done"}]}]}}`)
	s := w.terminal(60, 24)
	s.asks("hello", "Hello.")
	var locks []string
	s.await("the first checkpoint", func() bool {
		locks, _ = filepath.Glob(w.path("~/.pith/checkpoints/*/lock"))
		return len(locks) == 1
	})
	lock := flock.New(locks[0])
	NoError(t, lock.Lock())

	s.enter("go")
	Lacks(t, s.shows("Running a PreToolUse hook"), "Writing a call")
	w.write("go", "")
	s.shows("Taking a checkpoint")
	NoError(t, lock.Close())
	s.shows("Done.")
}

func TestKeysEndTheThinkingACallAndACommand(t *testing.T) {
	t.Parallel()
	s := newWorld(t, Hang(Thought("On and on")), Say("Four."), Hang(Call(0, "bash", `{"command":"rm -rf bu`))).terminal(60, 24)
	s.enter("go")
	s.shows("On and on", "ctrl+n answers")
	s.press("C-n")
	s.shows("On and on\n\nYou have ended the thinking.\n\nFour.")
	Lacks(t, s.clears("esc stops"), "Interrupted", "Error")

	s.enter("again")
	s.shows("$ rm -rf bu")
	s.press("Escape")
	s.shows("$ rm -rf bu\nThis call was not run.\n\nInterrupted.")

	s.enter("!sleep 600")
	s.shows("Running your command", "esc stops")
	s.press("Escape")
	s.clears("Running your command")
}

func TestNoticesWrapAtWordsAndFollowTheTextBeforeThem(t *testing.T) {
	t.Parallel()
	again, _, goOn := Gate(Say("Anew."))
	w := newWorld(t, Raw(Deltas(Text("Half a line"))), again, Fail(400, strings.Repeat("unbroken ", 9)+"end"))
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1}}`)
	s := w.terminal(40, 24)
	s.enter("go")
	inOrder := regexp.MustCompile(`(?s)Half a line.*again\.`)
	Equal(t, inOrder.MatchString(s.shows("trying again.")), true)
	goOn()
	s.shows("Anew.")
	Equal(t, inOrder.MatchString(s.clears("esc stops")), true)
	s.enter("again")
	s.shows("\nError: 400: unbroken unbroken unbroken\nunbroken unbroken unbroken unbroken\nunbroken unbroken end\n")
}
