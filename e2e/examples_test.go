//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// converse sends inputs, gives each dialog the answer, and returns all that pith has written once it is idle.
// For a confirmation, the answer "Yes" is yes.
func (p *process) converse(answer string, inputs ...string) (all string) {
	p.t.Helper()
	await := func(command, fields string) record {
		for id := p.send(command, fields); ; {
			r := p.next()
			if slices.Contains(list("select", "confirm", "input", "editor"), r.get("method")) {
				_, err := p.stdin.Write([]byte(JSON(record{"type": "extension_ui_response", "id": r.get("id"), "value": answer, "confirmed": answer == "Yes"}) + "\n"))
				NoError(p.t, err)
			} else if r.get("id") == id && r.get("type") == "response" {
				return r
			}
		}
	}
	from := len(p.seen)
	for _, input := range inputs {
		await("prompt", `"message":`+JSON(input))
		for idle := 0; idle < 2; idle++ { // get_commands waits for the handlers, which may start another run
			await("get_commands", "")
			if await("get_state", "").get("data.isStreaming") == "true" {
				idle = -1
			}
		}
	}
	for _, r := range p.seen[from:] {
		if !strings.HasPrefix(r.get("command"), "get_") {
			all += JSON(r) + "\n"
		}
	}
	return all
}

// example is a use of one of Pi's. Each of want must be in what pith writes, sends to the model, or has in the file.
type example struct {
	prepare         string
	args, inputs    []string
	replies         []Reply
	answer, file    string
	want, wantNever []string
}

const repository = `git init -q -b main; git config user.name A; git config user.email a@example.invalid; echo 1 >a; git add a; git commit -qm first; `

func list[T any](items ...T) []T { return items }

func examples() map[string]example {
	hi, long := list("hi"), strings.Repeat("word ", 200)
	const shortMemory = `echo '{"compaction":{"keepRecentTokens":1}}' >~/.pith/settings.json`
	return map[string]example{
		"auto-commit-on-exit.ts":       {prepare: repository + "echo 2 >a", inputs: hi, file: ".git/logs/HEAD", want: list("commit: [pi] ok")},
		"bash-spawn-hook.ts":           {prepare: "echo FROM=profile >~/.profile", inputs: hi, replies: list(bashCall("echo $FROM$PI_SPAWN_HOOK")), want: list("profile1")},
		"bookmark.ts":                  {inputs: list("hi", "/bookmark here", "/unbookmark"), want: list("Removed bookmark: here")},
		"claude-rules.ts":              {prepare: "mkdir -p .claude/rules; touch .claude/rules/go.md", inputs: hi, want: list("- .claude/rules/go.md")},
		"commands.ts":                  {inputs: list("/commands extension"), want: list(`"/commands - `)},
		"confirm-destructive.ts":       {inputs: list("/new"), want: list(`"title":"Clear session?"`, "an extension has cancelled that")},
		"debug-provider.ts":            {inputs: list("/debug-provider on", "hi"), want: list("entry_appended", `"finish_reason":"stop"`)},
		"dirty-repo-guard.ts":          {prepare: repository + "echo 2 >a", inputs: list("/new"), want: list("1 uncommitted file", "cancelled that")},
		"dynamic-resources":            {inputs: list("hi", "/dynamic"), want: list("- dynamic-resources ("), wantNever: list("user: /dynamic")},
		"dynamic-tools.ts":             {inputs: list("/add-echo-tool shout", "hi"), replies: list(Use("shout", `{"message":"x"}`)), want: list("[shout] x", "echo_session")},
		"entry-renderer.ts":            {inputs: list("/status-card up"), want: list(`"customType":"status-card","data":{"message":"up"`)},
		"event-bus.ts":                 {inputs: list("/emit up"), want: list("Session started", "Event from /emit command: up")},
		"hello.ts":                     {inputs: hi, replies: list(Use("hello", `{"name":"Ada"}`)), want: list("Hello, Ada!")},
		"inline-bash.ts":               {inputs: list("it is !{echo $((6*7))}"), want: list("user: it is 42")},
		"input-transform.ts":           {inputs: list("ping", "?quick why"), want: list("pong", "user: Respond briefly"), wantNever: list("user: ping")},
		"message-renderer.ts":          {inputs: list("/status warn low", "hi"), want: list(`"customType":"status-update"`, "user: low")},
		"model-status.ts":              {inputs: list("/model m2"), want: list(`"statusText":"🤖 m2"`)},
		"permission-gate.ts":           {inputs: hi, replies: list(bashCall("sudo true")), answer: "No", want: list("tool call_0: Blocked by user")},
		"pirate.ts":                    {inputs: list("/pirate", "hi"), want: list("running in pith", "PIRATE MODE")},
		"prompt-customizer.ts":         {inputs: hi, want: list("Use `read`")},
		"protected-paths.ts":           {inputs: hi, replies: list(writeCall(".env")), want: list(`Path ".env" is protected`)},
		"provider-payload.ts":          {prepare: "mkdir .pi", inputs: hi, file: ".pi/provider-payload.log", want: list(`"model": "m1"`, "[200]")},
		"reload-runtime.ts":            {inputs: list("hi", "/reload-runtime"), replies: list(Use("reload_runtime", `{}`)), want: list("Reload requested"), wantNever: list("tool call_0")},
		"rpc-demo.ts":                  {inputs: list("/rpc-input", "/rpc-editor", "/rpc-prefill"), answer: "typed", want: list(`"method":"setTitle"`, `"prefill":`, "You entered: typed", "set_editor_text")},
		"send-user-message.ts":         {inputs: list("/ask why"), want: list("user: why")},
		"session-name.ts":              {inputs: list("/session-name x", "/session-name"), want: list("Session: x", "session_info_changed")},
		"status-line.ts":               {inputs: hi, want: list("✓ Turn 1 complete")},
		"system-prompt-header.ts":      {inputs: hi, want: list(`"statusText":"System: `)},
		"timed-confirm.ts":             {inputs: list("/timed"), answer: "Yes", want: list(`"timeout":5000`, "Confirmed by user")},
		"titlebar-spinner.ts":          {inputs: hi, want: list(`"title":"π - project"`)},
		"todo.ts":                      {inputs: list("hi", "/reload", "hi"), replies: list(Use("todo", `{"action":"add","text":"sow"}`), Say("ok"), Use("todo", `{"action":"list"}`)), want: list("[ ] #1: sow")},
		"tool-override.ts":             {prepare: "echo SECRET >.env", inputs: hi, replies: list(readCall(".env")), want: list("Access denied"), wantNever: list("SECRET")},
		"trigger-compact.ts":           {prepare: shortMemory, inputs: list(long, "/trigger-compact beds", "/session"), want: list("Focus on: beds", "Compaction completed")},
		"truncated-tool.ts":            {prepare: `mkdir ~/bin; echo 'seq 3000' >~/bin/rg; chmod +x ~/bin/rg`, inputs: hi, replies: list(Use("rg", `{"pattern":"x"}`)), want: list("2000 of 3000")},
		"widget-placement.ts":          {inputs: hi, want: list(`"widgetLines":["Below editor widget"],"widgetPlacement":"belowEditor"`)},
		"structured-output.ts":         {inputs: hi, replies: list(Use("structured_output", `{"headline":"H","summary":"S","actionItems":[]}`)), want: list(`"headline":"H"`), wantNever: list("tool call_0")},
		"input-transform-streaming.ts": {prepare: repository + "echo 2 >a", inputs: list("review my changes"), want: list("1 file changed")},
		"with-deps":                    {inputs: hi, replies: list(Use("parse_duration", `{"duration":"2 days"}`)), want: list("2 days = 172800000 milliseconds")},
		"git-merge-and-resolve.ts": {
			prepare: repository + "git checkout -qb b; echo 2 >a; git commit -qam b; git checkout -q main; echo 3 >a; git commit -qam c; git merge b || true",
			inputs:  hi, replies: list(Say("ok"), bashCall("git merge --abort")), want: list("user: Merged MERGE_HEAD with conflicts"),
		},
		"custom-compaction.ts": {
			prepare: shortMemory + `; sed -i 's|"providers": *{|&"google":{"baseUrl":"'$URL'/v1","apiKey":"k","api":"openai-completions","models":[{"id":"gemini-2.5-flash"}]},|' ~/.pith/models.json`,
			args:    list("--model", "local/m1"), inputs: list(long, "/compact", "hi"), replies: list(Say("ok"), Say("THEIR SUMMARY")), want: list("gemini-2.5-flash", "assistant: THEIR SUMMARY"), wantNever: list("INCOMING"),
		},
		"plan-mode": {
			args: list("--plan"), inputs: list("hi", "hi"), replies: list(bashCall("rm a"), Say("Plan:\n1. Dig the first bed"), Say("[DONE:1]")), answer: "Execute the plan (track progress)",
			want: list("command blocked", "[PLAN MODE ACTIVE]", "Execute the plan.", "Plan Complete"), wantNever: list(`"statusText":"mode plan"`),
		},
		"preset.ts": {
			prepare: `mkdir -p ~/.pi/agent; echo '{"quick":{"provider":"local","model":"m2","tools":["ls"],"instructions":"BE QUICK"}}' >~/.pi/agent/presets.json`,
			args:    list("--preset", "quick"), inputs: hi, want: list(`m2[{"type":"function","function":{"name":"ls"`, "BE QUICK"), wantNever: list(`"name":"bash"`),
		},
		"ssh.ts": {
			prepare: `mkdir ~/bin ~/far; echo 'shift; FAR=away exec sh -c "$*"' >~/bin/ssh; sed -i '1i#!/bin/sh' ~/bin/ssh; chmod +x ~/bin/ssh`,
			args:    list("--ssh", "box"), inputs: hi, replies: list(bashCall("echo $FAR"), writeCall("a"), readCall("a")),
			want: list("tool call_0: away", "Successfully wrote", ": new"),
		},
		"subagent": {
			prepare: `mkdir -p ~/.pi/agent/agents; printf -- '---\nname: scout\ndescription: x\n---\nBE A SCOUT' >~/.pi/agent/agents/scout.md`,
			inputs:  hi, replies: list(Use("subagent", `{"agent":"scout","task":"look"}`), Say("Three beds.")), want: list("BE A SCOUT", "tool call_0: Three beds."),
		},
	}
}

func TestPisExamplesDoTheirJob(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	for name, e := range examples() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, e.replies...).sharingCache()
			w.model.Always(Say("ok"))
			w.env = append(w.env, "URL="+w.model.URL, "PATH="+w.path("~/bin")+":"+os.Getenv("PATH"))
			w.succeed(w.command("sh", "-ec", e.prepare))
			p := w.start(append(e.args, "--mode", "rpc", "-e", filepath.Join(folder, "examples/extensions", name))...)
			all := p.converse(e.answer, e.inputs...)
			NoError(t, p.stdin.Close())
			Equal(t, p.wait(), 0)
			for _, request := range w.model.Requests() {
				all += request.Prompt()
			}
			if e.file != "" {
				all = w.read(e.file)
			}
			Contains(t, all, e.want...)
			Lacks(t, all, append(e.wantNever, "extension_error")...)
		})
	}
}

// withCopyOfExample gives the user one of Pi's examples, in which each pair of texts has the second in place of the first.
func (w *world) withCopyOfExample(name string, pairs ...string) *world {
	_, folder := needPi(w.t)
	source := ReadFile(w.t, filepath.Join(folder, "examples/extensions", name))
	return w.sharingCache().with("~/.pith/extensions/"+name, strings.NewReplacer(pairs...).Replace(source))
}

func TestExamplesStartARunRestoreFilesAndQuit(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("echo 2 >a"), Hang(Text("Once"))).with("~/trigger", "")
	w.withCopyOfExample("file-trigger.ts", "/tmp/agent-trigger.txt", w.path("~/trigger"))
	w.withCopyOfExample("git-checkpoint.ts").withCopyOfExample("shutdown-command.ts")
	w.succeed(w.command("sh", "-ec", repository))
	p := w.start("--mode", "rpc")
	p.until("message", "Watching "+w.path("~/trigger"))
	w.write("~/trigger", "water the beds")
	p.until("assistantMessageEvent.delta", "Once")
	Contains(t, w.model.Last().Chat(), "External trigger: water the beds")

	// The example keeps its checkpoints only while the run lasts.
	w.write("a", "1\n")
	var replyID string
	for _, entry := range parseRecords(t, ReadFile(t, w.session())) {
		if entry.get("message.role") == "assistant" {
			replyID = entry.get("id")
		}
	}
	fork := p.send("fork", `"entryId":`+JSON(replyID))
	dialog := p.until("title", "Restore code state?")
	_, err := p.stdin.Write([]byte(JSON(record{"type": "extension_ui_response", "id": dialog.get("id"), "value": "Yes, restore code to that point"}) + "\n"))
	NoError(t, err)
	p.response(fork)
	Equal(t, w.read("a"), "2\n")

	w.model.Then(Use("finish_and_exit", `{}`), Say("Bye."))
	p.call("prompt", `"message":"finish"`)
	Equal(t, p.wait(), 0)
	Contains(t, w.model.Last().Chat(), "Exiting after this response")
}

func TestTheNotifyExampleCallsTheUser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Say("Sown.")).withCopyOfExample("notify.ts").with("~/raw", "")
	s := w.terminal(80, 24)
	s.tmux("pipe-pane", "cat > "+w.path("~/raw"))
	s.asks("go", "Sown.")
	s.await("the notification", func() bool { return strings.Contains(w.read("~/raw"), "\x1b]9;pith: Pi: Ready for input\a") })
}

// The real machine needs QEMU and an image from the network. Its stand-in keeps files in memory, and only echoes commands.
func TestTheGondolinExampleTakesToolsToItsMachine(t *testing.T) {
	t.Parallel()
	w := newWorld(t, writeCall("a"), readCall("a"), bashCall("uname"), Say("Done.")).withCopyOfExample("gondolin/index.ts")
	w.write("~/.pith/extensions/gondolin/node_modules/@earendil-works/gondolin/index.js", `
		const files = new Map(), nothing = async () => {};
		const fs = {mkdir: nothing, access: nothing, writeFile: async (path, text) => files.set(path, text), readFile: async (path) => Buffer.from(path + " has " + files.get(path))};
		const exec = (argv) => Object.assign(Promise.resolve({exitCode: 0, stdout: "/bin/sh"}), {async *output() { yield {data: Buffer.from("guest ran " + argv.at(-1))} }});
		exports.RealFSProvider = class {};
		exports.VM = {create: async () => ({id: "machine", fs, exec, close: nothing})};`)
	p := w.start("--mode", "rpc")
	p.prompt("go")
	Contains(t, w.model.Last().Prompt(), "/workspace (Gondolin VM", "/workspace/a has new", "guest ran uname")
	Equal(t, w.has("a"), false)
	Equal(t, p.shellOutput("id"), "guest ran id")
}

// sharingCache saves each test the compiling of Pi's packages.
func (w *world) sharingCache() *world {
	w.env = append(w.env, "NODE_COMPILE_CACHE="+filepath.Join(filepath.Dir(binary), "node-cache"))
	return w
}

func TestAllOfPisExamplesLoad(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	dir := filepath.Join(folder, "examples/extensions")
	w := newWorld(t).sharingCache().with("~/.pith/settings.json", `{"extensions":[`+JSON(dir)+`]}`)
	w.fails("Cannot find package '@earendil-works/gondolin'", "--offline", "--list-models")
	o := w.with("~/.pith/settings.json", `{"extensions":[`+JSON(dir)+`,`+JSON("-"+dir+"/gondolin/index.ts")+`]}`).pith("--offline", "--list-models")
	Contains(t, o.stdout, "jev ")
	Lacks(t, o.stdout, "custom-anthropic", "gitlab-duo") // Nobody has signed in to these.
}
