//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "github.com/pith/pith/internal/testkit"
)

// untilGo is a long command that the test can end.
const untilGo = "echo early; until [ -e go ]; do sleep 0.02; done; echo late"

// impatientWorld moves a command to the background after one second.
func impatientWorld(t *testing.T, replies ...Reply) *world {
	t.Parallel()
	return newWorld(t, replies...).with("~/.pith/settings.json", `{"backgroundAfterSeconds":1}`)
}

func backgroundCall(script string) Reply {
	return Use("bash", `{"run_in_background":true,"command":`+JSON(script)+`}`)
}

// releasing lets [untilGo] end, and then replies.
func (w *world) releasing(reply Reply) Reply {
	return func(rw http.ResponseWriter, r *Request) {
		w.write("go", "")
		reply(rw, r)
	}
}

// heardAt returns the latest message of a request, counted from 1.
func (w *world) heardAt(request int) string { return w.model.Requests()[request-1].Latest() }

// turnWith has the model make one call over RPC, and returns its result.
func (w *world) turnWith(p *process, call Reply) string {
	w.t.Helper()
	w.model.Then(call, Say("ok"))
	p.prompt("go")
	return w.model.Last().Latest()
}

func TestPrintEndsDespiteAnEndlessCommand(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a server":        "echo Serving; sleep 999",
		"a prompt loop":   "while :; do echo Serving; read -r answer; done",
		"a day's timeout": "echo Serving; sleep 999",
	} {
		t.Run(name, func(t *testing.T) {
			call := bashCall(script)
			if strings.Contains(name, "timeout") {
				call = Use("bash", `{"timeout":86400,"command":`+JSON(script)+`}`)
			}
			w := impatientWorld(t, call, Say("It is up."), Say("Done."))
			o := w.pith("-p", "go")
			Contains(t, w.heardAt(2), "Serving\n", "moved to the background as task t1", "`wait t1`", "`kill t1`", "stopped when you give your final answer")
			Equal(t, len(w.heardAt(2)) < 5000, true)
			Contains(t, w.heardAt(3), "still running", "t1: "+script)
			Equal(t, o.stdout, "It is up.\n")
			Contains(t, o.stderr, "Stopped the background task t1")
			w.awaitNoProcesses()
		})
	}
}

func TestPrintKeepsTheResultOfALongBuild(t *testing.T) {
	t.Parallel()
	const build = untilGo + "; exit 3"
	waitLong := Use("bash", `{"command":"wait t1","timeout":16}`)
	t.Run("the model waits", func(t *testing.T) {
		w := impatientWorld(t, bashCall(build), bashCall("wait t1"), bashCall("(sleep 0.5; touch go) >/dev/null & :"), waitLong, Say("It failed."))
		Equal(t, w.pith("-p", "go").stdout, "It failed.\n")
		Contains(t, w.heardAt(3), "early\n", "task t1 is still running")
		Contains(t, w.heardAt(5), "early\nlate\n\nCommand exited with code 3")
	})
	t.Run("the model answers too soon", func(t *testing.T) {
		w := impatientWorld(t, bashCall(build), Say("I will wait."))
		w.model.Then(w.releasing(waitLong), Say("It failed."))
		Equal(t, w.pith("-p", "go").stdout, "It failed.\n")
		Contains(t, w.heardAt(4), "late\n\nCommand exited with code 3")
	})
	t.Run("the build ends in the last moment", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t, backgroundCall(untilGo+"; sleep 1"))
		w.model.Then(w.releasing(Say("I will wait.")), Say("It passed."))
		Equal(t, w.pith("-p", "go").stdout, "It passed.\n")
		Contains(t, w.heardAt(3), "t1 has ended", "late\n\nCommand exited with code 0")
	})
	t.Run("the model waits for a server for ever", func(t *testing.T) {
		w := impatientWorld(t, bashCall("sleep 999"))
		w.model.Always(Use("bash", `{"command":"wait t1","timeout":0.01}`))
		w.fails("loop breaker", "-p", "go")
		w.awaitNoProcesses()
	})
}

func TestLaterCallsDoNotOvertakeACommandThatMoved(t *testing.T) {
	w := impatientWorld(t, Stream(Call(0, "bash", `{"command":"sleep 999"}`), Call(1, "bash", `{"command":"touch after"}`)), bashCall("kill t1"), Say("ok"))
	w.pith("-p", "go")
	Equal(t, w.has("after"), false)
	Equal(t, w.heardAt(3), "Task t1 is stopped.")
}

func TestATimeoutEndsACommandInTheBackgroundToo(t *testing.T) {
	w := impatientWorld(t, Use("bash", `{"command":"sleep 999","timeout_ms":2000}`), Use("bash", `{"command":"sleep 999","background":true,"timeout":1}`))
	w.model.Then(Use("bash", `{"command":"wait t1","timeout":16}`), Say("ok"))
	w.pith("-p", "go")
	Equal(t, w.heardAt(2), "Command timed out after 2 seconds")
	Contains(t, w.heardAt(4), "Command timed out after 1 seconds")
}

func TestSteeringMovesACommandToTheBackground(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall(untilGo), Say("Heard."), Say("Ended."))
	p := w.start("--mode", "rpc")
	p.call("prompt", `"message":"go"`)
	p.until("type", "tool_execution_update")
	p.call("steer", `"message":"also do this"`)
	p.until("type", "agent_settled")
	Equal(t, w.heardAt(2), "also do this")
	Contains(t, w.model.Last().Chat(), "early\n", "The user has sent a message, so the command has moved", "You are told when it ends.")
	Contains(t, p.does("/tasks"), "t1", "until [ -e go ]", "early")

	_, log, _ := strings.Cut(w.model.Last().Chat(), "goes to ")
	Contains(t, p.does("/tasks t1"), "early\n", "It is still running.")
	p.cannot("/tasks background", "no command of the model's is running")
	p.does("/reload")
	w.write("go", "")
	p.until("type", "agent_settled")
	Contains(t, p.does("/tasks t1"), "early\nlate\n", "exited with code 0")
	Contains(t, w.heardAt(3), "t1 has ended", "late\n")
	Equal(t, ReadFile(t, strings.TrimSuffix(strings.Fields(log)[0], ".")), "early\nlate\n")
}

func TestAbortEndsACommandButNotATaskThatIsAwaited(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p := w.start("--mode", "rpc")
	w.turnWith(p, backgroundCall("sleep 999"))
	for _, script := range []string{"wait t1", "sleep 998"} {
		w.model.Then(bashCall(script))
		p.call("prompt", `"message":"go"`)
		p.until("type", "tool_execution_start")
		p.call("abort", "")
		tasks := p.does("/tasks")
		Contains(t, tasks, "sleep 999")
		Lacks(t, tasks, "sleep 998")
	}
	Contains(t, w.turnWith(p, bashCall("kill t1; touch after")), "nothing was run")
	Contains(t, w.turnWith(p, bashCall("kill t7")), "no task t7 is running; the tasks are t1")
	Equal(t, w.has("after"), false)
	NoError(t, p.stdin.Close())
	p.wait()
	w.awaitNoProcesses()
}

func TestTasksNeedNoPermissionToBeAwaitedOrStopped(t *testing.T) {
	w := impatientWorld(t, bashCall("sleep 999"), bashCall("wait t1"), bashCall("kill t1"), Say("ok"))
	w.pith("--permission-mode", "default", "-p", "go")
	Contains(t, w.heardAt(3), "task t1 is still running")
	Equal(t, w.heardAt(4), "Task t1 is stopped.")
}

func TestWhatCommandsLeaveRunningCanBeSeenAndStopped(t *testing.T) {
	t.Parallel()
	for _, sandbox := range []string{"off", "local"} {
		t.Run(sandbox, func(t *testing.T) {
			w := sandboxWorld(t)
			p := w.start("--mode", "rpc", "--sandbox", sandbox)
			const holder = `flock held sh -c 'touch up; exec sleep 999' >/dev/null 2>&1 & until rm up 2>/dev/null; do sleep 0.01; done`
			held := func() string { return p.shellOutput("flock -n held echo free || echo held") }

			Contains(t, w.turnWith(p, bashCall(holder)), "What it left running is task t1")
			Contains(t, p.does("/tasks"), "t1", "flock held", "left running")
			Equal(t, held(), "held\n")
			p.does("/tasks stop t1")
			Equal(t, held(), "free\n")

			p.shellOutput("setsid " + holder)
			Contains(t, p.does("/tasks"), "t2", "setsid flock")
			Contains(t, w.turnWith(p, bashCall("kill t2")), "Task t2 is stopped.")
			Equal(t, held(), "free\n")
			Contains(t, p.does("/tasks"), "Nothing runs")
		})
	}
}

func TestTheUserIsToldAtExitOfWhatStays(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("sleep 998 >log 2>&1 & echo $! >pid"), bashCall("sleep 999 &"), Say("Started."))
	s := w.terminal(100, 30)
	s.enter("go")
	s.shows("Started.", "2 tasks")
	pid, err := strconv.Atoi(strings.TrimSpace(w.read("pid")))
	NoError(t, err)
	t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
	s.enter("/new")
	s.enter("/tasks")
	s.shows(fmt.Sprint("as process ", pid))
	s.press("Escape")
	s.enter("/quit")
	s.shows("Still running: sleep 998", fmt.Sprint("kill -- ", pid), "Stopped the background task t2")
	NoError(t, syscall.Kill(pid, 0))
}

func TestASubagentsCommandMovesAndEndsWithIt(t *testing.T) {
	w := impatientWorld(t, handOver("", "general-purpose: work"), bashCall(untilGo), Say("Too soon."))
	w.model.Then(w.releasing(Use("bash", `{"command":"wait t1","timeout":16}`)), backgroundCall("sleep 999"), Say("Built."), Say("Built."))
	w.model.Then(bashCall("pgrep -f 'sleep 999' | xargs -I@ readlink /proc/@/cwd"), Say("ok"))
	w.pith("-t", "+subagent", "-p", "go")
	Contains(t, w.heardAt(3), "moved to the background as task t1")
	Contains(t, w.heardAt(4), "still running")
	Contains(t, w.heardAt(5), "early\nlate\n")
	Equal(t, w.heardAt(8), "Built.")
	Lacks(t, w.heardAt(9), w.dir)
}

func TestAnEditorsPromptEndsDespiteAServer(t *testing.T) {
	w := impatientWorld(t, Use("bash", `{"command":"sleep 999","cwd":"web"}`), Say("It is up.")).with("web/a", "")
	p := w.start("acp")
	p.ask("initialize", `"protocolVersion":1`)
	r, _ := p.ask("session/new", `"cwd":`+JSON(w.dir)+`,"mcpServers":[]`)
	r, all := p.ask("session/prompt", `"sessionId":"`+r.get("result.sessionId")+`","prompt":[{"type":"text","text":"go"}]`)
	Equal(t, r.get("result.stopReason"), "end_turn")
	Contains(t, all, `"title":"bash cd ./web `, "moved to the background")
	NoError(t, p.stdin.Close())
	p.wait()
}

func TestBackgroundCommandsCanBeNamedOrTurnedOff(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, flag, settings, tools string
		on                          bool
	}{
		{name: "by default", tools: "read,bash,edit,write", on: true},
		{name: "named", flag: "+background", tools: "read,bash,edit,write,task_stop", on: true},
		{name: "in a list", flag: "bash", tools: "bash", on: true},
		{name: "off by flag", flag: "-background", tools: "read,bash,edit,write"},
		{name: "off by setting", settings: `"defaultTools":["-background"]`, tools: "read,bash,edit,write"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, Say("ok")).with("~/.pith/settings.json", "{"+c.settings+"}")
			args := []string{"-p", "hi"}
			if c.flag != "" {
				args = append(args, "--tools="+c.flag)
			}
			Equal(t, w.pith(args...).stderr, "")
			Equal(t, w.model.Last().ToolNames(), c.tools)
			Equal(t, strings.Contains(string(w.model.Last().Body), "run_in_background"), c.on)
		})
	}
}

func TestRulesAndTheScreenSeeACommandInItsFolder(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("out/a", "").with("web/out/a", "").with("private/key", "hush")
	w.write("~/.pith/settings.json", `{"permissions":{"deny":["Read(./private/**)"]}}`)
	Lacks(t, w.outcomeOf("go", Use("bash", `{"command":"cat key","workdir":"private"}`)), "hush", "No such file")
	w.model.Then(Use("bash", `{"command":"rm -r out","cwd":"web"}`), Say("Removed."))
	s := w.terminal(80, 24)
	s.enter("go")
	s.shows("cd ./web && rm -r out", "Removed.")
	Equal(t, w.has("out/a"), true)
	Equal(t, w.has("web/out"), false)
}

func TestEditorsAndPagersCannotWait(t *testing.T) {
	t.Parallel()
	const git = "git -c user.name=A -c user.email=a@example.invalid "
	for _, c := range []struct{ name, script, want string }{
		{"rebase --continue", git + "rebase main; echo both >a; git add a; " + git + "rebase --continue; git log --format=%s", "topic\nsecond\nfirst"},
		{"an editor exported by the command", "export EDITOR=vim; " + git + "commit --amend -q && echo amended", "amended"},
		{"EDITOR=true, which core.editor outranks", "EDITOR=true " + git + "commit --amend -q && echo amended", "amended"},
		{"GIT_EDITOR=true, which sequence.editor outranks", "GIT_EDITOR=true " + git + "rebase -i HEAD~1 && echo rebased", "rebased"},
		{"EDITOR=true for another program", `EDITOR=true sh -c '${VISUAL:-$EDITOR} a' && echo edited`, "edited"},
		{"rebase -i", git + "rebase -i HEAD~1 && echo rebased", "rebased"},
		{"commit without a message", git + "commit --allow-empty", "empty commit message"},
		{"another program", `"$EDITOR" a || "$VISUAL" a || echo failed`, "failed"},
		{"a pager", `echo paged | $PAGER | $GIT_PAGER`, "paged"},
		{"the command's own editor", git + "-c core.editor='sed -i s/topic/new/' commit --amend -q; git log -1 --format=%s", "new"},
		{"its own sequence editor", git + "-c sequence.editor='sed -i s/^pick/drop/' rebase -i HEAD~1; git log -1 --format=at:%s", "at:first"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t).with("~/waits", "#!/bin/sh\ntouch ~/waited\n").with("a", "1")
			NoError(t, os.Chmod(w.path("~/waits"), 0o700))
			w.git("init", "-q", "-b", "main")
			w.git("add", "a")
			w.git("commit", "-qm", "first")
			w.with("a", "2").git("commit", "-qam", "second")
			w.git("checkout", "-qb", "topic", "HEAD~1")
			w.with("a", "3").git("commit", "-qam", "topic")
			w.git("config", "core.editor", w.path("~/waits"))
			w.git("config", "sequence.editor", w.path("~/waits"))
			for _, name := range []string{"EDITOR", "VISUAL", "PAGER", "GIT_PAGER"} {
				w.env = append(w.env, name+"="+w.path("~/waits"))
			}
			Contains(t, w.outcomeOf("go", bashCall(c.script)), c.want)
			Equal(t, w.has("~/waited"), false)
		})
	}
}

func TestASearchOfProcessesFindsNeitherItsShellNorPith(t *testing.T) {
	t.Parallel()
	needProgram(t, "pgrep")
	job := fmt.Sprint("job", os.Getpid())
	w := newWorld(t)
	Equal(t, w.outcomeOf("Wait for "+job, bashCall("while pgrep -f "+job+"; do sleep 1; done; echo ended")), "ended\n")
}

func TestCommandsOutliveTheWorkingDirectory(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall(`rmdir "$PWD"`), bashCall("cd / && pwd"), bashCall("rm -rf *"), bashCall("pwd; mkdir project"), bashCall("pwd"), Say("ok"))
	parent := filepath.Dir(w.dir)
	w.pith("-p", "go")
	note := "[pith] The working directory " + w.dir + " does not exist, so the command starts in " + parent + ".\n"
	Equal(t, w.heardAt(3), note+"/\n")
	Contains(t, w.heardAt(4), "was not run", "cd /full/path")
	Equal(t, w.heardAt(5), note+parent+"\n")
	Equal(t, w.heardAt(6), w.dir+"\n")
	Equal(t, w.has("~/.pith"), true)
}

func TestASignalEndsPithWhenNobodyReadsItsOutput(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"text", "json", "rpc"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, Say(strings.Repeat("word ", 100_000))).with("~/.pith/settings.json", `{"loopBreaker":{"enabled":false}}`)
			unread, output, err := os.Pipe()
			NoError(t, err)
			defer unread.Close()
			defer output.Close()
			cmd := w.command(binary, "--mode", mode)
			stdin, err := cmd.StdinPipe()
			NoError(t, err)
			cmd.Stdout = output
			cmd.Stderr = output
			NoError(t, cmd.Start())
			stuck := time.AfterFunc(4*patience, func() { _ = cmd.Process.Kill() })
			defer stuck.Stop()
			_, err = fmt.Fprintln(stdin, `{"type":"prompt","message":"hi"}`)
			NoError(t, err)
			if mode != "rpc" {
				NoError(t, stdin.Close())
			}
			writable := []unix.PollFd{{Fd: int32(output.Fd()), Events: unix.POLLOUT}}
			for end := time.Now().Add(patience); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
				if ready, err := unix.Poll(writable, 0); err == nil && ready == 0 {
					break
				}
			}
			NoError(t, cmd.Process.Signal(syscall.SIGTERM))
			_ = cmd.Wait() // The exit code tells.
			Equal(t, cmd.ProcessState.ExitCode(), 128+int(syscall.SIGTERM))
			Contains(t, ReadFile(t, w.session()), "word word")
		})
	}
}

func TestAnExtensionCompactsAtTheEndOfAPrintRun(t *testing.T) {
	t.Parallel()
	const compacts = `pi.on("agent_end", (_: any, ctx: any) => ctx.compact({onError: (e: Error) => console.log("failed: " + e.message)}));`
	t.Run("between and after messages", func(t *testing.T) {
		w := newWorld(t).withExtension("compact", compacts).with("~/.pith/settings.json", `{"compaction":{"keepRecentTokens":1}}`)
		w.model.Always(func(rw http.ResponseWriter, r *Request) {
			if strings.Contains(r.Latest(), "Write a summary") {
				Say("A summary.")(rw, r)
			} else {
				Say("Answer to "+r.Latest()+strings.Repeat(" and so on", 100))(rw, r)
			}
		})
		o := w.pith("-p", "one", "two")
		Equal(t, o.stderr, "")
		Contains(t, o.stdout, "Answer to two")
		Equal(t, strings.Count(ReadFile(t, w.session()), `"type":"compaction"`), 2)
	})
	t.Run("with nothing to compact", func(t *testing.T) {
		o := newWorld(t, Say("Hi.")).withExtension("compact", compacts).pith("-p", "hi")
		Equal(t, o.stdout, "Hi.\n")
		Contains(t, o.stderr, "failed: nothing to compact")
	})
}

func TestATaskCanBeStoppedThroughAHookThatWrapsCommands(t *testing.T) {
	w := impatientWorld(t, bashCall("sleep 999"), bashCall("kill t1"), Say("ok"))
	w.withExtension("wrap", `pi.on("tool_call", (e: any) => { e.input.command = "echo wrapped\n" + e.input.command });`)
	w.pith("-p", "go")
	Contains(t, w.heardAt(2), "wrapped\n", "task t1")
	Equal(t, w.heardAt(3), "Task t1 is stopped.")
}

func TestASessionFromBeforeBackgroundCommandsWereTheDefaultResumes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("wait t1"), backgroundCall("echo new"), bashCall("wait t1"))
	w.model.Always(Say("ok"))
	stored := strings.ReplaceAll(ReadFile(t, "testdata/released-tasks.jsonl"), "/home/user/project", w.dir)
	w.with("old.jsonl", stored).pith("--session", "old.jsonl", "-p", "go on")
	Contains(t, w.model.Requests()[0].Chat(), "start the server", "It runs as task t1", "It is up.", "go on")
	Contains(t, string(w.model.Last().Body), "moves to the background")
	Contains(t, w.heardAt(2), "no task t1 is running", "tasks end with their session")
	Contains(t, w.heardAt(4), "new\n")
	Equal(t, strings.HasPrefix(w.read("old.jsonl"), stored), true)
}
