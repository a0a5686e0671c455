package subagent_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/subagent"
	"github.com/pith/pith/tool"
)

const writeNote = `{"path":"note.txt","content":"hello"}`

func writer() subagent.Agent {
	return subagent.Agent{Name: "writer", Description: "Writes files", Prompt: "You write.", Tools: []tool.Tool{tool.Write()}}
}

func optionsFor(t *testing.T, script *Script, agents ...subagent.Agent) pith.Options {
	return pith.Options{
		Model:      llm.Model{ID: "large"},
		Provider:   provider.ChatCompletions(provider.Endpoint{BaseURL: script.URL + "/v1"}),
		Sandbox:    sandbox.NewHost(sandbox.HostOptions{Dir: t.TempDir()}),
		Tools:      []tool.Tool{tool.Ls()},
		Extensions: []pith.Extension{subagent.Extension(subagent.Options{Agents: agents, Parallel: len(agents)})},
	}
}

func start(t *testing.T, opts pith.Options) *pith.Session {
	t.Helper()
	session, err := pith.New(t.Context(), opts)
	NoError(t, err)
	t.Cleanup(func() { NoError(t, session.Close()) })
	return session
}

func prompt(t *testing.T, opts pith.Options) {
	t.Helper()
	_, err := start(t, opts).Prompt(t.Context(), "the parent's prompt")
	NoError(t, err)
}

func TestAnAgentHasItsOwnContextToolsAndModel(t *testing.T) {
	script := StartScript(t,
		Use("subagent", `{"tasks":[{"agent":"Writer","task":"leave a note"}]}`),
		Use("write", writeNote), Say("it is written"), Say("done"))
	agent := writer()
	agent.Model = llm.Model{ID: "small"}
	opts := optionsFor(t, script, agent)
	prompt(t, opts)

	parent := script.Last()
	Equal(t, parent.Model, "large")
	Equal(t, parent.Latest(), "it is written")
	Contains(t, string(parent.Tools), "- writer: Writes files")
	Lacks(t, string(parent.Tools), "background", "worktree")

	child := script.Requests()[1]
	Equal(t, child.Model, "small")
	Equal(t, child.ToolNames(), "write")
	Equal(t, child.Latest(), "leave a note")
	Contains(t, child.System(), "You write.")
	Lacks(t, child.Prompt(), "the parent's prompt")
	Equal(t, ReadFile(t, filepath.Join(opts.Sandbox.Dir(), "note.txt")), "hello")
}

func TestAnAgentCannotDoWhatItsParentWouldPauseOn(t *testing.T) {
	script := StartScript(t, Use("subagent", `{"task":"leave a note"}`), Use("write", writeNote), Say("refused"), Say("done"))
	opts := optionsFor(t, script, writer())
	opts.Tools = []tool.Tool{tool.Write()}
	opts.Approve = pith.AskFor("write")
	prompt(t, opts)

	Contains(t, script.Requests()[2].Latest(), "the call needs approval")
	_, err := os.Stat(filepath.Join(opts.Sandbox.Dir(), "note.txt"))
	Equal(t, errors.Is(err, fs.ErrNotExist), true)
}

func TestAChainPassesTheAnswerOn(t *testing.T) {
	script := StartScript(t,
		Use("subagent", `{"chain":true,"tasks":[{"agent":"writer","task":"draft"},{"agent":"writer","task":"shorten {previous}"}]}`),
		Say("a long text"), Say("a text"), Say("done"))
	prompt(t, optionsFor(t, script, writer()))
	Equal(t, script.Requests()[2].Latest(), "shorten a long text")
	Equal(t, script.Last().Latest(), "## 1. writer\na long text\n\n## 2. writer\na text")
}

func TestAgentsWorkSideBySide(t *testing.T) {
	first, firstArrived, openFirst := Gate(Say("ready"))
	second, secondArrived, openSecond := Gate(Say("ready"))
	go func() {
		<-firstArrived
		<-secondArrived
		openFirst()
		openSecond()
	}()
	script := StartScript(t,
		Use("subagent", `{"tasks":[{"agent":"writer","task":"a"},{"agent":"reader","task":"b"}]}`), first, second, Say("done"))
	prompt(t, optionsFor(t, script, writer(), subagent.Agent{Name: "reader", Description: "Reads"}))
	Equal(t, script.Last().Latest(), "## 1. writer\nready\n\n## 2. reader\nready")
}

func TestAFailureGoesToTheModel(t *testing.T) {
	for _, test := range []struct {
		name, arguments string
		child           []Reply
		want            string
	}{
		{"an unknown agent", `{"agent":"poet","task":"a"}`, nil, `there is no agent "poet"; the agents are writer`},
		{"an empty task", `{"task":" "}`, nil, "a task is empty"},
		{"the background", `{"task":"a","background":true}`, nil, "invalid arguments"},
		{"an error of the server", `{"task":"a"}`, []Reply{Fail(400, "no such model")}, "no such model"},
		{"too many turns", `{"task":"a"}`, []Reply{Use("write", writeNote)}, "it has used up its 1 turn"},
		{"an answer that is cut off", `{"task":"a"}`, slices.Repeat([]Reply{Raw(Deltas(Text("half")) + Finish("length"))}, 6), "cut off"},
	} {
		t.Run(test.name, func(t *testing.T) {
			script := StartScript(t, Use("subagent", test.arguments))
			script.Then(test.child...)
			script.Then(Say("done"))
			agent := writer()
			agent.MaxTurns = 1
			prompt(t, optionsFor(t, script, agent))
			Contains(t, script.Last().Latest(), test.want)
		})
	}
}

func TestAbortingTheParentStopsItsAgent(t *testing.T) {
	gated, arrived, open := Gate(Say("too late"))
	defer open()
	script := StartScript(t, Use("subagent", `{"task":"a"}`), gated)
	session := start(t, optionsFor(t, script, writer()))
	go func() {
		<-arrived
		session.Abort()
	}()
	if _, err := session.Prompt(t.Context(), "go"); err == nil {
		t.Error("the aborted run has no error")
	}
	Equal(t, len(script.Requests()), 2)
}

func TestNewFailsForAnInvalidAgent(t *testing.T) {
	for want, agents := range map[string][]subagent.Agent{
		"Options.Agents is empty":        nil,
		"needs a Name and a Description": {{Name: "writer"}},
		`two agents are named "Writer"`:  {writer(), {Name: "Writer", Description: "Writes too"}},
		"needs a Model":                  {{Name: "a", Description: "b", Provider: shouter{}}},
		"MaxTurns is negative":           {{Name: "a", Description: "b", MaxTurns: -1}},
		"needs a Run":                    {{Name: "a", Description: "b", Tools: []tool.Tool{{Name: "pauses"}}}},
		"cannot hand tasks on":           {{Name: "a", Description: "b", Tools: []tool.Tool{{Name: "subagent"}}}},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := pith.New(t.Context(), optionsFor(t, StartScript(t), agents...))
			ErrorContains(t, err, want)
		})
	}
}
