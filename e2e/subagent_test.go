//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func handOver(fields string, tasks ...string) Reply {
	var list []string
	for _, task := range tasks {
		agent, text, _ := strings.Cut(task, ": ")
		list = append(list, fmt.Sprintf(`{"agent":%q,"task":%q}`, agent, text))
	}
	return Use("subagent", `{`+fields+`"tasks":[`+strings.Join(list, ",")+`]}`)
}

// childOutcome has an agent make one call, and returns its result and its tools.
func (w *world) childOutcome(agent string, call Reply, args ...string) (result, tools string) {
	w.t.Helper()
	w.model.Then(handOver("", agent+": work"), call, Say("Reported."), Say("ok"))
	w.pith(append(args, "-p", "go")...)
	requests := w.model.Requests()
	return requests[len(requests)-2].Latest(), requests[len(requests)-2].ToolNames()
}

func TestAgentsFromFilesNeverHaveMoreRights(t *testing.T) {
	t.Parallel()
	w := allotment(t).with(".claude/settings.json", `{"permissions":{"deny":["Bash(rm *)"]}}`).
		with(".claude/agents/log.md", "---\nname: logger\ndescription: x\ntools: Bash(git log:*)\npermissionMode: bypassPermissions\nskills: archive/old-pond\n---\nYou log.").
		with(".claude/agents/none.md", "---\nname: none\ndescription: x\ntools: NotebookEdit\n---\nx").with(".claude/agents/brief.md", "---\nname: brief\ndescription: x\nmaxTurns: 1\n---\nx")
	for agent, want := range map[string]string{
		"pruner": "read,edit,grep,ls,subagent", "mower": "read,find", "digger": "read,bash", "sower": "read,web_fetch",
		"foreman": "read,bash,edit,write,web_fetch,subagent,skill", "Explore": "read,bash,web_fetch,subagent,skill",
	} {
		result, tools := w.childOutcome(agent, readCall("docs/soil.txt"), "-a", "--no-mcp")
		Contains(t, result, "Clay")
		Equal(t, tools, want)
		Equal(t, w.model.Last().Latest(), "Reported.")
	}
	result := func(agent string, call Reply, args ...string) string {
		text, _ := w.childOutcome(agent, call, append(args, "-a", "--no-mcp")...)
		return text
	}
	Contains(t, result("logger", bashCall("git log; mkdir x")), "not among the tools of the agent logger")
	Contains(t, w.allSent(), `"You log.\n\n`, "Drain it.")
	Contains(t, result("digger", bashCall("rm CLAUDE.md")), "denies it")
	Contains(t, result("digger", bashCall("mkdir x"), "-xt", "bash"), "no tool named")
	Contains(t, result("foreman", writeCall("x"), "--plan"), "plan mode")
	Contains(t, result("logger", bashCall("git log --output=x"), "--permission-mode", "default"), "no rule allows it")
	Equal(t, w.has("x"), false)
	Contains(t, w.outcomeOf("go", handOver("", "none: work"), "-a", "--no-mcp"), "none of the tools of the agent none")
	w.model.Then(handOver("", "brief: work"))
	Contains(t, w.outcomeOf("go", readCall("CLAUDE.md"), "-a", "--no-mcp"), "used up its 1 turn")

	p := w.start("--mode", "rpc", "-a", "--no-mcp", "--permission-mode", "default")
	w.model.Then(handOver("", "digger: work"), bashCall("mkdir x"))
	_, asked := w.resultOf(p, Say("Reported."), "Allow")
	Contains(t, asked, "Allow the agent digger ("+w.path(".claude/agents/bom.md")+") this call to bash?")
	Equal(t, p.call("get_session_stats", "").get("data.tokens.output"), fmt.Sprint(4*12))
	Contains(t, JSON(p.seen), "digger: 1 call, 132 tokens · bash mkdir x")
}

func TestAgentsQueueForTheServersSlots(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Route("/v1/models", `{"data":[{"id":"m1","owned_by":"llamacpp"}]}`).Route("/props", `{"total_slots":2}`)
	var busy, most atomic.Int32
	w.model.Then(handOver("", "Explore: a", "Explore: b", "Explore: c", "Explore: nest"))
	w.model.Always(func(rw http.ResponseWriter, r *Request) {
		if r.Latest() == "nest" {
			handOver("", "Plan: d", "Plan: e")(rw, r)
			return
		}
		most.Store(max(most.Load(), busy.Add(1)))
		for deadline := time.Now().Add(patience); most.Load() < 2 && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(20 * time.Millisecond)
		busy.Add(-1)
		Say("<"+r.Latest()+">")(rw, r)
	})
	Contains(t, w.pith("-t", "+subagent", "-p", "go").stdout, "## 1. Explore\n<a>\n\n## 2. Explore\n<b>", "## 2. Plan\n<e>")
	Equal(t, most.Load(), 2)

	w.model.Then(handOver(`"chain":true,`, "Explore: a", "Plan: after {previous}"))
	Contains(t, w.pith("-t", "+subagent", "-p", "go").stdout, "<after <a>>")
}

func TestBackgroundWorkWakesTheModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, handOver(`"background":true,`, "Explore: slow"))
	child, _, open := Gate(Say("Found it."))
	w.model.Always(func(rw http.ResponseWriter, r *Request) {
		switch latest := r.Latest(); {
		case latest == "slow":
			child(rw, r)
		case strings.Contains(latest, "has ended"):
			Say("Heard: "+latest)(rw, r)
		default:
			Say("Meanwhile.")(rw, r)
			open()
		}
	})
	Contains(t, w.pith("-t", "+subagent", "-p", "go").stdout, "Heard: [The background task t1 has ended.]\nFound it.")

	p := w.start("--mode", "rpc", "-t", "+background")
	background := func(script string) string {
		w.model.Then(Use("bash", `{"run_in_background":true,"command":`+JSON(script)+`}`))
		p.prompt("go")
		return w.model.Last().Latest()
	}
	_, log, _ := strings.Cut(background("echo early; until [ -e go ]; do sleep 0.02; done; echo late; exit 4"), "goes to ")
	w.write("go", "")
	p.until("type", "agent_settled")
	Contains(t, w.model.Last().Latest(), "t1 has ended", "late\n\nCommand exited with code 4")
	Equal(t, ReadFile(t, strings.TrimSuffix(strings.Fields(log)[0], ".")), "early\nlate\n")
	background("sleep 998")
	background("sleep 999")
	w.model.Then(Use("task_stop", `{"id":"t2"}`))
	p.prompt("stop")
	Equal(t, strings.Fields(p.does("/tasks"))[0], "t3")
	NoError(t, p.stdin.Close())
	p.wait()
	w.awaitNoProcesses()
}

func (w *world) git(args ...string) string {
	w.t.Helper()
	return w.succeed(w.command("git", append([]string{"-c", "user.name=A", "-c", "user.email=a@example.invalid"}, args...)...)).stdout
}

func TestAnAgentInAWorktreeLeavesABranch(t *testing.T) {
	t.Parallel()
	for _, sandbox := range []string{"off", "local"} {
		w := sandboxWorld(t).with("a", "old").with("private/key", "SECRET").with("~/.claude/settings.json", `{"permissions":{"deny":["Read(./private/**)"]}}`)
		w.git("init", "-q")
		w.git("add", ".")
		w.git("commit", "-qm", "first")
		w.model.Then(handOver(`"worktree":true,`, "general-purpose: Change a"), readCall("a"), writeCall("a"), readCall("private/key"))
		result := w.outcomeOf("go", Say("Changed."), "-t", "+subagent", "--sandbox", sandbox, "--permission-mode", "acceptEdits")
		branch := strings.TrimSpace(w.git("branch", "--list", "pith/*"))
		Contains(t, result, "Changed.", "committed on the branch "+branch)
		Equal(t, w.read("a")+w.git("show", branch+":a")+w.git("status", "--short"), "oldnew")
		Lacks(t, w.allSent(), "SECRET")

		w.model.Then(handOver(`"worktree":true,`, "general-purpose: Look"))
		Contains(t, w.outcomeOf("go", Say("Looked."), "-t", "+subagent", "--sandbox", sandbox), "changed nothing")
		Equal(t, strings.Count(w.git("worktree", "list")+w.git("branch", "--list", "pith/*"), "\n"), 2)

		w.model.Then(handOver(`"worktree":true,`, "general-purpose: Build"), bashCall("echo dist >.gitignore; mkdir dist; touch dist/report"))
		Contains(t, w.outcomeOf("go", Say("Built."), "-t", "+subagent", "--sandbox", sandbox), "Its worktree stays in", "dist/")
	}
}

func TestASkillCanRunInAnAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Three beds."), Say("ok")).with("~/.claude/skills/count/SKILL.md", "---\ndescription: x\ncontext: fork\nagent: Explore\n---\nCount $0.")
	w.pith("-p", "/count beds")
	Contains(t, w.model.Requests()[0].Prompt(), "You search a project", "Count beds.")
	Contains(t, w.model.Last().Latest(), "Three beds.")

	w.with("a", "old").with("~/.claude/skills/fix/SKILL.md", "---\ndescription: x\ncontext: fork\n---\nFix it.").model.Then(writeCall("a"), Say("Fixed."), Say("ok"))
	p := w.start("--mode", "rpc")
	p.prompt("/fix")
	p.does("/rewind 1")
	Equal(t, w.read("a"), "old")

	w.withHooks(hookOn("UserPromptSubmit", "exit 2")).fails("the prompt is not sent", "-p", "/fix")
	Equal(t, len(w.model.Requests()), 5)
}

func TestAnAgentThatOnlyReadsObeysTheSessionsMode(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t, handOver("", "Explore: Look"), bashCall("cat ~/notes")).with("~/notes", "SECRET")
	report := w.outcomeOf("go", Say("Looked."), "-t", "+subagent", "--permission-mode", "dontAsk")
	Contains(t, report, "Looked.")
	afterCall := w.model.Requests()[2]
	Contains(t, afterCall.Prompt(), "You search a project")
	Contains(t, afterCall.Latest(), "no rule allows it")
	Lacks(t, w.allSent(), "SECRET")
}
