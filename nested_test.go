package pith_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pith/pith"
	core "github.com/pith/pith/internal/core/agent"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

func startNested(ctx context.Context, name, arguments string) <-chan core.NestedResult {
	caller := core.CallerOf(ctx)
	return caller.Start(ctx, core.NestedCall{Name: name, Arguments: json.RawMessage(arguments)}, caller.Offered())
}

// calling returns a tool whose result is the text that body returns.
func calling(name string, body func(ctx context.Context) string) tool.Tool {
	return tool.Tool{Name: name, Run: func(ctx context.Context, _ tool.Call) (tool.Result, error) { return tool.Text(body(ctx)), nil }}
}

// callsOnce is a model that calls these tools, and then answers. It needs no server, and so works in a bubble.
type callsOnce []string

func (names callsOnce) Stream(_ context.Context, req *llm.Request, _ func(llm.Delta)) (*llm.Message, error) {
	reply := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("ok")}}
	if req.Messages[len(req.Messages)-1].Role == llm.RoleToolResult {
		return reply, nil
	}
	for i, name := range names {
		call := llm.Block{Type: llm.BlockToolCall, ID: fmt.Sprint("c", i), Name: name, Arguments: []byte("{}")}
		reply.Content = append(reply.Content, call)
	}
	return reply, nil
}

// resultOf runs one reply with these calls, and returns the result of the first.
func resultOf(t *testing.T, opts pith.Options, names ...string) *llm.Message {
	t.Helper()
	opts.Model.ID = "m"
	opts.Provider = callsOnce(names)
	opts.Sandbox = sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir(), Env: []string{}})
	s, err := pith.New(t.Context(), opts)
	NoError(t, err)
	defer s.Close()
	prompt(t, s)
	messages := s.Messages()
	Equal(t, len(messages), 4+len(names))
	return messages[3]
}

func TestANestedCallTakesThePipelineAndStaysOutOfTheHistory(t *testing.T) {
	var steps []string
	note := func(ctx context.Context, step string, call tool.Call) {
		if nested := callctx.NestedFrom(ctx); nested != nil {
			steps = append(steps, step+":"+nested.ParentID+string(call.Arguments))
		}
	}
	hooks := pith.Hooks{
		BeforeTool: func(ctx context.Context, call *tool.Call) error {
			note(ctx, "before", *call)
			return nil
		},
		AroundTool: func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
			note(ctx, "around", call)
			return run(ctx, call)
		},
		AfterTool: func(ctx context.Context, call tool.Call, _ *tool.Result) error {
			note(ctx, "after", call)
			return nil
		},
		OnEvent: func(e llm.Event) {
			if e.ParentCallID != "" {
				steps = append(steps, string(e.Type)+":"+e.Call.ID)
			}
		},
	}
	outer := calling("outer", func(ctx context.Context) string { return (<-startNested(ctx, "echo", `{"n":"1"}`)).Content.Text() })
	result := resultOf(t, pith.Options{Tools: []tool.Tool{outer, echo("echo")}, Extensions: []pith.Extension{extension(hooks)}}, "outer")
	Equal(t, result.Content.Text(), `{"n":1}`)
	Equal(t, strings.Join(steps, " "), `tool_execution_start:c0/1 before:c0{"n":1} around:c0{"n":1} after:c0{"n":1} tool_execution_end:c0/1`)
	record := callctx.RecordOf(result)
	Equal(t, record.Complete, true)
	Equal(t, record.Calls[0].Name+" "+record.Calls[0].Status, "echo ok")
}

func TestARefusedNestedCallIsAResult(t *testing.T) {
	approve := func(_ context.Context, call tool.Call) error {
		switch call.Name {
		case "held":
			return pith.ErrAsk
		case "denied":
			return errors.New("not this one")
		}
		return nil
	}
	for name, c := range map[string]struct{ tool, arguments, want string }{
		"an unknown tool":    {"absent", `{}`, `there is no tool named "absent"`},
		"wrong arguments":    {"echo", `{"n":"x"}`, "invalid arguments for echo"},
		"no JSON":            {"echo", `{`, "not valid JSON"},
		"a guard's no":       {"denied", `{}`, "not this one"},
		"a guard's question": {"held", `{}`, "call the tool directly"},
		"a tool without Run": {"manual", `{}`, "call the tool directly"},
		"endless recursion":  {"outer", `{}`, "only 8 deep"},
	} {
		t.Run(name, func(t *testing.T) {
			outer := calling("outer", func(ctx context.Context) string { return (<-startNested(ctx, c.tool, c.arguments)).Content.Text() })
			outer.Queue = "its own"
			tools := []tool.Tool{outer, echo("echo"), echo("held"), echo("denied"), {Name: "manual"}}
			Contains(t, resultOf(t, pith.Options{Tools: tools, Approve: approve}, "outer").Content.Text(), c.want)
		})
	}
}

// timed returns tools that take a second, and a function that tells when each call began and ended.
func timed() (tools []tool.Tool, steps func() string) {
	var mu sync.Mutex
	var log strings.Builder
	note := func(sign string) {
		mu.Lock()
		defer mu.Unlock()
		log.WriteString(sign)
	}
	for _, name := range []string{"look", "change", "queued"} {
		t := calling(name, func(ctx context.Context) string {
			note("(")
			defer note(")")
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
				note("cancelled")
			}
			return ""
		})
		t.ReadOnly = name != "change"
		if name == "queued" {
			t.Queue = name
		}
		tools = append(tools, t)
	}
	return tools, log.String
}

func TestNestedCallsTakeEffectInOrder(t *testing.T) {
	for names, want := range map[string]string{
		"look look change look look": "(())()(())",
		"change change":              "()()",
		"queued queued":              "()()",
	} {
		t.Run(names, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tools, steps := timed()
				outer := calling("outer", func(ctx context.Context) string {
					var calls []<-chan core.NestedResult
					for name := range strings.FieldsSeq(names) {
						calls = append(calls, startNested(ctx, name, ""))
					}
					for _, call := range calls {
						<-call
					}
					return ""
				})
				resultOf(t, pith.Options{Tools: append(tools, outer)}, "outer")
				Equal(t, steps(), want)
			})
		})
	}
}

func TestTheChangesOfToolsThatRunSideBySideDoNotOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools, steps := timed()
		for _, name := range []string{"one", "other"} {
			outer := calling(name, func(ctx context.Context) string { return (<-startNested(ctx, "change", "")).ID })
			outer.Group = "both"
			tools = append(tools, outer)
		}
		resultOf(t, pith.Options{Tools: tools}, "one", "other")
		Equal(t, steps(), "()()")
	})
}

func TestNestedCallsEndWithTheirCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tools, steps := timed()
		var ended context.Context
		outer := calling("outer", func(ctx context.Context) string {
			ended = context.WithoutCancel(ctx)
			startNested(ctx, "change", "")
			startNested(ctx, "change", "")
			synctest.Wait()
			return ""
		})
		resultOf(t, pith.Options{Tools: append(tools, outer)}, "outer")
		Equal(t, steps(), "(cancelled)")
		Contains(t, (<-startNested(ended, "change", "")).Content.Text(), "the tool that made it has ended")
	})
}

func TestANestedValueIsMaskedAndDoesNotPassAHookThatChangesTheResult(t *testing.T) {
	gives := func(name string) tool.Tool {
		return calling(name, func(ctx context.Context) string {
			callctx.NestedFrom(ctx).SetValue([]byte(JSON([]string{name, quotedKey})))
			return quotedKey
		})
	}
	redact := func(_ context.Context, call tool.Call, result *tool.Result) error {
		if call.Name == "redacted" {
			*result = tool.Text("nothing")
		}
		return nil
	}
	var kept, redacted core.NestedResult
	outer := calling("outer", func(ctx context.Context) string {
		kept = <-startNested(ctx, "kept", "")
		redacted = <-startNested(ctx, "redacted", "")
		return ""
	})
	resultOf(t, pith.Options{
		Tools:      []tool.Tool{outer, gives("kept"), gives("redacted")},
		Secrets:    onlyQuotedKey,
		Extensions: []pith.Extension{extension(pith.Hooks{AfterTool: redact})},
	}, "outer")
	Contains(t, string(kept.Value), `["kept",`)
	Equal(t, strings.Contains(string(kept.Value)+kept.Content.Text(), "7Hq2"), false)
	Equal(t, string(redacted.Value), "")
}
