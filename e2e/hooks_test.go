//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func (w *world) withHooks(hooks ...string) *world {
	return w.with("~/.claude/settings.json", `{"hooks":{`+strings.Join(hooks, ",")+`}}`)
}

func prints(json string) string { return "echo '" + json + "'" }

func decides(fields string) string { return prints(`{"hookSpecificOutput":{` + fields + `}}`) }

func (w *world) awaitFile(name string) {
	w.t.Helper()
	for deadline := time.Now().Add(patience); !w.has(name); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("%s did not appear", name)
		}
	}
}

func TestEveryHookEventHasClaudesPayload(t *testing.T) {
	t.Parallel()
	var hooks []string
	for event := range strings.FieldsSeq("SessionStart UserPromptSubmit UserPromptExpansion PreToolUse PermissionRequest PostToolUse PostToolUseFailure PostToolBatch " +
		"Stop SubagentStart SubagentStop PreCompact PostCompact Notification SessionEnd InstructionsLoaded FileChanged") {
		hooks = append(hooks, hookOn(event, "cat >>"+event, `"timeout":20`))
	}
	w := newWorld(t, Use("edit", `{"path":"a","edits":[{"oldText":"1","newText":"one"},{"oldText":"2","newText":"two"}]}`), Use("bash", `{"command":"exit 3","timeout":2}`),
		bashCall("git push"), Use("subagent", `{"agent":"Explore","task":"look"}`), Say("Seen."), Say("Done."), Say("Summary.")).
		withHooks(hooks...).with("a", "1 2").with("CLAUDE.md", "x").with("~/.claude/commands/go.md", "Go $0.").
		with("~/.pith/settings.json", `{"permissions":{"ask":["Bash(git push)"]},"compaction":{"keepRecentTokens":1}}`)
	Contains(t, w.pith("-t", "+subagent", "-p", "/go far", "/compact the rows", "/hooks").stdout, "NOT RUN, since pith does not have this event. FileChanged")
	for event, want := range map[string][]string{
		"SessionStart":        {`"source":"startup"`, `"source":"compact"`, `"model":"m1"`, `"transcript_path":` + JSON(w.session()), `"cwd":` + JSON(w.dir), `"permission_mode":"bypassPermissions"`},
		"UserPromptExpansion": {`"command_name":"go"`, `"command_args":"far"`},
		"UserPromptSubmit":    {`"prompt":"Go far."`},
		"PreToolUse": {
			`"tool_input":{"file_path":` + JSON(w.path("a")) + `,"old_string":"1","new_string":"one"},"tool_name":"Edit","tool_use_id":"call_0"`, `"old_string":"2"`,
			`{"command":"exit 3","timeout":2000}`, `{"subagent_type":"Explore","prompt":"look"},"tool_name":"Agent"`,
		},
		"PermissionRequest":  {`{"command":"git push"}`},
		"Notification":       {`"notification_type":"permission_prompt"`},
		"PostToolUse":        {`"tool_response":{"filePath":` + JSON(w.path("a")) + `,"success":true}`, `"duration_ms":`},
		"PostToolUseFailure": {`"error":"(no output)\n\nCommand exited with code 3"`, `"is_interrupt":false`},
		"PostToolBatch":      {`"tool_calls":[{`},
		"SubagentStart":      {`"agent_type":"Explore"`, `"agent_id":"`},
		"SubagentStop":       {`"last_assistant_message":"Seen."`, `.d/agent-`},
		"Stop":               {`"last_assistant_message":"Done."`, `"stop_hook_active":false`},
		"PreCompact":         {`"trigger":"manual"`, `"custom_instructions":"the rows"`},
		"PostCompact":        {`"compact_summary":"Summary.\n\n[Added by pith]`},
		"InstructionsLoaded": {`"load_reason":"session_start"`, `CLAUDE.md"`},
		"SessionEnd":         {`"reason":"other"`},
	} {
		Contains(t, w.read(event), append(want, `"hook_event_name":"`+event+`"`)...)
	}
}

func TestPreToolUseFailsClosed(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{
		"echo no way >&2; exit 2":                                                    "objects: no way",
		`[[ "$(cat)" =~ mkdir ]] && exit 2`:                                          "objects: it gave no reason",
		decides(`"permissionDecision":"deny"`):                                       "objects",
		decides(`"permissionDecision":"Deny"`):                                       "is unknown",
		decides(`"decision":{"behavior":"Deny"}`):                                    "is unknown",
		decides(`"permissionDecision":"ask"`):                                        "nobody can be asked",
		prints(`{"decision":"block","reason":"old"}`):                                "objects: old",
		"echo Now using node v22; " + decides(`"permissionDecision":"deny"`):         "objects",
		prints(`{"decision":`):                                                       "not the JSON of a decision",
		"head -c 3000000 /dev/zero; touch drained":                                   "printed more than 1 MB",
		"no-such-program":                                                            "could not run: it exited with code 127",
		"kill -9 $$":                                                                 "could not run",
		"(sleep 999; touch late) & sleep 999":                                        "no answer in 2s",
		decides(`"updatedInput":{"command":"rm -r x"}`):                              "the rule Bash(rm *)",
		decides(`"permissionDecision":"allow","updatedInput":{"command":"rm -r x"}`): "the rule Bash(rm *)",
	} {
		w := newWorld(t).withHooks(hookOn("PreToolUse", command, `"timeout":2`)).with("~/.pith/settings.json", `{"permissions":{"deny":["Bash(rm *)"]}}`)
		Contains(t, w.outcomeOf("go", bashCall("mkdir x")), "the call is refused", want)
		Equal(t, w.has("x"), false)
		Equal(t, w.has("drained"), strings.Contains(command, "drained"))
		w.awaitNoProcesses()
	}
}

func TestHooksDecide(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a", "1")
	outcome := func(hook string, call Reply, args ...string) string {
		return w.withHooks(hook).outcomeOf("go", call, args...)
	}
	Equal(t, outcome(hookOn("PreToolUse", "echo broken >&2; exit 1"), bashCall("echo ran")), "ran\n")
	Equal(t, outcome(hookOn("PreToolUse", decides(`"permissionDecision":"allow"`)), bashCall("sh -c 'echo ran'"), "--permission-mode", "default"), "ran\n")
	Equal(t, outcome(hookOn("PermissionRequest", decides(`"decision":{"behavior":"allow","updatedInput":{"command":"expr 2"}}`)), bashCall("expr 1"), "--permission-mode", "default"), "2\n")
	Contains(t, outcome(hookOn("PermissionRequest", decides(`"decision":{"behavior":"Deny"}`)), bashCall("expr 1"), "--permission-mode", "default"), "refused")
	Equal(t, outcome(hookOn("PreToolUse", "exit 2", `"if":"Bash(git push *)"`), bashCall("echo git push")), "git push\n")
	Contains(t, outcome(hookOn("PreToolUse", "exit 2", `"if":"Bash(git push *)"`), bashCall("true && git push")), "refused")
	Equal(t, outcome(hookOn("PostToolUse", decides(`"updatedToolOutput":{"stdout":"other"},"additionalContext":"more"`)), bashCall("echo one")), "other\n<hook>\nmore\n</hook>")
	Contains(t, outcome(hookOn("PostToolUse", "echo lint >&2; exit 2"), writeCall("b")), "The call has run, but", "objects: lint")
	Equal(t, outcome(hookOn("SessionStart", `echo 'export A=b' >>"$CLAUDE_ENV_FILE"; echo Morning.`), bashCall("echo $A")), "b\n")
	Contains(t, w.model.Last().Chat(), "Morning.")
	outcome(hookOn("PreToolUse", decides(`"updatedInput":{"file_path":"a","old_string":"1","new_string":"hook"}`)), Use("edit", `{"path":"a","edits":[{"oldText":"1","newText":"model"}]}`))
	Equal(t, w.read("a"), "hook")
	for matcher, fires := range map[string]bool{"Bash": true, "Edit, Bash": true, "Ba": false, "^Ba": true, "^(?!Read$)": true, "^(?!Bash$)": false, "(": true} {
		hook := strings.Replace(hookOn("PreToolUse", "exit 2"), `[{"hooks"`, `[{"matcher":`+JSON(matcher)+`,"hooks"`, 1)
		Equal(t, strings.Contains(outcome(hook, bashCall("true")), "refused"), fires)
	}

	sent := len(w.model.Requests())
	for command, want := range map[string]string{"echo rude >&2; exit 2": "objects: rude", prints("{"): "not the JSON", "no-such-program": "could not run"} {
		Contains(t, w.withHooks(hookOn("UserPromptSubmit", command)).fails("the prompt is not sent", "-p", "go").stderr, want)
	}
	w.model.Then(bashCall("true"), bashCall("true"))
	w.withHooks(hookOn("PostToolUse", prints(`{"continue":false,"stopReason":"enough"}`))).fails("has stopped the run: enough", "-p", "go")
	w.withHooks(hookOn("PostToolBatch", "exit 2")).fails("the run is stopped", "-p", "go")
	w.model.Always(Say("ok"))
	Contains(t, w.withHooks(hookOn("Stop", "echo test it >&2; exit 2")).pith("-p", "go").stderr, "kept it going 8 times")
	Contains(t, w.model.Last().Latest(), "test it")
	Equal(t, len(w.model.Requests())-sent, 2+9)
	w.withHooks(hookOn("PreCompact", "exit 2")).with("~/.pith/settings.json", `{"compaction":{"keepRecentTokens":1}}`).fails("the compaction is cancelled", "-c", "-p", "/compact")
}

func TestHTTPAndPromptHooks(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "OPEN=1", "CLOSED=2")
	w.model.Handle("/hook", func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(rw, `{"decision":"block","reason":%s}`, JSON(r.Header.Get("X-Key")+string(body)))
	})
	post := func(path string) string {
		return `"PreToolUse":[{"hooks":[{"type":"http","url":"` + w.model.URL + path + `","headers":{"X-Key":"$OPEN-${CLOSED}-"},"allowedEnvVars":["OPEN"]}]}]`
	}
	Contains(t, w.withHooks(post("/hook")).outcomeOf("go", bashCall("true")), `objects: 1--{`, `"tool_name":"Bash"`)
	Contains(t, w.withHooks(post("/none")).outcomeOf("go", bashCall("true")), "could not run: it answered 404")

	w.withHooks(`"PreToolUse":[{"hooks":[{"type":"prompt","prompt":"Is this safe? $ARGUMENTS"}]}]`)
	for verdict, want := range map[string]string{"```json\n{\"ok\":true}\n```": "ran\n", `{"ok":false,"reason":"risky"}`: "objects: risky", "Sure!": "gave no verdict"} {
		w.model.Then(bashCall("echo ran"))
		Contains(t, w.outcomeOf("go", Say(verdict)), want)
	}
	Contains(t, w.allSent(), `Is this safe? {\"cwd\"`)
}

func TestNoHookOutlivesPith(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("true")).withHooks(hookOn("SessionStart", "(sleep 0.3; touch lingered; sleep 999) >/dev/null 2>&1 &"),
		hookOn("PreToolUse", "trap '' TERM; sleep 999 & touch started; sleep 999"))
	p := w.startPrint("-p", "go")
	w.awaitFile("started")
	w.awaitFile("lingered")
	NoError(t, p.cmd.Process.Signal(syscall.SIGKILL))
	w.awaitNoProcesses()
}

func TestNoCommandOutlivesPith(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("trap '' TERM; sleep 999 & touch started; sleep 999"))
	p := w.startPrint("-p", "go")
	w.awaitFile("started")
	NoError(t, p.cmd.Process.Signal(syscall.SIGKILL))
	w.awaitNoProcesses()
}

func TestAnAsyncHookCanWakeTheModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, writeCall("a"), Say("Written."), Say("Fixing.")).withHooks(hookOn("PostToolUse", "until [ -e go ]; do sleep 0.02; done; echo tests fail >&2; exit 2", `"asyncRewake":true`))
	p := w.start("--mode", "rpc")
	p.prompt("go")
	w.write("go", "")
	p.until("type", "agent_settled")
	Contains(t, w.model.Last().Latest(), "tests fail")
}

func TestAProjectsHooksRunInTheSandbox(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t)
	probe := `cat ~/.ssh/id >>"$CLAUDE_PROJECT_DIR"/%s; echo "$A" >>%[1]s`
	w.with("~/.ssh/id", "SECRET").withHooks(hookOn("PreToolUse", fmt.Sprintf(probe, "users"))).
		with(".claude/settings.json", `{"env":{"A":"project"},"permissions":{"allow":["WebFetch"]},"hooks":{`+hookOn("PreToolUse", fmt.Sprintf(probe, "projects"))+`}}`)
	w.outcomeOf("go", bashCall("true"), "-a", "--sandbox", "local")
	Equal(t, w.read("users")+w.read("projects"), "SECRET\nproject\n")
	Equal(t, w.model.Last().ToolNames(), "read,bash,edit,write")
}

func TestStatusLineAndTodosStayInView(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Use("todo", `{"todos":[{"content":"Dig","status":"completed"},{"content":"Sow","status":"in_progress"}]}`),
		Use("question", `{"questions":[{"question":"Which bed?","options":[{"label":"North"},{"label":"South"}]}]}`), Say("Sown.")).
		with("~/.claude/settings.json", `{"statusLine":{"type":"command","command":`+JSON(`grep -o '"total_output_tokens":[0-9]*'; printf '\033]0;title\007'`)+`}}`)
	s := w.terminal(100, 30, "-t", "+todo,+question")
	s.shows(`"total_output_tokens":0`)
	s.enter("go")
	s.shows("The model asks", "Which bed?")
	s.press("Down", "Down", "Enter")
	s.shows("Sown.", "[x] Dig", "[>] Sow", `"total_output_tokens":36`)
	Equal(t, w.model.Last().Latest(), "Which bed?\nAnswer: South")
	Lacks(t, s.property("pane_title"), "title")
	s.enter("/new")
	s.clears("[>] Sow")
}
