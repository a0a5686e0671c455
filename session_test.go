package pith_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func start(t testing.TB, script *Script, opts pith.Options) *pith.Session {
	t.Helper()
	opts.Model.ID = "m"
	opts.Sandbox = sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{}})
	if script != nil {
		opts.Provider = provider.ChatCompletions(provider.Endpoint{BaseURL: script.URL + "/v1"})
	}
	s, err := pith.New(t.Context(), opts)
	NoError(t, err)
	t.Cleanup(func() { NoError(t, s.Close()) })
	return s
}

func prompt(t testing.TB, s *pith.Session) *llm.Message {
	t.Helper()
	reply, err := s.Prompt(t.Context(), "go")
	NoError(t, err)
	return reply
}

// quotedKey has characters that JSON escapes.
const quotedKey = `sk-made-up-"7Hq2<Lx9>Zr4Tb8Wn3`

func onlyQuotedKey() []string { return []string{quotedKey} }

// echo returns its arguments.
func echo(name string) tool.Tool {
	return tool.Tool{
		Name: name, Parameters: []byte(`{"type":"object","properties":{"n":{"type":"integer"}}}`),
		Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
			return tool.Text(string(call.Arguments)), nil
		},
	}
}

func extension(hooks pith.Hooks) pith.Extension {
	return pith.Extension{Name: "test", Setup: func(context.Context, *pith.Session) (pith.Hooks, error) { return hooks, nil }}
}

func TestReadsRunSideBySideAndAreRecordedInOrder(t *testing.T) {
	second := make(chan struct{})
	waits, signals := echo("waits"), echo("signals")
	waits.ReadOnly, signals.ReadOnly = true, true
	waits.Run = func(context.Context, tool.Call) (tool.Result, error) { <-second; return tool.Text("first"), nil }
	script := StartScript(t, Stream(Call(0, "waits", ""), Call(1, "signals", "")), Say("ok"))
	s := start(t, script, pith.Options{Tools: []tool.Tool{waits, signals}, OnEvent: func(e llm.Event) {
		if e.Type == llm.ToolEnd && e.Call.Name == "signals" {
			close(second)
		}
	}})
	prompt(t, s)
	Equal(t, s.Messages()[3].ToolName+" "+s.Messages()[4].ToolName, "waits signals")
}

func TestEveryCallGoesThroughThePipelineInOrder(t *testing.T) {
	var steps []string
	record := func(step string, call tool.Call) { steps = append(steps, step+string(call.Arguments)) }
	script := StartScript(t, Use("echo", `{"n":"1"}`), Say("ok"))
	s := start(t, script, pith.Options{Extensions: []pith.Extension{
		extension(pith.Hooks{
			Tools:      []tool.Tool{echo("echo")},
			PermitTool: func(_ context.Context, call tool.Call) error { record("permit", call); return nil },
			AfterTool: func(_ context.Context, call tool.Call, result *tool.Result) error {
				record("after", call)
				*result = tool.Text(strings.Repeat("line\n", 100000))
				return nil
			},
		}),
		extension(pith.Hooks{BeforeTool: func(_ context.Context, call *tool.Call) error {
			record("before", *call)
			call.Arguments = []byte(`{"n":"2"}`)
			return nil
		}}),
	}})
	t.Setenv("TMPDIR", t.TempDir())
	prompt(t, s)
	Equal(t, strings.Join(steps, " "), `before{"n":1} permit{"n":2} after{"n":2}`)
	Contains(t, script.Last().Chat(), `[call_0 echo {"n":"1"}]`)
	Equal(t, strings.Count(script.Last().Latest(), "line\n"), 2000)
}

func TestFaultyToolsAndGuardsCostOneCall(t *testing.T) {
	for want, hooks := range map[string]pith.Hooks{
		"not today":         {PermitTool: func(context.Context, tool.Call) error { return errors.New("not today") }},
		"guard broke":       {BeforeTool: func(context.Context, *tool.Call) error { panic("guard broke") }},
		"invalid arguments": {BeforeTool: func(_ context.Context, c *tool.Call) error { c.Arguments = []byte(`{"n":"x"}`); return nil }},
		"withheld":          {AfterTool: func(context.Context, tool.Call, *tool.Result) error { panic("x") }},
		"tool broke":        {Tools: []tool.Tool{{Name: "echo", Run: func(context.Context, tool.Call) (tool.Result, error) { panic("tool broke") }}}},
	} {
		t.Run(want, func(t *testing.T) {
			script := StartScript(t, Use("echo", `{"n":1}`), Say("ok"))
			s := start(t, script, pith.Options{Tools: []tool.Tool{echo("echo")}, Extensions: []pith.Extension{extension(hooks)}})
			prompt(t, s)
			Contains(t, script.Last().Latest(), want)
			Lacks(t, script.Last().Latest(), `{"n":1}`)
			Equal(t, s.Messages()[3].IsError, true)
		})
	}
}

func TestExtensionToolsHaveAFixedOrder(t *testing.T) {
	a := extension(pith.Hooks{Tools: []tool.Tool{echo("a")}})
	b := extension(pith.Hooks{Tools: []tool.Tool{echo("b")}})
	for _, extensions := range [][]pith.Extension{{a, b}, {b, a}} {
		script := StartScript(t, Say("ok"))
		prompt(t, start(t, script, pith.Options{Tools: []tool.Tool{echo("z")}, Extensions: extensions}))
		Equal(t, script.Last().ToolNames(), "z,a,b")
	}
}

func TestFailedSetUpClosesWhatCameBefore(t *testing.T) {
	closed := false
	_, err := pith.New(t.Context(), pith.Options{
		Model: llm.Model{ID: "m"}, Provider: fake(nil), Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir()}),
		Extensions: []pith.Extension{
			extension(pith.Hooks{Close: func() error { closed = true; return nil }}),
			{Name: "guard", Setup: func(context.Context, *pith.Session) (pith.Hooks, error) { return pith.Hooks{}, errors.New("no rules") }},
		},
	})
	ErrorContains(t, err, "extension guard: no rules")
	Equal(t, closed, true)
}

func TestBrokenListenerCostsOnlyItself(t *testing.T) {
	var notices string
	s := start(t, StartScript(t, Say("ok")), pith.Options{
		Extensions: []pith.Extension{extension(pith.Hooks{OnEvent: func(llm.Event) { panic("oops") }})},
		OnEvent:    func(e llm.Event) { notices += e.Text },
	})
	Equal(t, prompt(t, s).Content.Text(), "ok")
	Equal(t, notices, "Extension test gets no more events: internal error: oops")
}

func TestBrokenOwnListenerFailsEveryRun(t *testing.T) {
	s := start(t, StartScript(t).Always(Say("ok")), pith.Options{OnEvent: func(llm.Event) { panic("oops") }})
	for range 2 {
		_, err := s.Prompt(t.Context(), "go")
		ErrorContains(t, err, "no more events", "oops")
	}
}

func TestAWarningDoesNotSplitTheReply(t *testing.T) {
	script := StartScript(t, Say("ok"))
	script.Route("/v1/models", `{"data":[{"id":"m"}]}`)
	script.Route("/api/ps", `{"models":[{"name":"m","context_length":4096}]}`)
	var seen []string
	warns := extension(pith.Hooks{OnEvent: func(e llm.Event) {
		if e.Type == llm.Notice || e.Type == llm.MessageEnd && e.Message.Role == llm.RoleAssistant {
			seen = append(seen, e.Text)
		}
	}})
	s := start(t, script, pith.Options{Extensions: []pith.Extension{warns}})
	prompt(t, s)
	Contains(t, strings.Join(seen, "|"), "|m is loaded with a window of only 4096")
}

func TestARefusalIsMaskedToo(t *testing.T) {
	const key = "sk-0123456789abcdef0123"
	script := StartScript(t, Use("echo", "{}"), Say("ok"))
	prompt(t, start(t, script, pith.Options{
		Tools: []tool.Tool{echo("echo")}, Secrets: func() []string { return []string{key} },
		Approve: func(context.Context, tool.Call) error { return errors.New("not with " + key) },
	}))
	Contains(t, script.Last().Latest(), "not with")
	Lacks(t, script.Last().Latest(), key)
}

func TestQueuesFromInsideAListener(t *testing.T) {
	for _, c := range []struct {
		name     string
		behavior pith.Behavior
		want     string
	}{
		{"one at a time", pith.Behavior{}, "go|s1|s2|f1|f2"},
		{"all at once", pith.Behavior{SteerAll: true, FollowUpAll: true}, "go|s1\ns2|f1\nf2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s *pith.Session
			queueOnce := sync.OnceFunc(func() {
				_, err := s.Start(t.Context(), llm.Text("again"))
				Equal(t, err, pith.ErrBusy)
				Equal(t, s.FollowUp(llm.Text("f1")), nil)
				Equal(t, s.Steer(llm.Text("s1")), nil)
				Equal(t, s.FollowUp(llm.Text("f2")), nil)
				Equal(t, s.Steer(llm.Text("s2")), nil)
			})
			script := StartScript(t).Always(Say("ok"))
			s = start(t, script, pith.Options{Behavior: c.behavior, OnEvent: func(e llm.Event) {
				if e.Type == llm.MessageUpdate {
					queueOnce()
				}
			}})
			prompt(t, s)
			var sent []string
			for _, request := range script.Requests() {
				sent = append(sent, request.Latest())
			}
			Equal(t, strings.Join(sent, "|"), c.want)
		})
	}
}

func TestMessageQueuedAtTheLastMomentIsNotStranded(t *testing.T) {
	script := StartScript(t, Say("one"), Say("two"))
	var s *pith.Session
	s = start(t, script, pith.Options{OnEvent: func(e llm.Event) {
		if e.Type == llm.AgentEnd && len(script.Requests()) == 1 {
			Equal(t, s.Steer(llm.Text("late")), nil)
		}
	}})
	Equal(t, prompt(t, s).Content.Text(), "two")
}

func TestAbortKeepsThePartialReplyAndTheQueue(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	history, err := pith.OpenHistory(path, "/work")
	NoError(t, err)
	defer history.Close()
	var s *pith.Session
	s = start(t, StartScript(t, Hang(Text("Once"))), pith.Options{History: history, OnEvent: func(e llm.Event) {
		if e.Delta.Type == llm.TextDelta {
			Equal(t, s.FollowUp(llm.Text("later")), nil)
			s.Abort()
		}
	}})
	reply, err := s.Prompt(t.Context(), "go")
	Equal(t, errors.Is(err, context.Canceled), true)
	Equal(t, reply.Content.Text()+" "+string(reply.StopReason), "Once aborted")
	Contains(t, ReadFile(t, path), "Once")
	_, followUps := s.Queued()
	Equal(t, fmt.Sprint(followUps), "[later]")
}

func TestEachMessageIsOnDiskBeforeItIsAnnounced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s.jsonl")
	history, err := pith.OpenHistory(path, "/work")
	NoError(t, err)
	defer history.Close()
	checked := 0
	script := StartScript(t, Use("echo", ""), Say("ok"))
	prompt(t, start(t, script, pith.Options{History: history, Tools: []tool.Tool{echo("echo")}, OnEvent: func(e llm.Event) {
		if e.Type == llm.MessageEnd && e.Message.Role != llm.RoleSystem {
			Contains(t, ReadFile(t, path), JSON(e.Message))
			checked++
		}
	}}))
	Equal(t, checked, 4)
}

func TestCostFollowsTheTier(t *testing.T) {
	rates := llm.Rates{Input: 1, Tiers: []llm.Rates{
		{InputTokensAbove: 100, Input: 1e6, CacheRead: 1e6},
		{InputTokensAbove: 120, Input: 9},
		{InputTokensAbove: 10, Input: 5},
	}}
	reply := prompt(t, start(t, StartScript(t, Say("ok")), pith.Options{Model: llm.Model{Cost: rates}}))
	Equal(t, reply.Usage.Cost, llm.Cost{Input: 80, CacheRead: 40, Total: 120})
}

// fake is a provider with no server behind it.
type fake func(req *llm.Request) (*llm.Message, error)

func (f fake) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	return f(req)
}

func TestOutageOfADayIsWaitedOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		back := time.Now().Add(24 * time.Hour)
		var delays []time.Duration
		s := start(t, nil, pith.Options{
			Provider: fake(func(*llm.Request) (*llm.Message, error) {
				if len(delays) == 6 {
					return nil, &llm.Error{Kind: llm.Transient, RetryAfter: time.Hour}
				} else if time.Now().Before(back) {
					return nil, &llm.Error{Kind: llm.Transient}
				}
				return &llm.Message{Content: llm.Content{llm.Text("back")}}, nil
			}),
			OnEvent: func(e llm.Event) {
				if e.Type == llm.RetryStart {
					delays = append(delays, e.Delay)
				}
			},
		})
		Equal(t, prompt(t, s).Content.Text(), "back")
		Equal(t, fmt.Sprint(delays[:8], delays[len(delays)-1]), "[2s 4s 8s 16s 30s 30s 1h0m0s 30s] 30s")
		Equal(t, len(s.Messages()), 3)
	})
}

func TestPromptDoesNotChangeWithTheDate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var prompts []string
		tools := []tool.Tool{tool.Read(tool.ReadOptions{}), tool.Bash()}
		for range 2 {
			prompt(t, start(t, nil, pith.Options{Tools: tools, Provider: fake(func(req *llm.Request) (*llm.Message, error) {
				system, _, _ := strings.Cut(req.System, "Working directory")
				prompts = append(prompts, system+JSON(req.Tools))
				return &llm.Message{}, nil
			})}))
			time.Sleep(400 * 24 * time.Hour)
		}
		Equal(t, prompts[1], prompts[0])
	})
}
