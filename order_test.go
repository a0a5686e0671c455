package pith_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

func callsTo(names ...string) Reply {
	var calls []string
	for i, name := range names {
		calls = append(calls, Call(i, name, "{}"))
	}
	return Stream(calls...)
}

// Calls that run side by side are all announced before the first of them ends, so the events show the batches.
func TestOnlyNeighboursThatChangeNothingRunSideBySide(t *testing.T) {
	tools := []tool.Tool{echo("look"), echo("change"), echo("grouped"), echo("apart")}
	tools[0].ReadOnly = true
	tools[2].Group = "one"
	tools[3].Group = "another"
	for calls, want := range map[string]string{
		"change change":              "()()",
		"look look look":             "((()))",
		"look look change look look": "(())()(())",
		"grouped grouped apart":      "(())()",
		"grouped look grouped":       "()()()",
		"look unknown look":          "()()()",
	} {
		t.Run(calls, func(t *testing.T) {
			var got strings.Builder
			signs := map[llm.EventType]string{llm.ToolStart: "(", llm.ToolEnd: ")"}
			script := StartScript(t, callsTo(strings.Fields(calls)...), Say("ok"))
			prompt(t, start(t, script, pith.Options{Tools: tools, OnEvent: func(e llm.Event) { got.WriteString(signs[e.Type]) }}))
			Equal(t, got.String(), want)
		})
	}
}

func TestAGuardSeesACallWhenItsTurnHasCome(t *testing.T) {
	approve := func(context.Context, tool.Call) error { return nil }
	for name, c := range map[string]struct {
		approve func(context.Context, tool.Call) error
		want    string
	}{
		"by default":                  {nil, "before:a around:a after:a before:b around:b after:b"},
		"unless the turn could pause": {approve, "before:a before:b around:a after:a around:b after:b"},
	} {
		t.Run(name, func(t *testing.T) {
			var steps []string
			hooks := pith.Hooks{
				BeforeTool: func(_ context.Context, call *tool.Call) error {
					steps = append(steps, "before:"+call.Name)
					return nil
				},
				AroundTool: func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
					steps = append(steps, "around:"+call.Name)
					return run(ctx, call)
				},
				AfterTool: func(_ context.Context, call tool.Call, _ *tool.Result) error {
					steps = append(steps, "after:"+call.Name)
					return nil
				},
			}
			script := StartScript(t, callsTo("a", "b"), Say("ok"))
			prompt(t, start(t, script, pith.Options{
				Tools: []tool.Tool{echo("a"), echo("b")}, Approve: c.approve, Extensions: []pith.Extension{extension(hooks)},
			}))
			Equal(t, strings.Join(steps, " "), c.want)
		})
	}
}

func TestARefusalFromAroundToolReachesNoLaterHook(t *testing.T) {
	script := StartScript(t, callsTo("a"), Say("ok"))
	prompt(t, start(t, script, pith.Options{Tools: []tool.Tool{echo("a")}, Extensions: []pith.Extension{extension(pith.Hooks{
		AroundTool: func(context.Context, tool.Call, pith.RunTool) (tool.Result, error) {
			return tool.Result{}, errors.New("not now")
		},
		AfterTool: func(context.Context, tool.Call, *tool.Result) error { return errors.New("AfterTool ran") },
	})}}))
	Equal(t, script.Last().Latest(), "not now")
}

func TestSteeringReachesACallAndNothingRunsAfterAnUnfinishedOne(t *testing.T) {
	var session *pith.Session
	var steering sync.WaitGroup
	slow := echo("slow")
	slow.Run = func(_ context.Context, call tool.Call) (tool.Result, error) {
		steering.Go(func() { NoError(t, session.Steer(llm.Text("one more thing"))) })
		<-call.Steered
		result := tool.Text("it goes on")
		result.Unfinished = true
		return result, nil
	}
	write := Call(1, "write", `{"path":"f","content":`+JSON(modelsText)+`}`)
	script := StartScript(t, Stream(Call(0, "slow", "{}"), write), Say("ok"))
	session = start(t, script, pith.Options{Tools: []tool.Tool{slow, tool.Write()}})
	prompt(t, session)
	steering.Wait()
	Contains(t, script.Last().Chat(), "it goes on", "this call did not run", "pith://draft/", "one more thing")
	_, err := session.Sandbox().Stat(t.Context(), "f")
	Equal(t, err != nil, true)
}

func TestAToolGetsOnlyTheArgumentsThatItsSchemaTakes(t *testing.T) {
	for name, c := range map[string]struct{ schema, want string }{
		"a list of parameters": {`{"type":"object","properties":{"n":{}}}`, "dry_run is not a parameter"},
		"others are allowed":   {`{"type":"object","properties":{"n":{}},"additionalProperties":true}`, `{"dry_run":true}`},
		"no list":              {`{"type":"object"}`, `{"dry_run":true}`},
		"a list in parts":      {`{"properties":{"n":{}},"allOf":[{"properties":{"dry_run":{}}}]}`, `{"dry_run":true}`},
	} {
		t.Run(name, func(t *testing.T) {
			remove := echo("remove")
			remove.Parameters = []byte(c.schema)
			script := StartScript(t, Use("remove", `{"dry_run":true}`), Say("ok"))
			prompt(t, start(t, script, pith.Options{Tools: []tool.Tool{remove}}))
			Contains(t, script.Last().Latest(), c.want)
		})
	}
}

func TestAKeyWithTwoValuesIsRefused(t *testing.T) {
	const twoEdits = `"oldText":"a","newText":"1","oldText":"b","newText":"2"`
	for name, c := range map[string]struct{ tool, args, want string }{
		"two commands":           {"bash", `{"command":"echo a","command":"echo b"}`, "command is given twice"},
		"two edits in one":       {"edit", `{"path":"f","edits":[{` + twoEdits + `}]}`, "edits[0].oldText is given twice"},
		"two edits beside path":  {"edit", `{"path":"f",` + twoEdits + `}`, "oldText is given twice"},
		"two edits in a string":  {"edit", `{"path":"f","edits":` + JSON(`[{`+twoEdits+`}]`) + `}`, "edits[0].oldText is given twice"},
		"a write keeps its text": {"write", `{"path":"f","path":"g","content":"a text that is longer than its name"}`, "Your text is kept"},
		"the same value twice":   {"bash", `{"command":"echo $((6*7))","command":"echo $((6*7))"}`, "42"},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, Use(c.tool, c.args), Say("ok"))
			prompt(t, start(t, script, pith.Options{Tools: []tool.Tool{tool.Bash(), tool.Edit(), tool.Write()}}))
			Contains(t, script.Last().Latest(), c.want)
		})
	}
}
