//go:build unix

package pith_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/secret"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// child starts a child with the tools read, write and bash. It shares its parent's scripted model.
func (a *agent) child(opts pith.ChildOptions) *agent {
	a.t.Helper()
	opts.Tools = append(opts.Tools, tool.Read(tool.ReadOptions{}), tool.Write(), tool.Bash())
	session, err := a.NewChild(a.t.Context(), opts)
	NoError(a.t, err)
	a.t.Cleanup(func() { NoError(a.t, session.Close()) })
	return &agent{Session: session, t: a.t, model: a.model}
}

// forEachDescendant runs a test on a child, and on a child's child.
func forEachDescendant(t *testing.T, test func(t *testing.T, descend func(parent *agent) *agent)) {
	t.Run("a child", func(t *testing.T) {
		test(t, func(parent *agent) *agent { return parent.child(pith.ChildOptions{}) })
	})
	t.Run("a grandchild", func(t *testing.T) {
		test(t, func(parent *agent) *agent { return parent.child(pith.ChildOptions{}).child(pith.ChildOptions{}) })
	})
}

func answerWith(answer string, err error) func(context.Context, pith.Question) (string, error) {
	return func(context.Context, pith.Question) (string, error) { return answer, err }
}

func TestAChildHasItsParentsSettingsAndAConversationOfItsOwn(t *testing.T) {
	parent := newAgent(t, newFarBox(t), pith.Options{
		Instructions: "Be brief.",
		ContextFiles: []pith.ContextFile{{Path: "AGENTS.md", Content: "Use tabs."}},
	})
	NoError(t, errorOf(parent.Prompt(t.Context(), "For the parent.")))
	NoError(t, errorOf(parent.child(pith.ChildOptions{}).Prompt(t.Context(), "For the child.")))

	request := parent.model.Last()
	Equal(t, request.Model, "m")
	Equal(t, request.ToolNames(), "read,write,bash")
	Equal(t, request.Chat(), "user: For the child.\n")
	Contains(t, request.System(), "Be brief.", "Use tabs.")
	Equal(t, entryTexts(parent.Entries()), "For the parent.|ok")
	Contains(t, string(state(t, parent.Session)), `"kind":"subagent"`, `"totalTokens":132`)
}

func TestAChildCanHaveAModelOfItsOwn(t *testing.T) {
	parent := newAgent(t, newFarBox(t), pith.Options{})
	prompt(t, parent.child(pith.ChildOptions{Model: llm.Model{ID: "small"}}).Session)
	Equal(t, parent.model.Last().Model, "small")

	other := new(recorder)
	prompt(t, parent.child(pith.ChildOptions{Model: llm.Model{ID: "remote"}, Provider: other}).Session)
	Equal(t, len(other.sent), 1)
	ErrorContains(t, errorOf(parent.NewChild(t.Context(), pith.ChildOptions{Provider: other})), "needs a Model")
}

func TestAChildIsHeldToItsParentsSandboxAndPaths(t *testing.T) {
	forEachDescendant(t, func(t *testing.T, descend func(*agent) *agent) {
		box := newFarBox(t, "work/task/open", "work/task/vault/key", "work/outside")
		child := descend(newAgent(t, box, pith.Options{WorkDir: "task", Paths: &pith.Paths{Denied: []string{"vault"}}}))

		Equal(t, child.read("open"), "content of work/task/open")
		Contains(t, child.read("vault/key"), "permission denied")
		Contains(t, child.read("../outside"), "permission denied")
		Contains(t, child.write("../new"), "permission denied")
		Equal(t, box.has("work/new"), false)
		child.write("new")
		Equal(t, box.has("work/task/new"), true)
		Equal(t, child.use("bash", `{"command":"basename \"$PWD\""}`), "task\n")
	})
}

func TestAChildWritesNothingOnWhichItsParentWouldPauseWithoutAYes(t *testing.T) {
	holds := extension(pith.Hooks{PermitTool: func(context.Context, tool.Call) error { return pith.ErrAsk }})
	for _, c := range []struct {
		name       string
		parent     pith.Options
		wantResult string
		wantFile   bool
	}{
		{
			name:       "nobody can be asked",
			parent:     pith.Options{Approve: pith.AskFor("write")},
			wantResult: "execution-denied",
		},
		{
			name:       "an extension holds the call",
			parent:     pith.Options{Extensions: []pith.Extension{holds}},
			wantResult: "execution-denied",
		},
		{
			name:       "the user refuses",
			parent:     pith.Options{Approve: pith.AskFor("write"), Ask: answerWith("Refuse", nil)},
			wantResult: "the user refused",
		},
		{
			name:       "the question fails",
			parent:     pith.Options{Approve: pith.AskFor("write"), Ask: answerWith("Allow", errors.New("no terminal"))},
			wantResult: "no terminal",
		},
		{
			name:     "the user allows it",
			parent:   pith.Options{Approve: pith.AskFor("write"), Ask: answerWith("Allow", nil)},
			wantFile: true,
		},
		{
			name:     "the parent asks only about a tool that the child lacks",
			parent:   pith.Options{Approve: pith.AskFor("edit")},
			wantFile: true,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			forEachDescendant(t, func(t *testing.T, descend func(*agent) *agent) {
				box := newFarBox(t)
				Contains(t, descend(newAgent(t, box, c.parent)).write("new"), c.wantResult)
				Equal(t, box.has("work/new"), c.wantFile)
			})
		})
	}
}

func TestAParentsGuardsRefuseAChildsCalls(t *testing.T) {
	refusal := errors.New("not today")
	refusingWrite := tool.Write()
	refusingWrite.Run = func(context.Context, tool.Call) (tool.Result, error) { return tool.Result{}, refusal }
	for _, c := range []struct {
		name  string
		hooks pith.Hooks
	}{
		{"BeforeTool", pith.Hooks{BeforeTool: func(context.Context, *tool.Call) error { return refusal }}},
		{"PermitTool", pith.Hooks{PermitTool: func(context.Context, tool.Call) error { return refusal }}},
		{"AroundTool", pith.Hooks{AroundTool: func(context.Context, tool.Call, pith.RunTool) (tool.Result, error) {
			return tool.Result{}, refusal
		}}},
		{"a tool in the place of write", pith.Hooks{Tools: []tool.Tool{refusingWrite}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			forEachDescendant(t, func(t *testing.T, descend func(*agent) *agent) {
				box := newFarBox(t)
				parent := newAgent(t, box, pith.Options{Extensions: []pith.Extension{extension(c.hooks)}})
				Contains(t, descend(parent).write("new"), "not today")
				Equal(t, box.has("work/new"), false)
			})
		})
	}
}

func TestAChildSendsNoneOfItsParentsSecrets(t *testing.T) {
	forEachDescendant(t, func(t *testing.T, descend func(*agent) *agent) {
		box := newFarBox(t)
		NoError(t, box.WriteFile(t.Context(), "key", []byte(quotedKey)))
		child := descend(newAgent(t, box, pith.Options{Secrets: onlyQuotedKey, Instructions: "The key is " + quotedKey}))

		Equal(t, child.read("key"), secret.MaskOf(quotedKey))
		Equal(t, child.use("bash", `{"command":"cat key"}`), secret.MaskOf(quotedKey))
		NoError(t, errorOf(child.Prompt(t.Context(), "Use "+quotedKey)))
		for _, request := range child.model.Requests() {
			Lacks(t, string(request.Body), "Zr4Tb8")
		}
		Lacks(t, string(state(t, child.Session)), "Zr4Tb8")
	})
}

func TestAChildStopsWhenItsParentIsClosed(t *testing.T) {
	forEachDescendant(t, func(t *testing.T, descend func(*agent) *agent) {
		box := newFarBox(t)
		parent := newAgent(t, box, pith.Options{})
		child := descend(parent)
		reply, arrived, release := Gate(Use("write", `{"path":"new","content":"new"}`))
		parent.model.Then(reply)
		run, err := child.Start(t.Context(), llm.Text("go"))
		NoError(t, err)
		<-arrived
		NoError(t, parent.Close())
		release()

		Equal(t, errors.Is(errorOf(run.Wait()), pith.ErrClosed), true)
		Equal(t, box.has("work/new"), false)
		Equal(t, len(parent.model.Requests()), 1)
	})
}

func TestOnlyTheParentsHooksSeeARequestAsAChilds(t *testing.T) {
	var purposes []llm.Purpose
	watch := extension(pith.Hooks{AroundRequest: func(ctx context.Context, req *llm.Request, send pith.Send) (*llm.Message, error) {
		reply, err := send(ctx, req)
		purposes = append(purposes, req.Purpose)
		return reply, err
	}})
	parent := start(t, StartScript(t, Say("ok")), pith.Options{Extensions: []pith.Extension{watch, watch}})
	child, err := parent.NewChild(t.Context(), pith.ChildOptions{Extensions: []pith.Extension{watch}})
	NoError(t, err)
	defer child.Close()
	_, err = child.Prompt(t.Context(), "go")
	NoError(t, err)
	if want := []llm.Purpose{llm.PurposeChild, llm.PurposeChild, llm.PurposeReply}; !slices.Equal(purposes, want) {
		t.Errorf("got %v, want %v", purposes, want)
	}
}
