package pith_test

import (
	"context"
	"errors"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// explode panics with a secret, so that the error is masked on its way. Its name must show in the stack.
func explode() error { panic("boom " + quotedKey) }

func TestAContainedPanicKeepsItsStack(t *testing.T) {
	explodingTool := tool.Tool{Name: "echo", Run: func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{}, explode()
	}}
	for _, c := range []struct {
		name     string
		hooks    pith.Hooks
		provider llm.Provider
	}{
		{name: "a tool", hooks: pith.Hooks{Tools: []tool.Tool{explodingTool}}},
		{name: "a provider", provider: fake(func(*llm.Request) (*llm.Message, error) { return nil, explode() })},
		{name: "a listener", hooks: pith.Hooks{OnEvent: func(llm.Event) { _ = explode() }}},
		{name: "BeforePrompt", hooks: pith.Hooks{BeforePrompt: func(context.Context, *llm.Message) error { return explode() }}},
		{name: "BeforeTurn", hooks: pith.Hooks{BeforeTurn: func(context.Context, llm.Model) error { return explode() }}},
		{name: "AroundRequest", hooks: pith.Hooks{AroundRequest: func(context.Context, *llm.Request, pith.Send) (*llm.Message, error) {
			return nil, explode()
		}}},
		{name: "RouteTool", hooks: pith.Hooks{RouteTool: func(context.Context, *tool.Call) (*tool.Tool, error) { return nil, explode() }}},
		{name: "BeforeTool", hooks: pith.Hooks{BeforeTool: func(context.Context, *tool.Call) error { return explode() }}},
		{name: "PermitTool", hooks: pith.Hooks{PermitTool: func(context.Context, tool.Call) error { return explode() }}},
		{name: "AroundTool", hooks: pith.Hooks{AroundTool: func(context.Context, tool.Call, pith.RunTool) (tool.Result, error) {
			return tool.Result{}, explode()
		}}},
		{name: "AfterTool", hooks: pith.Hooks{AfterTool: func(context.Context, tool.Call, *tool.Result) error { return explode() }}},
		{name: "AfterCalls", hooks: pith.Hooks{AfterCalls: func(context.Context, []*llm.Message) error { return explode() }}},
		{name: "BeforeStop", hooks: pith.Hooks{BeforeStop: func(context.Context, *llm.Message) error { return explode() }}},
		{name: "BeforeCompact", hooks: pith.Hooks{BeforeCompact: func(context.Context, *pith.CompactionPlan) error { return explode() }}},
		{name: "RunShell", hooks: pith.Hooks{RunShell: func(context.Context, string, pith.ShellOptions) (*int, error) {
			return nil, explode()
		}}},
		{name: "Close", hooks: pith.Hooks{Close: explode}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var script *Script
			if c.provider == nil {
				script = StartScript(t, Use("echo", "{}")).Always(Say("ok"))
			}
			var announced []error
			s := start(t, script, pith.Options{
				Provider:   c.provider,
				Tools:      []tool.Tool{echo("echo")},
				Secrets:    onlyQuotedKey,
				Extensions: []pith.Extension{extension(c.hooks), countCommands(new(int))},
				OnEvent:    func(e llm.Event) { announced = append(announced, e.Err) },
			})
			returned := errors.Join(
				errorOf(s.Prompt(t.Context(), "go")),
				errorOf(s.Shell(t.Context(), "true", pith.ShellOptions{})),
				compactAll(t.Context(), s),
				s.Close(),
			)

			all := errors.Join(returned, errors.Join(announced...))
			panicked, ok := errors.AsType[*pith.PanicError](all)
			if !ok {
				t.Fatalf("no PanicError in: %v", all)
			}
			Contains(t, panicked.Stack, "pith_test.explode")
			Lacks(t, all.Error(), "pith_test.explode", "Zr4Tb8")
			Lacks(t, string(state(t, s)), "pith_test.explode", "Zr4Tb8")
		})
	}
}

func TestAPanicInSetupKeepsItsStack(t *testing.T) {
	exploding := duringSetup(func(context.Context, *pith.Session) { _ = explode() })
	parent := start(t, nil, pith.Options{Provider: new(recorder)})
	_, err := pith.New(t.Context(), pith.Options{
		Model:      llm.Model{ID: "m"},
		Provider:   new(recorder),
		Sandbox:    parent.Sandbox(),
		Secrets:    onlyQuotedKey,
		Extensions: []pith.Extension{exploding},
	})
	panicked, ok := errors.AsType[*pith.PanicError](err)
	if !ok {
		t.Fatalf("no PanicError in: %v", err)
	}
	Contains(t, panicked.Stack, "pith_test.explode")
	Lacks(t, err.Error(), "Zr4Tb8")
}

// remedies has a session run into each error and notice that names a remedy, and returns their texts.
func remedies(t *testing.T, hints pith.Hints) (texts string) {
	overflows := false
	model := fake(func(req *llm.Request) (*llm.Message, error) {
		switch {
		case overflows:
			return nil, &llm.Error{Kind: llm.Overflow, Message: "too long"}
		case req.Prefill != nil:
			return nil, llm.ErrNoPrefill
		}
		return textMessage(llm.RoleAssistant, "ok"), nil
	})
	s := start(t, nil, pith.Options{
		Provider: model,
		Hints:    hints,
		Behavior: pith.Behavior{Compaction: pith.Compaction{Manual: true}},
		OnEvent:  func(e llm.Event) { texts += e.Text + "\n" },
	})
	prompt(t, s)
	NoError(t, finish(s.Continue(t.Context())))

	overflows = true
	tooLong := errorOf(s.Prompt(t.Context(), "more"))
	ErrorContains(t, tooLong, "no longer fits")
	noReply := errorOf(s.Regenerate(t.Context()))
	ErrorContains(t, noReply, "not a reply")
	return texts + errors.Join(tooLong, noReply).Error()
}

func TestRemediesNameCommandsOnlyIfTheHintsDo(t *testing.T) {
	t.Run("without hints", func(t *testing.T) {
		texts := remedies(t, pith.Hints{})
		Contains(t, texts, "compact it", "Session.Continue")
		Lacks(t, texts, "/")
	})
	t.Run("with hints", func(t *testing.T) {
		texts := remedies(t, pith.Hints{Compact: "/compact", Continue: "/continue", Versions: "/versions"})
		Contains(t, texts, "/compact it", "/continue asks", "/versions has")
	})
}

func TestTheManualIsThereOnlyIfTheHintsSaySo(t *testing.T) {
	readManual := func(t *testing.T, hints pith.Hints) *Request {
		script := StartScript(t, Use("read", `{"path":"pith://README.md"}`), Say("ok"))
		prompt(t, start(t, script, pith.Options{Hints: hints, Tools: []tool.Tool{tool.Read(tool.ReadOptions{})}}))
		return script.Last()
	}
	t.Run("without hints", func(t *testing.T) {
		request := readManual(t, pith.Hints{})
		Lacks(t, request.System()+string(request.Tools), "manual", "pith://")
		Lacks(t, request.Latest(), "# pith")
	})
	t.Run("with hints", func(t *testing.T) {
		request := readManual(t, pith.Hints{Manual: true})
		Contains(t, request.System(), "its manual starts at pith://README.md")
		Contains(t, request.Latest(), "# pith")
	})
}
