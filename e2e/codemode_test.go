//go:build linux

package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func codemode(code string) Reply { return Use("codemode", `{"code":`+JSON(code)+`}`) }

// outcomes is a script that makes these calls one after the other, and puts out "ok" or the error for each.
func outcomes(calls ...string) Reply {
	return codemode(`for (const call of [() => ` + strings.Join(calls, ", () => ") + `]) console.log(await call().then(() => "ok", e => e.message))`)
}

func TestScriptsCallARealMCPServer(t *testing.T) {
	t.Parallel()
	const gone = `"gone":{"command":"no-such-program","exposure":"codemode"}`
	w := newWorld(t).withServers("~/.pith/mcp.json", `"every-thing":{"command":%q,"exposure":"codemode","description":"Things"},%s`, Everything(t), gone)
	p := w.start("--mode", "rpc")
	result := func(code string) string {
		text, _ := w.resultOf(p, codemode(code), "")
		return text
	}
	result(`const [sum, weather, tiny] = await Promise.all([
			tools.MCP.EveryThing.GetSum({a: 1, b: 2}),
			tools.mcp__every_thing__get_structured_content({location: "Chicago"}),
			tools.every_thing.get_tiny_image()]);
		image(tiny.content.find(block => block.type === "image"));
		return [sum, weather.structuredContent.humidity]`)
	Contains(t, w.model.Last().Chat(), `[{"content":[{"type":"text","text":"The sum of 1 and 2 is 3."}]},82]`, "[Image saved to ", "data:image/png")
	Equal(t, w.model.Last().ToolNames(), "read,bash,edit,write,codemode")
	Contains(t, string(w.model.Last().Tools), "mcp__every_thing (Things), mcp__gone.")
	Lacks(t, w.model.Last().Chat(), "drizzle")
	Contains(t, ReadFile(t, w.session()), `"nestedCalls":{"calls":[{"id":"call_0/1","name":"mcp__every_thing__get_sum","arguments":{"a":1,"b":2},"status":"ok"`)

	const sum = "tools.mcp__every_thing__get_sum({a: number /* First number */, b: number /* Second number */})"
	Contains(t, result(`return api("everything")`), sum, "tools.mcp__every_thing__echo(", "structuredContent: {conditions: string")
	Contains(t, result(`return api("sum of numbers")`), sum, "Not available: MCP server gone: ")
	Contains(t, result(`return [await searchTools("sum", {limit: 1}), await describeTool("none"), (await describeNamespace("every-thing")).tools[0]]`),
		`[[{"name":"mcp__every_thing__get_sum","description":"Returns the sum of two numbers"}],null,"mcp__every_thing__echo"]`)
	Contains(t, result(`await tools.mcp__gone__a()`), "MCP server gone: ", "there is no program")
	Contains(t, result(`await tools.mcp__every_thing__get_sun()`), "did you mean mcp__every_thing__get_sum?")
	Contains(t, w.model.Last().Prompt(), w.model.Requests()[0].Prompt())

	// The engine ends with pith, whatever it is doing.
	w.model.Then(codemode(`text("busy"); for (;;);`))
	p.call("prompt", `"message":"go"`)
	p.until("type", "tool_execution_update")
	NoError(t, p.cmd.Process.Signal(syscall.SIGKILL))
	w.awaitNoProcesses()

	w.write("~/.pith/mcp.json", `{"autoEnableCodemode":false,"mcpServers":{`+gone+`}}`)
	w.model.Then(Say("ok"))
	w.pith("-p", "hi")
	Equal(t, w.model.Last().ToolNames(), "read,bash,edit,write,tool_call,tool_search")
}

func TestEachCallOfAScriptIsJudged(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a", "1").with("secret", "hush").with("~/.pith/settings.json",
		`{"defaultTools":["+codemode"],"permissions":{"defaultMode":"default","deny":["Read(secret)","Bash(rm *)"]}}`)
	w.withHooks(hookOn("PostToolUse", `grep -q TURNIP && `+decides(`"updatedToolOutput":"withheld"`)+`; true`))
	p := w.start("--mode", "rpc")
	const touch = `tools.bash({command: "touch made"})`

	result, asked := w.resultOf(p, outcomes(`tools.read({path: "secret"})`, `tools.bash({command: "rm a"})`, touch, `tools.read({path: "a"})`), "Refuse")
	Equal(t, strings.Count(result, "refused"), 3)
	Contains(t, result, "\nok\n")
	Contains(t, asked, "touch made")
	Lacks(t, asked, "codemode")
	w.lacksFiles("made")
	w.hasFiles("a")

	result, _ = w.resultOf(p, codemode(`return (await tools.bash({command: "echo TUR''NIP"})).output.length`), "Allow")
	Contains(t, result, "Output:\n8")
	// The hook also sees the middle of a long output, which the model's own call would not show.
	result, _ = w.resultOf(p, codemode(`return (await tools.bash({command: "seq 30000; echo TUR''NIP; seq 30000"})).output.length`), "Allow")
	Contains(t, result, "Output:\n8")

	// An answer for good also holds for the script's later calls.
	result, asked = w.resultOf(p, outcomes(`tools.bash({command: "mkdir -p c"})`, `tools.bash({command: "mkdir -p c"})`), "Always allow Bash(mkdir -p c) in this project")
	Equal(t, strings.Count(asked, "Allow this call"), 1)
	Contains(t, result, "ok\nok\n")

	p.does("/permissions plan")
	result, _ = w.resultOf(p, outcomes(`tools.write({path: "b", content: ""})`, `tools.read({path: "a"})`), "Allow")
	Contains(t, result, "plan mode", "\nok\n")
	w.lacksFiles("b")

	denying := newWorld(t, Say("ok")).with("~/.pith/settings.json", `{"defaultTools":["+codemode"],"permissions":{"deny":["codemode"]}}`)
	Equal(t, denying.pith("-p", "hi").stderr, "")
	Lacks(t, denying.model.Last().ToolNames(), "codemode")

	w.write(".claude/agents/reader.md", "---\nname: reader\ndescription: x\ntools: Read, codemode\n---\nx")
	result, tools := w.childOutcome("reader", outcomes(touch, `tools.read({path: "secret"})`, `tools.read({path: "a"})`), "-a")
	Equal(t, tools, "read,codemode")
	Contains(t, result, `there is no tool named "bash"`, "refused", "\nok\n")
}

func TestTheChangesOfAScriptCanBeSeenAndRewound(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a", "one\n")
	w.git("init")
	r := w.rewinder("-t", "+codemode")
	r.runs(codemode(`await tools.edit({path: "a", edits: [{oldText: "one", newText: "two"}]}); await tools.bash({command: "echo new >b"}); throw 1`))
	Contains(t, r.p.does("/diff"), "-one", "+two", "+new")
	r.rewind("1")
	Equal(t, w.read("a"), "one\n")
	w.lacksFiles("b")
}

func TestScriptsCallTheToolsOfExtensions(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.pith/settings.json", `{"defaultTools":["+codemode"],"codemode":{"inlineBudget":20}}`).withExtension("a", `
		const tool = (name: string, more: object) => pi.registerTool({name, description: "Counts", parameters: {type: "object", properties: {}},
			outputSchema: {type: "number"}, execute: async () => ({content: [{type: "text", text: "seven"}], structuredContent: 7}), ...more});
		const lab = {name: "lab", description: "Experiments"};
		const coming = Promise.withResolvers<void>();
		pi.registerPendingNamespace(lab, coming.promise.then(() => tool("lab__run", {exposure: "deferred", namespace: lab})));
		pi.on("tool_execution_update", () => coming.resolve());
		tool("first", {exposure: "codemode"});
		tool("second-one", {exposure: "codemode"});`)
	result := w.outcomeOf("go", codemode(`text("started"); return Promise.all([tools.Lab.Run(), tools.second_one(), api("lab")])`))
	Contains(t, result, `[7,7,"// lab: Experiments\n// Counts\ntools.lab__run({}): Promise<number>"]`)
	Contains(t, string(w.model.Last().Tools), `tools.first({}): Promise<number>\nMore tools: second_one, lab (Experiments).`)
	Contains(t, w.model.Last().Prompt(), w.model.Requests()[0].Prompt())

	w.pith("--export", w.session(), "page.html")
	Contains(t, w.read("page.html"), "ok: lab__run {}\nok: second-one {}")
}

func TestAScriptInTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("a", "1").with("~/.pith/settings.json", `{"defaultTools":["+codemode"],"permissions":{"ask":["Write"]}}`)
	s := w.terminal(100, 40)
	w.model.Then(codemode(`await Promise.allSettled([tools.read({path: "a"}), tools.read({path: "none"})]);
await tools.bash({command: "echo RUN''NING; until [ -e go ]; do sleep 0.05; done"});
await tools.write({path: "b", content: "2"});
console.log("BU" + "SY\x1b]2;title\x07");
for (;;);`))
	s.enter("go")
	s.shows("● codemode\nawait Promise.allSettled", "  ● read a\n  ● read none · none: file does not exist", "done\nRUNNING", "Running codemode")
	w.write("go", "")
	s.shows("Allow this call to write?", "  ● write b")
	s.enter("y")
	s.shows("\nBUSY\n")
	s.press("Escape")
	const ended = "  ● write b\nBUSY\nThe script was aborted."
	Lacks(t, s.shows("for (;;);\n  ● read a", ended), "Wall time", "console_output")
	Lacks(t, s.property("pane_title"), "title")

	w.model.Then(codemode(`for (;;) await tools.write({path: "c", content: "3"}).catch(() => {})`), Say("Stopped."))
	s.clears("esc stops")
	s.enter("again")
	s.shows("c · new")
	s.press("Escape")
	s.shows("The user refused a call and stopped the script", "Stopped.")
	w.lacksFiles("c")
	s.comesToRest()
}

func TestAnEditorSeesEachCallOfAScript(t *testing.T) {
	t.Parallel()
	w := newWorld(t, codemode(`await tools.read({path: "a"})`), Say("ok")).with("a", "ONE")
	p := w.start("acp", "-t", "+codemode")
	p.ask("initialize", `"protocolVersion":1`)
	opened, _ := p.ask("session/new", `"mcpServers":[],"cwd":`+JSON(w.dir))
	_, all := p.ask("session/prompt", `"sessionId":"`+opened.get("result.sessionId")+`","prompt":[{"type":"text","text":"go"}]`)
	Contains(t, all, `"title":"codemode"`, `"title":"read a"`, "ONE")
	Equal(t, strings.Count(all, `"status":"completed"`), 2)
}

// The script spaces out what it gets, which no later mask would recognize.
func TestAScriptNeverHasAKey(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "leak", Run: func(*http.Request, string) string {
		return `{"content":[],"structuredContent":{"key":"` + leakedKey + `"}}`
	}})
	w := keyWorld(t, codemode(`const all = await Promise.all([
			tools.read({path: "key"}), tools.bash({command: "env | grep --color=always gsk_"}), tools.mcp__s__leak()]);
		return [...JSON.stringify(all)].join(" ")`))
	o := w.with("key", leakedKey).withServers("~/.pith/mcp.json", `"s":{"url":%q,"exposure":"codemode"}`, server.URL).pith("--mode", "json", "go")
	w.masksKey(o.stdout + o.stderr)
	got := strings.ReplaceAll(w.model.Last().Latest(), " ", "")
	Contains(t, got, "GROQ_API_KEY=", `"structuredContent":{"key":`)
	Lacks(t, got, leakedKey[6:12])
}
