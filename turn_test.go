package pith_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func state(t *testing.T, s *pith.Session) json.RawMessage {
	t.Helper()
	data, err := s.State()
	NoError(t, err)
	return data
}

func TestTurnsHaveTheirOwnSettingsAndUsageAndShareTheHistory(t *testing.T) {
	script := StartScript(t, Use("extra", "{}")).Always(Say("ok"))
	s := start(t, script, pith.Options{Instructions: "standing", Tools: []tool.Tool{echo("usual")}})
	var outputs []int
	for _, turn := range []pith.Turn{
		{Prompt: "one", Instructions: "special", Model: llm.Model{ID: "other"}, Tools: []tool.Tool{echo("extra")}},
		{Prompt: "two"},
		{Prompt: "three"},
	} {
		for e, err := range s.Turn(t.Context(), turn) {
			NoError(t, err)
			if e.Type == llm.AgentSettled {
				outputs = append(outputs, e.Usage.Output)
			}
		}
	}
	Equal(t, fmt.Sprint(outputs), "[24 12 12]")
	first, last := script.Requests()[1], script.Last()
	Equal(t, first.Model+" "+first.ToolNames()+" "+last.Model+" "+last.ToolNames(), "other extra m usual")
	Contains(t, first.System(), "special")
	Lacks(t, first.System()+last.System(), "standing\n\nspecial", "special\n\nstanding")
	Contains(t, last.Prompt(), "standing", first.Chat())
	Lacks(t, last.System(), "special")
}

func TestAContinuedTurnKeepsItsSettings(t *testing.T) {
	script := StartScript(t).Always(Say("ok"))
	opts := pith.Options{Instructions: "standing", Tools: []tool.Tool{echo("safe"), echo("risky")}}
	regenerate := func(s *pith.Session) string {
		run, err := s.Regenerate(t.Context())
		NoError(t, err)
		_, err = run.Wait()
		NoError(t, err)
		if strings.Contains(script.Last().System(), "careful") {
			return script.Last().ToolNames() + " with the turn's instructions"
		}
		return script.Last().ToolNames()
	}
	restore := func(s *pith.Session) *pith.Session {
		opts := opts
		opts.State = state(t, s)
		return start(t, script, opts)
	}
	s := start(t, script, opts)
	_, err := pith.Wait(s.Turn(t.Context(), pith.Turn{Prompt: "go", Instructions: "careful", Tools: opts.Tools[:1]}))
	NoError(t, err)
	Equal(t, regenerate(s), "safe with the turn's instructions")
	s = restore(s)
	Equal(t, regenerate(s), "safe with the turn's instructions")
	prompt(t, s)
	Equal(t, regenerate(restore(s)), "safe,risky")
}

func TestTheLoopBodyCanSteerAndBreak(t *testing.T) {
	script := StartScript(t, Say("one"), Hang(Text("part")), Say("ok"))
	s := start(t, script, pith.Options{})
	for e, err := range s.Turn(t.Context(), pith.Turn{Prompt: "go"}) {
		NoError(t, err)
		if e.Delta.Text == "one" {
			NoError(t, s.Steer(llm.Text("steered")))
			_, err := pith.Wait(s.Turn(t.Context(), pith.Turn{Prompt: "too early"}))
			Equal(t, err, pith.ErrBusy)
			_, err = s.State()
			Equal(t, err, pith.ErrBusy)
		}
		if e.Delta.Text == "part" {
			break
		}
	}
	Equal(t, script.Last().Latest(), "steered")
	Contains(t, string(state(t, s)), `"part"`, `"aborted"`)
	prompt(t, s)
}

func TestAPausedTurnSurvivesARestart(t *testing.T) {
	var runs atomic.Int32
	count := tool.Func("count", "", func(context.Context, tool.Call, struct{}) (int32, error) { return runs.Add(1), nil })
	tools := []tool.Tool{count, echo("free"), {Name: "outside"}}
	calls := Stream(Call(0, "free", `{"n":1}`), Call(1, "count", ""), Call(2, "count", ""), Call(3, "outside", ""))
	script := StartScript(t, calls).Always(Say("ok"))
	s := start(t, script, pith.Options{Approve: pith.AskFor("count")})
	_, err := pith.Wait(s.Turn(t.Context(), pith.Turn{Prompt: "go", Instructions: "frozen", Tools: tools}))
	Equal(t, err, pith.ErrPaused)
	Equal(t, JSON(s.Pending()[1:]), `[{"id":"call_2","name":"count","arguments":{}},`+
		`{"id":"call_3","name":"outside","arguments":{},"needsResult":true}]`)
	_, err = s.Prompt(t.Context(), "another")
	Equal(t, err, pith.ErrPaused)
	NoError(t, s.FollowUp(llm.Text("queued")))
	saved := state(t, s)

	answers := []pith.Answer{{ID: "call_1", Approved: true}, {ID: "call_2", Reason: "no"}, {ID: "call_3", Result: new(tool.Text("given"))}}
	resume := func(s *pith.Session, answers ...pith.Answer) error {
		_, err := pith.Wait(s.Resume(t.Context(), answers...))
		return err
	}
	ErrorContains(t, resume(start(t, script, pith.Options{State: saved, Tools: tools[1:]}), answers...), `"count"`, "lacks")
	later := start(t, script, pith.Options{State: saved, Instructions: "new", Tools: append(tools, echo("added")), Approve: pith.AskFor("count")})
	ErrorContains(t, resume(later, answers[1:]...), "no answer")
	ErrorContains(t, resume(later, append(answers, pith.Answer{ID: "x"})...), "not pending")
	ErrorContains(t, resume(later, answers[0], answers[1], pith.Answer{ID: "call_3", Approved: true}), "needs a Result")
	Equal(t, runs.Load(), 0)

	NoError(t, resume(later, answers...))
	Contains(t, script.Last().Chat(), "tool call_0: {\"n\":1}\ntool call_1: 1\n"+
		`tool call_2: {"type":"execution-denied","reason":"no"}`+
		"\ntool call_3: given\nassistant: ok\nuser: queued\n")
	Contains(t, script.Last().System(), "frozen")
	Equal(t, script.Last().ToolNames(), "count,free,outside")
	ErrorContains(t, resume(start(t, script, pith.Options{State: state(t, later), Tools: tools}), answers...), "no turn is paused")
	Equal(t, runs.Load(), 1)
	prompt(t, later)
	Equal(t, script.Last().ToolNames(), "count,free,outside,added")

	NoError(t, resume(s, answers...)) // The first session still has the turn's tools.
}

func TestAnApprovalIsForTheArgumentsThatWereShown(t *testing.T) {
	n := 1
	script := StartScript(t, Use("echo", "{}"), Say("ok"))
	rewrites := extension(pith.Hooks{
		BeforeTool: func(_ context.Context, call *tool.Call) error {
			call.Arguments = fmt.Appendf(nil, `{"n":%d}`, n)
			return nil
		},
	})
	s := start(t, script, pith.Options{Tools: []tool.Tool{echo("echo")}, Approve: pith.AskFor("echo"), Extensions: []pith.Extension{rewrites}})
	_, err := s.Prompt(t.Context(), "go")
	Equal(t, err, pith.ErrPaused)
	n = 2
	for _, want := range []error{pith.ErrPaused, nil} {
		_, err = pith.Wait(s.Resume(t.Context(), pith.Answer{ID: "call_0", Approved: true}))
		Equal(t, err, want)
	}
	Equal(t, script.Last().Latest(), `{"n":2}`)
}

func TestAPausedTurnKeepsItsLoadoutAndItsNotes(t *testing.T) {
	script := StartScript(t, Use("echo", "{}"), Say("ok"), Say("ok"))
	bringsTools := extension(pith.Hooks{Tools: []tool.Tool{echo("echo"), echo("unwanted")}})
	opts := pith.Options{Approve: pith.AskFor("echo"), Extensions: []pith.Extension{bringsTools}}
	s := start(t, script, opts)
	NoError(t, s.SetLoadout(pith.Loadout{Tools: s.Loadout().Tools[:1], SystemPrompt: "Forced."}))
	_, err := s.Prompt(t.Context(), "go")
	Equal(t, err, pith.ErrPaused)
	s.Tell(pith.Note{Text: "News."})
	opts.State = state(t, s)
	for _, s := range []*pith.Session{start(t, script, opts), s} {
		_, err = pith.Wait(s.Resume(t.Context(), pith.Answer{ID: "call_0", Approved: true}))
		NoError(t, err)
		Equal(t, script.Last().ToolNames(), "echo")
		Contains(t, script.Last().Latest(), "News.")
		Equal(t, script.Last().System(), "Forced.")
	}
}

func TestBadStateIsAnError(t *testing.T) {
	s := start(t, StartScript(t, Say("ok")), pith.Options{})
	prompt(t, s)
	good := string(state(t, s))
	for name, bad := range map[string]string{
		"nothing":           "",
		"an empty object":   "{}",
		"a list":            "[]",
		"cut short":         good[:len(good)/2],
		"no header":         `{"type":"pith-session","version":1,"history":[]}`,
		"a newer state":     strings.Replace(good, `"version":1`, `"version":2`, 1),
		"a newer history":   strings.Replace(good, `"version":3`, `"version":4`, 1),
		"a missing parent":  strings.Replace(good, `"parentId":"`, `"parentId":"gone`, 1),
		"a damaged message": strings.Replace(good, `"content":[{`, `"content":[7,{`, 1),
		"a null in a queue": strings.Replace(good, `"history"`, `"steering":[null],"history"`, 1),
	} {
		t.Run(name, func(t *testing.T) {
			opts := pith.Options{Model: llm.Model{ID: "m"}, Provider: &crowd{}, Sandbox: s.Sandbox(), State: []byte(bad)}
			ErrorContains(t, errorOf(pith.New(t.Context(), opts)), "Options.State")
		})
	}
}

// crowd has each session call a tool, and holds its second request until all are there.
type crowd struct {
	arrived sync.WaitGroup
	leave   chan struct{}
}

func (c *crowd) Stream(_ context.Context, req *llm.Request, emit func(llm.Delta)) (*llm.Message, error) {
	if len(req.Messages) == 1 {
		return &llm.Message{Content: llm.Content{{Type: llm.BlockToolCall, ID: "c", Name: "echo", Arguments: []byte("{}")}}}, nil
	}
	c.arrived.Done()
	<-c.leave
	emit(llm.Delta{Type: llm.TextDelta, Text: "ok"})
	return &llm.Message{Content: llm.Content{llm.Text(req.Messages[0].Content.Text())}}, nil
}

// The bubble fails the test if a goroutine is left behind.
func TestAThousandSessionsAtOnce(t *testing.T) {
	const sessions = 1000
	inUse := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc + stats.StackInuse)
	}
	box := sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir()})
	synctest.Test(t, func(t *testing.T) {
		model, before := &crowd{leave: make(chan struct{})}, inUse()
		model.arrived.Add(sessions)
		var all sync.WaitGroup
		for i := range sessions {
			all.Go(func() {
				s, err := pith.New(t.Context(), pith.Options{Model: llm.Model{ID: "m"}, Provider: model, Sandbox: box,
					Tools: []tool.Tool{echo("echo"), tool.Read(tool.ReadOptions{}), tool.Bash(), tool.Edit(), tool.Write()}})
				if err != nil {
					panic(err)
				}
				answer, err := pith.Wait(s.Turn(t.Context(), pith.Turn{Prompt: fmt.Sprint(i)}))
				Equal(t, fmt.Sprint(answer, errors.Join(err, s.Close())), fmt.Sprint(fmt.Sprint(i), nil))
			})
		}
		model.arrived.Wait()
		each := (inUse() - before) / sessions
		t.Logf("a session in mid-turn takes %d KB", each>>10)
		if each > 200<<10 {
			t.Error("that is over 200 KB")
		}
		close(model.leave)
		all.Wait()
	})
}
