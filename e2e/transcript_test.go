//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

var (
	paragraph = strings.Repeat("Wide 日本語 and narrow text run on. ", 9)[:340] + "end"
	codeBlock = "```go\nfunc main() {\n\tif x := 1; x > 0 {  \n\n\t\tprintln(\"" + strings.Repeat("long ", 30) + "\")\t// tab\n\t}\n}\n```"
)

// trickle sends a text a few bytes at a time, so that it is live for many frames.
func trickle(text string) Reply {
	return func(w http.ResponseWriter, r *Request) {
		for piece := range slices.Chunk([]rune(text), 7) {
			Raw(Deltas(Text(string(piece))))(w, r)
			time.Sleep(2 * time.Millisecond)
		}
		Raw(Finish("stop"))(w, r)
	}
}

func TestTextCopiesByteForByte(t *testing.T) {
	t.Parallel()
	answer := strings.Join([]string{paragraph, strings.Repeat("x", 80), codeBlock, strings.Repeat("tall ", 600) + "end", "Done."}, "\n\n")
	s := newWorld(t, trickle(answer)).terminal(80, 24)
	prompt := "Copy " + strings.Repeat("this ", 30) + "please"
	want := "\n\n" + prompt + "\n\n" + answer + "\n\n❯"
	Contains(t, s.asks(prompt, "Done."), want)
	for _, size := range [][2]int{{50, 24}, {120, 10}, {31, 40}, {80, 24}} {
		s.resize(size[0], size[1])
		all := s.shows(want)
		Equal(t, strings.Count(all, "❯"), 1)
		Equal(t, strings.Count(all, "thinking medium"), 1)
	}
	s.press("C-d")
	s.shows(answer + "\n\nTo go on: pith --session ")
}

func TestALineThatWasLeftOpenDoesNotShowThrough(t *testing.T) {
	t.Parallel()
	s := newWorld(t).shell(200, 24)
	s.enter("printf %0150d 0; pith")
	Lacks(t, s.shows("m1"), "0000000000")
}

func TestResizingWhileALineStreams(t *testing.T) {
	t.Parallel()
	rest, _, finish := Gate(Say("\nDone."))
	s := newWorld(t, Say(strings.Repeat("filler\n", 30)+"Ready."), func(w http.ResponseWriter, r *Request) {
		Raw(Deltas(Text(paragraph)))(w, r)
		rest(w, r)
	}).terminal(80, 30)
	s.asks("fill", "Ready.")
	s.enter("go")
	s.shows("end")
	s.typeIn("a draft 日本語 that is wider than the window will be")
	s.resize(45, 30)
	s.resize(100, 30)
	finish()
	s.shows("Done.")
	Contains(t, s.clears("esc stops"), "Ready.\n\ngo\n\n"+paragraph+"\nDone.\n\n❯ a draft 日本語 that is wider than the window will be\n")

	s.resize(5, 3)
	s.typeIn("語")
	s.resize(1, 1)
	s.resize(80, 30)
	s.shows("Ready.\n\ngo\n\n"+paragraph+"\nDone.\n", "will be語")
}

func TestEscapeSequencesNeverReachTheTerminal(t *testing.T) {
	t.Parallel()
	const hostile = "a\x1b]0;owned\a\x1b[2J\x1b[3J\x1b[?1049h\x1b[5A\x1bPq\x1b\\\u009b2Jb"
	w := newWorld(t,
		Stream(Thought(hostile), Text(hostile), Call(0, "bash", `{"command":"cat noise #\u001b[3J"}`), Call(1, "read", `{"path":"noise"}`), Call(2, hostile, `{}`)),
		Fail(400, hostile))
	w.write("noise", "10%\r99%\n\x1b[31mred\x1b[0m\n"+hostile)
	s := w.shell(80, 24)
	s.tmux("pipe-pane", "cat > "+w.path("~/raw"))
	s.enter("pith -n " + `$'\e]0;owned\a'`)
	s.shows("m1")
	Contains(t, s.asks("go", "Error: 400"), "\n99%\nred\nab\n")
	s.press("C-o")
	s.shows("q closes")
	s.press("q")
	s.enter("/tree")
	s.shows("Session tree")
	s.await("the recording", func() bool { return strings.Contains(w.read("~/raw"), "Session tree") })
	Lacks(t, w.read("~/raw"), "\x1b]0;", "\x1b[3J", "\x1bP", "\u009b")
	Equal(t, strings.Count(w.read("~/raw"), "\x1b[?1049h"), 1)
}

func TestToolCallsThinkingAndThePager(t *testing.T) {
	t.Parallel()
	command := "until [ -e go ]; do echo waiting; sleep 0.05; done; seq 100 # " + strings.Repeat("long ", 20) + "end"
	w := newWorld(t,
		Stream(Thought("First thought."), Call(0, "edit", `{"path":"main.go","oldText":"a - b","newText":"a + b"}`), Call(1, "bash", `{"command":`+JSON(command)+`}`)),
		Say("Done."), Stream(Thought("Second thought."), Text("Done again.")))
	w.write("main.go", buggy)
	s := w.terminal(80, 30) // for any pager, tmux splits a wrapped line that crosses the top of the screen
	s.enter("go")
	s.shows("First thought.", "waiting", "Running")
	w.write("go", "")
	s.shows("Done.")
	all := s.clears("esc stops")
	Contains(t, all, "\n$ "+command+"\n… ", "earlier lines (ctrl+o)\n95\n", "● edit main.go · +1 -1", "\n+3 func add(a, b int) int { return a + b }\n")
	Lacks(t, all, "\nwaiting", "\n50\n")
	Contains(t, s.tmux("capture-pane", "-e", "-p", "-S", "-"), "\x1b[32m+3 func", "\x1b[31m-3 func")

	s.press("C-t")
	Lacks(t, s.asks("again", "Done again."), "Second thought.")
	Contains(t, w.read("~/.pith/settings.json"), "hideThinkingBlock")
	before := s.all()
	s.press("C-o")
	s.shows("$ "+command+"\n", "q closes")
	s.enter("/50")
	s.shows("\n51\n")
	s.press("G")
	s.shows("Second thought.")
	s.press("q")
	Equal(t, s.clears("q closes"), before)
}

func TestFooter(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Raw(Deltas(Text("Done."))+`data: {"choices":[{"delta":{},"finish_reason":"stop"}],`+
		`"usage":{"prompt_tokens":88800,"completion_tokens":2150,"prompt_tokens_details":{"cached_tokens":44400}}}`+"\n\n"))
	w.write("~/.pith/models.json", strings.Replace(w.modelsJSON(), `"id":"m1"`, `"id":"m1","contextWindow":262144,`+
		`"cost":{"input":9,"output":9,"cacheRead":9,"cacheWrite":9,"tiers":[{"inputTokensAbove":50000,"input":1,"output":1,"cacheRead":1,"cacheWrite":1}]}`, 1))
	w.write(".git/HEAD", "ref: refs/heads/topic\n")
	s := w.terminal(160, 24)
	Lacks(t, s.shows("project (topic) · m1 · thinking medium · ?/256k"), "$")
	s.enter("go")
	s.shows("↑43k ↓2.1k R43k CH50.0% $0.091 · 89k/256k (34.7%)")
	s.enter("/settings")
	s.enter("tokenCount")
	s.shows("1000")
	s.press("Escape")
	s.shows("↑44k ↓2.1k R44k CH50.0% $0.091 · 91k/262k (34.7%)")
}

func TestWaitingIsShown(t *testing.T) {
	t.Parallel()
	progress := func(processed int) Reply {
		return Raw(fmt.Sprintf(`data: {"prompt_progress":{"total":1000000,"cache":0,"processed":%d}}`+"\n\n", processed))
	}
	write, _, read := Gate(func(w http.ResponseWriter, r *Request) {
		for r.HTTP.Context().Err() == nil {
			Raw(Deltas(Text("word ")))(w, r)
			time.Sleep(20 * time.Millisecond)
		}
	})
	w := newWorld(t, func(w http.ResponseWriter, r *Request) {
		progress(0)(w, r)
		time.Sleep(100 * time.Millisecond)
		progress(10)(w, r)
		write(w, r)
	}, Fail(503, "Loading model"))
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":30000}}`)
	s := w.terminal(80, 24)
	s.enter("go")
	s.shows("Reading 977k tokens ────", " left")
	read()
	s.shows("tok/s")
	s.press("Escape")
	s.shows("Interrupted.")
	s.enter("again")
	s.shows("503: Loading model; trying again.", "Retrying in 2", "attempt 1")
	s.press("Escape")
	s.clears("Retrying")
}

func TestBoxedLook(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("alpha beta gamma delta epsilon zeta eta theta iota Done."))
	w.write("~/.pith/settings.json", `{"padLines":true,"messageBackground":true}`)
	s := w.terminal(40, 24)
	Contains(t, s.asks("go", "Done."), fmt.Sprintf("\n %-39s\n", "go"), fmt.Sprintf("\n %-39s\n", "alpha beta gamma delta epsilon zeta"))
	Equal(t, regexp.MustCompile(`\x1b\[(48;|100m|4\dm)`).MatchString(s.tmux("capture-pane", "-e", "-p")), true)
}

func TestColours(t *testing.T) {
	t.Parallel()
	colour := regexp.MustCompile(`\x1b\[(\d+;)*(3[0-8]|9[0-7])[;m]`)
	w := newWorld(t).with("~/.pi/agent/themes/mine.json", `{"name":"mine","vars":{"pink":201},"colors":{"accent":"pink"}}`)
	s := w.terminal(80, 24, "--use-theme", "mine")
	Contains(t, s.tmux("capture-pane", "-e", "-p"), "\x1b[38;5;201m❯")

	w = newWorld(t, Use("edit", `{"path":"main.go","oldText":"a - b","newText":"a + b"}`), Say(codeBlock+"\nDone.")).with("main.go", buggy)
	w.env = append(w.env, "NO_COLOR=1")
	s = w.terminal(80, 24, "--use-theme", "dark")
	s.asks("go", "Done.")
	Equal(t, colour.FindString(s.tmux("capture-pane", "-e", "-p", "-S", "-")), "")
}

func TestLongRunEndsWithANotification(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Quick."), Use("bash", `{"command":"sleep 1"}`), Say("Slow."))
	w.write("~/.pith/settings.json", `{"notifyAfterSeconds":1}`)
	s := w.terminal(80, 24)
	s.tmux("pipe-pane", "cat > "+w.path("~/raw"))
	s.asks("one", "Quick.")
	s.asks("two", "Slow.")
	s.await("the notification", func() bool {
		return strings.Contains(w.read("~/raw"), "Slow.") && strings.Contains(w.read("~/raw"), "\x1b]9;pith has finished\a")
	})
}
