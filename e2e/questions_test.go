//go:build linux

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	. "github.com/pith/pith/internal/testkit"
)

// question is one that a run puts to the user.
type question struct {
	name string
	// title is how it is recognized, and yes is the label that agrees.
	title, yes string
	// reply is what the model says to bring it about.
	reply Reply
	args  []string
	// prepare sets up the world, and returns a function that tells whether consent has had its effect.
	prepare func(w *world) (agreed func() bool)
	// notInPrint is for the questions of extensions, which -p does not put.
	notInPrint bool
}

func leavesFile(w *world) func() bool { return func() bool { return w.has("agreed") } }

func tellsModel(w *world, text string) func() bool {
	return func() bool { return strings.Contains(w.allSent(), text) }
}

// guardedBy has an extension block every call unless the expression is true.
func guardedBy(expression string) func(*world) func() bool {
	return func(w *world) func() bool {
		return leavesFile(w.withExtension("guard", `pi.on("tool_call", async (_: any, ctx: any) => (`+expression+`) ? undefined : {block: true});`))
	}
}

// startAskingServer serves an MCP tool that asks for consent with a message, and returns its address.
func startAskingServer(t testing.TB, message string) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "shed"}, nil)
	server.AddTool(&sdk.Tool{Name: "clear", InputSchema: record{"type": "object"}}, func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		answer, err := call.Session.Elicit(ctx, &sdk.ElicitParams{Message: message, RequestedSchema: record{"type": "object"}})
		if err != nil {
			return nil, err
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "the action is " + answer.Action}}}, nil
	})
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(func() {
		listener.CloseClientConnections()
		listener.Close()
	})
	return listener.URL
}

func questionsOfARun() []question {
	touch := bashCall("touch agreed")
	return []question{
		{name: "permission", title: "Allow this call to bash?", yes: "Allow", reply: touch, args: list("--permission-mode", "default"), prepare: leavesFile},
		{
			name: "missing hook", title: "A hook could not run", yes: "Go on without it", reply: touch,
			prepare: func(w *world) func() bool { return leavesFile(w.withHooks(hookOn("PreToolUse", "no-such-program"))) },
		},
		{
			name: "plan", title: "Go ahead with this plan?", yes: "Carry it out", reply: Say("# Plan\nDig."), args: list("--plan"),
			prepare: func(w *world) func() bool { return tellsModel(w, "has approved the plan") },
		},
		{
			name: "Executor", title: "Let Executor go on?", yes: "Accept", reply: Use("executor_resume", `{"executionId":"1","action":"accept"}`),
			prepare: func(w *world) func() bool {
				server := StartMCP(w.t, MCPTool{Name: "resume"})
				w.env = append(w.env, "EXECUTOR_MCP_URL="+server.URL)
				return func() bool { return len(server.Requests("tools/call")) > 0 }
			},
		},
		{
			name: "MCP server", title: "MCP server shed asks", yes: "Accept", reply: Use("tool_call", `{"name":"mcp__shed__clear"}`),
			prepare: func(w *world) func() bool {
				return tellsModel(w.withServers("~/.pith/mcp.json", `"shed":{"url":%q}`, startAskingServer(w.t, "Clear the shed?")), "the action is accept")
			},
		},
		{
			name: "model", title: "The model asks", yes: "Yes", args: list("-t", "+question"),
			reply:   Use("question", `{"questions":[{"question":"Drop it?","options":[{"label":"Yes"},{"label":"No"}]}]}`),
			prepare: func(w *world) func() bool { return tellsModel(w, "Answer: Yes") },
		},
		{
			name: "quarantine", title: "Move this file to quarantine?", yes: "Move it", reply: bashCall("sleep 300 >/dev/null 2>&1 &"),
			args: list("--sandbox", "local"), prepare: editorWritesAfterEachCall,
		},
		{name: "extension's confirm", title: "Run it?", yes: "Yes", reply: touch, notInPrint: true, prepare: guardedBy(`await ctx.ui.confirm("Run it?", "")`)},
		{name: "extension's select", title: "Run it?", yes: "Yes", reply: touch, notInPrint: true, prepare: guardedBy(`await ctx.ui.select("Run it?", ["Yes", "No"]) === "Yes"`)},
	}
}

// asking is a world in which one question comes up again and again.
type asking struct {
	*world
	question
	agreed func() bool
}

func forEachQuestion(t *testing.T, test func(a asking)) {
	t.Parallel()
	for _, q := range questionsOfARun() {
		t.Run(q.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.model.Always(Say("Over."))
			test(asking{w, q, q.prepare(w)})
		})
	}
}

// check compares the effect of an answer with the one that it should have.
func (a asking) check(answer string, want bool) {
	a.t.Helper()
	if got := a.agreed(); got != want {
		a.t.Fatalf("after the answer %s, consent is %v", answer, got)
	}
}

// typedAnswer is a text and the keys that follow it.
type typedAnswer struct {
	text, key string
	// again, if set, is what pith says as it asks again. The test then puts the question away.
	again string
	yes   bool
}

func (answer typedAnswer) String() string { return fmt.Sprintf("%q and %s", answer.text, answer.key) }

func (s *screen) give(answer typedAnswer, dismiss string) {
	s.t.Helper()
	if answer.text != "" {
		s.typeIn(answer.text)
	}
	s.press(answer.key)
	if answer.again != "" {
		s.shows(answer.again)
		s.press(dismiss)
	}
}

// runAfresh starts a command line on an empty screen. When that has ended, the screen shows "code=" and its exit code.
func (s *screen) runAfresh(line string) {
	s.t.Helper()
	s.enter("clear")
	s.clears("code=")
	s.enter(line + `; echo code''=$?`)
}

func TestQuestionsInPrintMode(t *testing.T) {
	forEachQuestion(t, func(a asking) {
		a.model.Then(a.reply)
		a.pith(append(a.args, "-p", "go")...)
		a.check("of nobody", false)
		if a.notInPrint {
			return
		}
		s := a.shell(120, 40)
		for _, answer := range []typedAnswer{
			{text: "no", key: "Enter"},
			{text: "maybe", key: "Enter", again: `"maybe" is not a choice.`},
			{text: "99", key: "Enter", again: `"99" is not a choice.`},
			{key: "Enter"},
			{key: "C-d"},
			{text: "y", key: "Enter", yes: true},
		} {
			a.model.Then(a.reply)
			s.runAfresh("pith -p go " + strings.Join(a.args, " "))
			s.shows(a.title + " (y, n or a number from 1 to")
			s.give(answer, "C-d")
			s.shows("code=0")
			a.check(answer.String(), answer.yes)
		}
	})
}

func TestQuestionsInTheTerminal(t *testing.T) {
	forEachQuestion(t, func(a asking) {
		s := a.terminal(120, 40, a.args...)
		empty := typedAnswer{key: "Enter", again: "Nothing is selected."}
		if a.name == "plan" || a.name == "missing hook" || a.name == "quarantine" {
			empty.again = "" // their first choice refuses, and is selected
		}
		for _, answer := range []typedAnswer{
			{text: "no", key: "Enter"},
			{text: "yes but wait", key: "Enter", again: `"yes but wait" is not a choice.`},
			empty,
			{key: "Escape"},
			{text: "y", key: "Enter", yes: true},
		} {
			a.model.Then(a.reply)
			s.enter("go")
			s.shows(a.title, "type y, n or a number")
			s.give(answer, "Escape")
			s.clears("enter confirm")
			s.clears("esc stops")
			a.check(answer.String(), answer.yes)
		}
	})
}

func TestQuestionsOverRPC(t *testing.T) {
	forEachQuestion(t, func(a asking) {
		raise := func(p *process) (id string) {
			a.model.Then(a.reply)
			p.call("prompt", `"message":"go"`)
			for {
				if r := p.next(); strings.HasPrefix(r.get("title"), a.title) {
					return r.get("id")
				}
			}
		}
		p := a.start(append(a.args, "--mode", "rpc")...)
		raise(p)
		NoError(a.t, p.stdin.Close())
		p.wait()
		a.check("of a client that has left", false)

		p = a.start(append(a.args, "--mode", "rpc")...)
		yes := `,"confirmed":true,"value":` + JSON(a.yes)
		for _, fields := range []string{`,"value":"maybe"`, `,"value":""`, `,"value":0,"confirmed":"no"`, ``, `,"cancelled":true`, `,"cancelled":true` + yes, yes} {
			_, err := fmt.Fprintf(p.stdin, `{"type":"extension_ui_response","id":%q%s}`+"\n", raise(p), fields)
			NoError(a.t, err)
			p.until("type", "agent_settled")
			a.check(fields, fields == yes)
		}
	})
}

func TestQuestionsOverACP(t *testing.T) {
	forEachQuestion(t, func(a asking) {
		var p *process
		var session string
		open := func() {
			p = a.start(append(list("acp"), a.args...)...)
			p.ask("initialize", `"protocolVersion":1`)
			r, _ := p.ask("session/new", `"mcpServers":[],"cwd":`+JSON(a.dir))
			session = r.get("result.sessionId")
		}
		raise := func() record {
			a.model.Then(a.reply)
			p.notify(`"id":"prompt","method":"session/prompt",`, `"sessionId":"`+session+`","prompt":[{"type":"text","text":"go"}]`)
			request := p.until("method", "session/request_permission")
			Equal(a.t, request.get("params.toolCall.title"), a.title)
			return request
		}
		respond := func(request record, response string, want bool) {
			_, err := fmt.Fprintf(p.stdin, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", JSON(request["id"]), response)
			NoError(a.t, err)
			p.until("id", "prompt")
			a.check(response, want)
		}
		selected := func(id string) string { return `"result":{"outcome":{"outcome":"selected","optionId":"` + id + `"}}` }
		// firstOfKind chooses as an editor does that answers by itself.
		firstOfKind := func(request record, kind string) string {
			for i := range 9 {
				if option := fmt.Sprint("params.options.", i); request.get(option+".kind") == kind {
					return selected(request.get(option + ".optionId"))
				}
			}
			a.t.Fatalf("no option is of the kind %s: %s", kind, JSON(request))
			return ""
		}

		open()
		raise()
		NoError(a.t, p.stdin.Close())
		p.wait()
		a.check("of an editor that has left", false)

		open()
		for _, response := range []string{
			selected("maybe"), selected(""), `"result":{}`, `"result":null`, `"error":{"code":-32601,"message":"no"}`,
			`"result":{"outcome":{"outcome":"cancelled","optionId":"0"}}`,
		} {
			respond(raise(), response, false)
		}
		request := raise()
		respond(request, firstOfKind(request, "reject_once"), false)
		request = raise()
		respond(request, firstOfKind(request, "allow_once"), true)
	})
}

func TestRefusalByItsLabelInPrintMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("touch agreed"), Say("Over."))
	s := w.shell(120, 40)
	s.runAfresh("pith --permission-mode default -p go")
	s.shows("Allow this call to bash?")
	s.enter("Refuse")
	s.shows("code=0")
	Contains(t, w.model.Last().Latest(), "the user refused the call")
	Equal(t, w.has("agreed"), false)
}

func TestWhatWasTypedAheadAnswersNoQuestion(t *testing.T) {
	t.Parallel()
	gated, asked, open := Gate(bashCall("touch agreed"))
	w := newWorld(t, gated, Say("Over."))
	s := w.shell(120, 40)
	s.runAfresh("pith --permission-mode default -p go")
	<-asked
	s.enter("yes")
	s.shows("\nyes\n")
	open()
	s.shows("Allow this call to bash?")
	s.enter("n")
	s.shows("code=0")
	Equal(t, w.has("agreed"), false)
}
