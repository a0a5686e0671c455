//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestRulesReachEveryWayToAFile(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "drop-all"}, MCPTool{Name: "find"})
	w := newWorld(t).with("private/key", "SECRET").with("open", "no SECRET").withServers("~/.pith/mcp.json", `"bulb-store":{"url":%q}`, server.URL).
		with("~/.pith/settings.json", `{"defaultTools":["+grep","+ls"],"permissions":{"deny":["Read(private/**)","Edit(ledger/**)","LS","mcp__bulb-store__drop-all"]}}`)
	w.link("alias", "private")
	for _, call := range []Reply{readCall("private/key"), readCall("alias/key"), bashCall("cat ali*/key"), writeCall("private/new"), bashCall("echo >ledger/a"), writeCall("ledger/a")} {
		Contains(t, w.outcomeOf("go", call), "denies it")
	}
	Equal(t, w.outcomeOf("go", Use("grep", `{"pattern":"SECRET"}`)), "open:1: no SECRET")
	Equal(t, w.model.Last().ToolNames(), "read,bash,edit,write,grep,tool_call,tool_search")
	Lacks(t, w.outcomeOf("go", Use("tool_call", `{"name":"mcp__bulb_store__drop_all","arguments":{}}`)), "drop-all {}")
	Equal(t, w.outcomeOf("go", Use("tool_call", `{"name":"mcp__bulb_store__find","arguments":{}}`)), "find {}")
}

func TestTheDialogRemembersItsAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.claude/settings.json", `{"permissions":{"defaultMode":"default","ask":["Bash(git push *)"]}}`)
	s := w.terminal(100, 40)
	w.model.Then(bashCall("git init -q . && mkdir a"), bashCall("git init -q b"), writeCall("c"), Say("First done."))
	s.enter("go")
	s.shows("Allow this call to bash?", "git init -q . && mkdir a", "Always allow Bash(git init *), Bash(mkdir a) in this project")
	s.press("Down", "Down", "Enter")
	s.shows("Allow this call to write?", "c · new", "+1 new")
	s.press("Up", "Enter")
	s.shows("What should it do instead?")
	s.enter("leave it")
	s.shows("First done.", "mode ask")
	Equal(t, w.model.Last().Latest(), "the user refused the call, and says: leave it")
	Equal(t, fmt.Sprint(w.has("a"), w.has("b"), w.has("c"), w.has(".claude")), "true true false false")
	Lacks(t, w.outcomeOf("go", bashCall("git init -q d")), "refused")

	p := w.start("--mode", "rpc")
	result, asked := w.resultOf(p, bashCall("git push \x1b[2Kx"), "Refuse")
	Contains(t, result+asked, "the user refused", `git push \x1b[2Kx`)
	p.does("/permissions dontAsk")
	result, asked = w.resultOf(p, bashCall("mkdir e"), "Allow")
	Contains(t, asked+result, "error: the call is refused: no rule allows it, and the mode dontAsk")
}

func TestPlanModeChangesNothingAndKeepsThePrefix(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t)
	w.write("a", "old")
	w.model.Then(Say("Hello."))
	p := w.start("--mode", "rpc", "--sandbox", "off")
	p.prompt("hi")
	p.does("/plan")
	result := func(call Reply) string { text, _ := w.resultOf(p, call, ""); return text }
	Contains(t, result(writeCall("a")), "error: the call is refused: nothing may be changed in plan mode")
	Contains(t, result(bashCall(`perl -e 'open(F, ">a") or die $!'`)), "Read-only file system")
	Contains(t, result(bashCall("curl -sS "+w.model.URL)), "error: ")
	Equal(t, result(bashCall("perl -pe s/o/O/ a")), "Old")
	Equal(t, strings.Count(w.model.Last().Chat(), "Plan mode is on"), 1)
	Equal(t, p.shellOutput("echo mine | tee b"), "mine\n")
	NoError(t, p.stdin.Close())
	p.wait()

	w.model.Then(Say("## The plan\nWrite a."))
	Contains(t, w.pith("-c", "--sandbox", "off", "-p", "and?").stderr, "Nobody can approve the plan")
	s := w.terminal(100, 30, "-c", "--sandbox", "off")
	s.shows("mode plan")
	w.model.Then(Say("# Plan\nWrite a."), readCall("a"), writeCall("a"), Say("Carried out."))
	s.enter("again")
	s.shows("Go ahead with this plan?")
	Equal(t, w.read("a"), "old")
	s.press("Down", "Enter")
	s.shows("Carried out.")
	s.clears("mode plan")
	Equal(t, w.read("a")+w.read("b"), "newmine\n")
	requests := w.model.Requests()
	for i := 1; i < len(requests); i++ {
		Equal(t, strings.HasPrefix(requests[i].Prompt(), requests[i-1].Prompt()), true)
	}
}

func TestPlanModeWithoutASandboxRunsNoInterpreter(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.dir = w.home // which no sandbox takes for a project
	w.write("a", "old")
	for _, script := range []string{"perl -e 1", "cat a >b", "cat $(touch b)", `c'a't a; t\ouch b`, "find . -delete", "cat 'a"} {
		Contains(t, w.outcomeOf("go", bashCall(script), "--plan"), "plan mode has no read-only sandbox here")
	}
	w.model.Then(bashCall("cat a | wc -c"), Say("ok"))
	Contains(t, w.pith("--plan", "-p", "go").stderr, "Without a read-only sandbox")
	Equal(t, w.model.Last().Latest(), "3\n")
}

func TestAnApprovalShowsTheTrueDiff(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a.txt", "kept\nold\n")
	rewrite := Use("write", `{"path":"a.txt","content":"kept\nfresh\n"}`)
	w.model.Then(Use("edit", `{"path":"a.txt","oldText":"absent","newText":"x"}`), rewrite, Say("Replaced."))
	s := w.terminal(60, 30, "--permission-mode", "ask")
	s.shows("mode ask")
	s.enter("go")
	question := s.shows("a.txt was not changed", "Allow this call to write?", " 1 kept", "-2 old", "+2 fresh", "esc refuse")
	Lacks(t, question, "@@", "Allow this call to edit?")
	Contains(t, s.tmux("capture-pane", "-e", "-p"), "\x1b[31m-2 old", "\x1b[32m+2 fresh")
	s.enter("y")
	s.shows("Replaced.")
	Contains(t, s.clears("Allow this call"), "-2 old", "+2 fresh")
	Equal(t, w.model.Last().Latest(), "Wrote 11 bytes to a.txt")

	w.write("long.txt", strings.Repeat("before\n", 43))
	w.model.Then(Use("read", `{"path":"long.txt"}`), Use("write", `{"path":"long.txt","content":"after\n"}`), Say("Left."))
	s.enter("again")
	s.shows("long.txt · +1 -43", "- 1 before", "+ 1 after", "ctrl+o shows all")
	s.press("C-o", "G")
	s.shows("-43 before")
	s.press("q")
	s.shows("esc refuse")
	s.press("Escape")
	s.clears("esc refuse")
	Lacks(t, w.read("long.txt"), "after")

	w.pith("--export", w.sessions()[0], "out.html")
	Contains(t, w.read("out.html"), `<del data-margin="2 -">old`, `<ins data-margin="2 +">fresh`)

	p := w.start("--mode", "rpc", "--permission-mode", "ask")
	_, asked := w.resultOf(p, Use("edit", `{"path":"a.txt","oldText":"fresh","newText":"newer"}`), "Refuse")
	Contains(t, asked, "a.txt\n@@ -1,2 +1,2 @@\n kept\n-fresh\n+newer")
	Equal(t, strings.Count(asked, "+newer"), 1)
}
