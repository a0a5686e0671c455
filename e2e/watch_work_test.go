//go:build linux

package e2e

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// inSteps returns a reply that sends one delta at once, and each further one when next is called. It ends with the last.
func inSteps(finish string, deltas ...string) (reply Reply, next func()) {
	steps := make(chan struct{}, len(deltas))
	reply = func(rw http.ResponseWriter, r *Request) {
		for i, delta := range deltas {
			if i > 0 {
				select {
				case <-steps:
				case <-r.HTTP.Context().Done():
					return
				}
			}
			Raw(Deltas(delta))(rw, r)
		}
		Raw(Finish(finish))(rw, r)
	}
	return reply, func() { steps <- struct{}{} }
}

func TestAKeyMovesACommandWhoseOutputThePagerFollows(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall(`echo $((6*7)); until [ -e go ]; do sleep 0.02; done; echo $((7*8)); sleep 999`), Say("Moved on."))
	s := w.terminal(100, 30)
	s.enter("Build")
	s.shows("\n42\n")
	s.press("C-b")
	s.shows("Moved on.", "/tasks t1 shows it", "1 task")
	Contains(t, w.model.Last().Latest(), "42\n", "moved to the background as task t1")

	s.enter("/tasks")
	s.shows("Background tasks", "· 42")
	s.press("Enter")
	s.shows("t1 $ echo", "q closes")
	w.write("go", "")
	s.shows("42\n56\n")
	s.press("C-k")
	s.shows("The task is stopped.")
	s.clears("1 task")
	s.enter("/tasks t1")
	s.shows("42\n56\n", "[Command cancelled]")
}

func TestASubagentIsWatchedWhileItWorks(t *testing.T) {
	t.Parallel()
	child, next := inSteps("tool_calls", Thought("Where are the beds?"), Text("I will look."),
		`{"tool_calls":[{"index":0,"id":"c","function":{"name":"bash","arguments":"{\"command\":\"echo $((6*7));"}}]}`,
		`{"tool_calls":[{"index":0,"function":{"arguments":"`+untilGo+`\"}"}}]}`)
	w := newWorld(t, handOver("", "general-purpose: Count the beds"), child, Say("Three beds."), Say("Counted."))
	w.model.Then(handOver(`"background":true,`, "Explore: Find the pond"))
	w.model.Always(func(rw http.ResponseWriter, r *Request) {
		if r.Latest() == "Find the pond" {
			Hang(Text("Looking north"))(rw, r)
		} else {
			Say("Meanwhile.")(rw, r)
		}
	})
	s := w.terminal(100, 30, "-t", "+subagent")
	s.enter("Count")
	s.shows("1. general-purpose: thinking", "/agents 1 shows its transcript")
	s.enter("/agents 1")
	s.shows("Where are the beds?", "q closes")
	next()
	s.shows("I will look.")
	next()
	s.shows("$ echo $((6*7));")
	next()
	s.shows("42\nearly\n", "It is still running.")
	w.write("go", "")
	s.shows("late", "Three beds.")
	s.press("q")
	s.shows("Counted.")

	s.asks("Find", "Meanwhile.")
	s.enter("/tasks t1")
	s.shows("Looking north", "q closes")
	s.press("C-k")
	s.shows("The task is stopped.")
	s.enter("/agents")
	s.shows("2. Explore: Find the pond", "stopped", "done")
	s.press("Down", "Enter")
	s.shows("Where are the beds?", "Three beds.")
}

func TestASideAnswerStreamsAndEscStopsOnlyIt(t *testing.T) {
	t.Parallel()
	answer, next := inSteps("stop", Thought("Let me recall."), Text("It is **still** growing"), Text(".\n\n```\n\tkeep  this\n```"))
	w := newWorld(t, bashCall(untilGo), answer, Hang(Text("Half an answer")), Say("Grown."))
	s := w.terminal(100, 30)
	s.enter("Grow")
	s.shows("\nearly\n")
	s.enter("/btw Is it ripe?")
	s.shows("/btw Is it ripe?", "Let me recall.", "Thinking about the side question")
	next()
	s.shows("It is still growing", "Answering the side question")
	next()
	all := s.shows("\n\tkeep  this\n", "The model will not remember this side answer.")
	Lacks(t, all, "Let me recall.")
	Equal(t, strings.Count(all, "It is still growing."), 1)

	s.enter("/btw And now?")
	s.shows("Half an answer")
	s.press("Escape")
	s.shows("The side question was interrupted.")
	w.write("go", "")
	s.shows("Grown.")
	Equal(t, w.model.Last().Latest(), "early\nlate\n")
	Lacks(t, ReadFile(t, w.session()), "ripe", "Half an answer")
}

func TestAProgramMovesACommandToTheBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall(untilGo), Say("Moved on."))
	p := w.start("--mode", "rpc")
	p.call("prompt", `"message":"go"`)
	p.until("type", "tool_execution_update")
	Contains(t, p.does("/tasks background"), "/tasks t1")
	Contains(t, p.does("/tasks t1"), "early\n", "It is still running.")
}

func TestASideAnswerHoldsNothingBack(t *testing.T) {
	t.Parallel()
	answer, next := inSteps("stop", Text("It is growing"), Text("."))
	w := newWorld(t, bashCall(untilGo), answer, Say("Left alone."), Hang(Text("Second answer")), Hang(Text("Third answer")))
	s := w.terminal(100, 30)
	s.enter("Grow")
	s.shows("\nearly\n")
	s.enter("/btw Is it ripe?")
	s.shows("It is growing")
	s.press("C-b")
	s.shows("/tasks t1 shows it", "Waiting for the side answer", "\nearly\n")
	Contains(t, ReadFile(t, w.session()), "moved to the background as task t1")
	s.enter("/btw And the pears?")
	s.shows("another side question is still open")
	s.enter("Do not pick it")
	Equal(t, strings.Count(s.shows("steering: Do not pick it"), "esc stops"), 1)
	next()
	s.shows("Left alone.")
	Equal(t, len(w.model.Requests()), 3)
	Equal(t, w.model.Last().Latest(), "Do not pick it")

	s.enter("/btw Second?")
	s.shows("Second answer")
	s.enter("/new")
	s.shows("The side question was interrupted.", "new conversation")
	s.enter("/btw Third?")
	s.shows("Third answer")
	s.enter("/quit")
	s.await("the end of the question", func() bool { return strings.Count(s.all(), "The side question was interrupted.") == 2 })
}

func TestWhatIsTypedDuringASlowCommandWaitsInView(t *testing.T) {
	t.Parallel()
	review, next := inSteps("stop", Thought("Again."), Text("No fault."))
	w := newWorld(t, Use("write", `{"path":"a.txt","content":"one\n"}`), Say("Written."), Hang(Thought("Hm.")), review, Say("Good."), Hang(Thought("Hm.")))
	s := w.terminal(100, 30)
	s.asks("Write", "Changed ")
	s.enter("/review")
	s.shows("Reviewing · thinking")
	s.enter("Fix it all")
	s.enter("!touch made")
	s.shows("waiting: Fix it all", "waiting: !touch made")
	s.press("Escape")
	s.clears("Reviewing")
	Lacks(t, s.shows("❯ Fix it all", "  !touch made"), "waiting:")
	Equal(t, len(w.model.Requests()), 3)

	s.press("C-c")
	s.enter("/review")
	s.shows("Reviewing · thinking")
	s.enter("Thanks")
	s.shows("waiting: Thanks")
	next()
	Lacks(t, s.shows("No fault.", "Good."), "waiting:")
	s.clears("esc stops")

	s.enter("/review session")
	s.shows("Reviewing · thinking")
	s.enter("One more")
	s.press("C-d")
	s.shows("Not sent: One more")
}
