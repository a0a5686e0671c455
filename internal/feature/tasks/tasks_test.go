package tasks

import (
	"context"
	"fmt"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// sleeper is a sandbox whose scripts are durations. Each prints a line, sleeps for that time, and says whether it was in the background.
type sleeper struct{ sandbox.Sandbox }

func (sleeper) Run(ctx context.Context, command sandbox.Command) (int, error) {
	duration, err := time.ParseDuration(command.Script)
	if err != nil {
		return 0, err
	}
	_, _ = io.WriteString(command.Stdout, "began\n")
	select {
	case <-time.After(duration):
		_, err = fmt.Fprintln(command.Stdout, "background:", isClosed(command.Background))
		return 0, err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// silentModel answers at once, with nothing of interest.
type silentModel struct{}

func (silentModel) Stream(context.Context, *llm.Request, func(llm.Delta)) (*llm.Message, error) {
	return &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("ok")}, StopReason: llm.StopDone}, nil
}

// bench is a session in fake time, whose commands move after two minutes.
type bench struct {
	t       *testing.T
	tasks   *Tasks
	steered chan struct{}
}

func inFakeTime(t *testing.T, test func(*testing.T, bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := bench{t: t, tasks: &Tasks{Changed: func(int) {}}, steered: make(chan struct{})}
		session, err := pith.New(t.Context(), pith.Options{
			Model: llm.Model{Provider: "p", ID: "m"}, Provider: silentModel{},
			Sandbox:    sleeper{sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{"TMPDIR=" + t.TempDir()}})},
			Extensions: []pith.Extension{b.tasks.Extension(Options{MoveAfter: 2 * time.Minute})},
		})
		NoError(t, err)
		test(t, b)
		NoError(t, session.Close())
		Equal(t, len(b.tasks.List()), 0)
	})
}

// call returns the text of a call's result or error, and the fake time that it took.
func (b bench) call(arguments string) (text string, took time.Duration) {
	s := b.tasks.current()
	began := time.Now()
	result, err := Bash().Run(context.WithValue(b.t.Context(), scopeKey{}, s), tool.Call{Arguments: []byte(arguments), Sandbox: s.session.Sandbox(), Steered: b.steered})
	if err != nil {
		return err.Error(), time.Since(began)
	}
	return result.Content.Text(), time.Since(began)
}

func TestHowLongACommandHoldsItsCall(t *testing.T) {
	for _, c := range []struct {
		name, arguments, want string
		steered               bool
		took                  time.Duration
	}{
		{name: "a short command", arguments: `{"command":"119s"}`, want: "background: false", took: 119 * time.Second},
		{name: "a long command", arguments: `{"command":"1h"}`, want: "began\n\n[Still running after 2m 00s", took: 2 * time.Minute},
		{name: "a timeout of ten minutes", arguments: `{"command":"1h","timeout":600}`, want: "timed out", took: 10 * time.Minute},
		{name: "a longer timeout", arguments: `{"command":"1h","timeout":601}`, want: "moved to the background", took: 2 * time.Minute},
		{name: "run_in_background", arguments: `{"command":"1h","run_in_background":true}`, want: "It runs as task t1", took: startingTime},
		{name: "one that ends at once", arguments: `{"command":"50ms","run_in_background":true}`, want: "true\n\n[It ran as task t1", took: 50 * time.Millisecond},
		{name: "a quick command before a message", arguments: `{"command":"1s"}`, steered: true, want: "background: false", took: time.Second},
		{name: "a slow one before a message", arguments: `{"command":"1h","timeout":600}`, steered: true, want: "sent a message", took: 2 * time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFakeTime(t, func(t *testing.T, b bench) {
				if c.steered {
					close(b.steered)
				}
				text, took := b.call(c.arguments)
				Contains(t, text, c.want)
				Equal(t, took, c.took)
			})
		})
	}
}

func TestEachWaitIsLongerUntilTheResultComes(t *testing.T) {
	inFakeTime(t, func(t *testing.T, b bench) {
		b.call(`{"command":"100m"}`)
		for _, minutes := range []time.Duration{2, 4, 8, 16, 32, 32} {
			text, took := b.call(`{"command":"wait t1"}`)
			Contains(t, text, "task t1 is still running")
			Equal(t, took, minutes*time.Minute)
		}
		for range 2 {
			text, _ := b.call(`{"command":"wait t1"}`)
			Equal(t, text, "began\nbackground: true\n")
		}
		synctest.Wait()
		Equal(t, len(b.tasks.current().session.Messages()), 0)
	})
}

func TestTheNumberOfTasksIsBounded(t *testing.T) {
	inFakeTime(t, func(t *testing.T, b bench) {
		for range maxStarted {
			b.call(`{"command":"9h","run_in_background":true}`)
		}
		text, _ := b.call(`{"command":"9h","run_in_background":true}`)
		Contains(t, text, "8 tasks are running", "t1, t2")
		for range maxRunning - maxStarted {
			text, _ = b.call(`{"command":"9h"}`)
			Contains(t, text, "moved to the background")
		}
		text, _ = b.call(`{"command":"9h"}`)
		Contains(t, text, "began\n", "could not move to the background")
		text, _ = b.call(`{"command":"kill t1 t2"}`)
		Contains(t, text, "Task t1 is stopped.", "Task t2 is stopped.")
		Equal(t, len(b.tasks.List()), maxRunning-2)
	})
}

func TestRemindersEnd(t *testing.T) {
	inFakeTime(t, func(t *testing.T, b bench) {
		b.call(`{"command":"9h"}`)
		for range maxReminders {
			Equal(t, b.tasks.Remind(t.Context()), true)
			Equal(t, b.tasks.Remind(t.Context()), false)
			b.call(`{"command":"wait t1","timeout":1}`)
		}
		Equal(t, b.tasks.Remind(t.Context()), false)
	})
}

// moveAfter is the user, who moves the running command after some time. The outcome is there once the call has returned.
func (b bench) moveAfter(delay time.Duration) (outcome <-chan string) {
	moved := make(chan string, 1)
	time.AfterFunc(delay, func() {
		ids, err := b.tasks.MoveToBackground()
		moved <- fmt.Sprint(ids, err)
	})
	return moved
}

func TestTheUserMovesACommandOrEndsAWait(t *testing.T) {
	inFakeTime(t, func(t *testing.T, b bench) {
		Equal(t, <-b.moveAfter(0), "[] no command of the model's is running")

		moved := b.moveAfter(time.Second)
		text, took := b.call(`{"command":"5m","timeout":600}`)
		Contains(t, text, "began\n", "The user does not want to wait", "task t1")
		Equal(t, took, time.Second)
		Equal(t, <-moved, "[t1] <nil>")

		b.call(`{"command":"9h","run_in_background":true}`)
		moved = b.moveAfter(time.Second)
		text, took = b.call(`{"command":"wait t2 t1"}`)
		Contains(t, text, "task t1 is still running", "task t2 is still running")
		Equal(t, took, time.Second)
		Equal(t, <-moved, "[t1] <nil>")

		text, _ = b.call(`{"command":"wait t1","timeout":600}`)
		Equal(t, text, "began\nbackground: true\n")
	})
}

func TestACommandThatCannotMoveStaysInItsCall(t *testing.T) {
	inFakeTime(t, func(t *testing.T, b bench) {
		for range maxRunning {
			b.call(`{"command":"9h"}`)
		}
		moved := b.moveAfter(time.Second)
		text, _ := b.call(`{"command":"1m"}`)
		Equal(t, text, "began\nbackground: false\n")
		Contains(t, <-moved, "32 tasks are running", "/tasks stop")
	})
}

func TestOnlyWholeLinesOfTheLatestOutputAreKept(t *testing.T) {
	recent := newRecentOutput()
	for line := range 100_000 {
		_, _ = fmt.Fprintf(recent, "line %d\n", line)
	}
	text, whole := recent.text()
	Equal(t, whole, false)
	Equal(t, len(text) <= 2*recentBytes, true)
	Equal(t, text[:len("line ")], "line ")
	Contains(t, text, "line 90000\n", "line 99999\n")
}
