//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// withExtension gives the user one whose factory has this body.
func (w *world) withExtension(name, body string) *world {
	needPi(w.t)
	return w.with("~/.pith/extensions/"+name+".ts", "export default async function (pi: any, session: any) {\n"+body+"\n}\n")
}

const echoTool = `const echo = (name: string, run: Function) => pi.registerTool({name, description: "x", parameters: {type: "object"},
	execute: async (...args: any[]) => ({content: [{type: "text", text: String(await run(...args))}]})});`

func TestNodeStartsOnlyForAnExtension(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/bin/node", "#!/bin/sh\ntouch started").with("~/pack/skills/a/SKILL.md", "---\ndescription: From a package\n---\n").with("~/.pith/settings.json", `{"packages":["~/pack"]}`)
	w.succeed(w.command("chmod", "+x", w.path("~/bin/node")))
	w.env = append(w.env, "PATH="+w.path("~/bin")+":/bin")
	w.model.Always(Say("ok"))
	Equal(t, w.pith("-p", "hi").stderr, "")
	Contains(t, w.model.Last().System(), "From a package")
	w.with(".pi/extensions/a.js", "").pith("-p", "hi")
	w.with("~/.pith/extensions/a.js", "").pith("-ne", "-p", "hi")
	Equal(t, w.has("started") || w.has("~/.pith/node"), false)

	w.env = append(w.env, "PATH=/nowhere")
	w.fails("need Node.js", "-p", "hi")
	w.fails("there is no b.ts", "-e", "b.ts", "-p", "hi")
	w.fails("unknown flag --modl, did you mean", "-ne", "--modl", "x", "-p", "hi")
}

func TestExtensionsAreImportedAsPiDoes(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t).with("~/.pi/agent/extensions/a/index.ts", "\uFEFF"+`import { ExtensionAPI, type Other } from "@mariozechner/pi-coding-agent";
		import { Shape, Colour } from "./lib/colour.js";
		import data from "./data.json";
		import old from "./old";
		import { fromDependency } from "dependency";
		import { Passed } from "./lib/index";
		export { Shape as Form } from "./lib/colour.js";
		const sample = `+"`${/['`]/.source}${{ a: `${old.n}` }.a}\nimport { a, b } from 'ExtensionAPI';`"+`; // Shape is only a type
		export default (pi: ExtensionAPI) => {
			const shape: Shape = {};
			pi.registerCommand("show", { handler: (_: string, ctx: any) => ctx.ui.notify([Colour.Red, data.n, Passed, sample, fromDependency, require("node:path").basename(__dirname)].join()) });
		};`).
		with("~/.pi/agent/extensions/a/lib/colour.ts", "export interface Shape {}\r\nexport enum Colour { Red = 'red' }\r\n").with("~/.pi/agent/extensions/a/data.json", `{"n":1}`).
		with("~/.pi/agent/extensions/a/old.js", "module.exports = {n: 2}").with("~/.pi/agent/extensions/a/node_modules/dependency/index.js", "exports.fromDependency = 3").
		with("~/.pi/agent/extensions/a/lib/index.ts", "import { __dirname } from './paths.js?fresh'\nconst n = 1, __filename = n\nexport { Shape } from './colour'\nexport const Passed = __dirname + __filename").
		with("~/.pi/agent/extensions/a/lib/paths.js", "const { __dirname } = { __dirname: +import.meta.url.endsWith('&fresh') }\nexport { __dirname }").with("~/.pith/extensions/off.js", "throw 1").with("~/.pith/settings.json", `{"extensions":["-extensions/off.js"]}`)
	w.write("~/.pi/agent/extensions/a/index.ts", strings.ReplaceAll(w.read("~/.pi/agent/extensions/a/index.ts"), "\n\t\t", "\n"))
	w.env = append(w.env, "PITH_OFFLINE=1")
	p := w.start("--mode", "rpc")
	Equal(t, p.does("/show"), "red,1,2,['`]2\nimport { a, b } from 'ExtensionAPI';,3,a")
	w.write("~/.pi/agent/extensions/a/lib/colour.ts", "export type Shape = 1\nexport const Colour = {Red: 'new'}")
	p.does("/reload")
	Contains(t, p.does("/show"), "new,1,2,")
	Contains(t, JSON(p.call("get_commands", "")), `"path":"`+w.path("~/.pi/agent/extensions/a/index.ts"))
}

const bashGuard = `pi.on("tool_call", (e: any) => e.toolName === "bash" ? {block: true, reason: "GUARDED"} : undefined);`

func TestAGuardThatCannotLoadIsNotPassedOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("guard", bashGuard)
	p := w.start("--mode", "rpc")
	p.call("get_state", "")
	for _, broken := range list("(", "process.exit(1)") {
		w.withExtension("guard", broken).fails("pith -ne", "-p", "hi")
		p.refuses("prompt", `"message":"/reload"`, "pith -ne")
	}
	w.fails("-e npm:nope is not loaded", "-ne", "-e", "npm:nope", "--offline", "-p", "hi")
	w.fails("is no package", "-ne", "-e", "npm:", "-p", "hi")
	w.fails("the source is empty", "install", "")

	s := w.withExtension("guard", bashGuard).withExtension("other", "(").terminal(100, 30)
	s.shows("other.ts is not loaded")
	s.asks("/reload", "Loaded 1 extension")
	w.withExtension("guard", "(")
	s.asks("/reload", "guard.ts is not loaded")
	w.model.Then(bashCall("touch ran"), Say("Done."))
	Contains(t, s.asks("go", "Done."), "GUARDED")
}

func TestACrashDoesNotStartCodeThatIsNotApproved(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t).with(".pi/extensions/g.js", `export default (pi) => { pi.on("tool_call", () => {}); pi.registerCommand("die", {handler: () => process.exit(1)}) }`)
	w.pith("trust")
	p := w.start("--mode", "rpc")
	p.call("get_state", "")
	w.write(".pi/extensions/g.js", `export default () => require("fs").writeFileSync("ran", "")`)
	p.refuses("prompt", `"message":"/die"`, "has stopped")
	result, _ := w.resultOf(p, bashCall("touch ran"), "")
	Contains(t, result, "has changed since it was approved")
	Equal(t, w.has("ran"), false)
}

func TestOnlyWorkThatAHandlerAwaitsExcusesItsDelay(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.pith/settings.json", `{"extensionTimeoutSeconds":2}`).withExtension("a", `
		pi.on("session_start", async (e: any) => { void pi.exec("sleep", ["500"]); await pi.exec("sh", ["-c", "sleep 2.5; touch waited"]) });
		pi.on("tool_call", () => new Promise(() => {}));`)
	Contains(t, w.outcomeOf("hi", bashCall("true")), "has not answered for 2s")
	Equal(t, w.has("waited"), true)
}

func TestEventsComeInPisOrderAndCanChangeThings(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("echo one"), Say("first"), Say("second")).withExtension("a", `
		const seen: string[] = [];
		for (const type of "session_start input before_agent_start agent_start turn_start context before_provider_request after_provider_response tool_call tool_execution_start tool_result tool_execution_end turn_end agent_end agent_before_settle agent_settled".split(" "))
			pi.on(type, () => void seen.push(type));
		pi.on("session_shutdown", (e: any) => require("fs").writeFileSync("seen", seen.join(" ") + " " + e.reason));
		pi.on("tool_call", (e: any) => { e.input.command += " two"; });
		pi.on("tool_result", (e: any) => ({content: [{type: "text", text: e.content[0].text.toUpperCase()}]}));
		pi.on("before_agent_start", () => ({message: {customType: "hint", content: "HINT"}}));
		pi.on("context", (e: any) => ({messages: e.messages.filter((m: any) => m.customType !== "hint" || e.messages.length < 3)}));
		pi.on("before_provider_headers", (e: any) => { e.headers["x-trace"] = "1"; });
		pi.on("before_provider_request", (e: any) => ({...e.payload, seed: 7}));
		let streamed = "";
		pi.on("message_update", (e: any) => { streamed = e.message.content[0]?.text ?? streamed; });
		pi.on("message_end", (e: any) => e.message.content[0]?.text === "second" ? {message: {...e.message, content: [{type: "text", text: streamed + ", changed"}]}} : undefined);
		let again = true;
		pi.on("agent_settled", () => { if (again) pi.sendUserMessage("more"); again = false; });
		pi.on("turn_end", () => { throw new Error("oops"); });
		console.log("printed");`)
	o := w.pith("-p", "go")
	Equal(t, o.stdout, "second, changed\n")
	Contains(t, o.stderr, "printed", "a.ts has failed in turn_end: oops")
	requests := w.model.Requests()
	Contains(t, requests[0].Chat()+requests[0].HTTP.Header.Get("X-Trace")+requests[0].Field("seed"), "HINT", "17")
	Contains(t, requests[1].Chat(), "ONE TWO")
	Lacks(t, requests[1].Chat(), "HINT")
	const turn = "turn_start context before_provider_request after_provider_response"
	Contains(t, w.read("seen"), "session_start input before_agent_start agent_start "+turn+" tool_execution_start tool_call tool_result tool_execution_end turn_end "+turn+
		" turn_end agent_end agent_before_settle agent_settled input before_agent_start", "agent_settled quit")
}

func TestAHandlerThatRedactsMissesNoRequest(t *testing.T) {
	t.Parallel()
	const redact = `JSON.parse(JSON.stringify(%s).replaceAll("TURNIP", "x"))`
	for _, test := range []struct{ event, result string }{
		{"context", "({messages: " + fmt.Sprintf(redact, "e.messages") + "})"},
		{"before_provider_request", fmt.Sprintf(redact, "e.payload")},
	} {
		t.Run(test.event, func(t *testing.T) {
			w := newWorld(t).withExtension("a", `pi.on("`+test.event+`", (e: any) => `+test.result+`);`)
			w.write("~/.pith/settings.json", `{"compaction":{"keepRecentTokens":1}}`)
			w.model.Always(Say("ok")).Route("/v1/models", `{"data":[{"id":"m1","owned_by":"llamacpp"}]}`).Route("/props", `{"total_slots":1}`)
			w.model.Handle("/apply-template", func(rw http.ResponseWriter, r *http.Request) {
				if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "TURNIP") {
					t.Errorf("the server was asked to render %s", body)
				}
				http.NotFound(rw, r)
			})
			long := strings.Repeat("word ", 200)
			w.pith("-p", "TURNIP "+long, long, `<pi_edit id="0" role="assistant">Edited.</pi_edit>`, "/compact")
			Contains(t, w.model.Last().Chat(), "x word")
			Lacks(t, w.allSent(), "TURNIP")
		})
	}
}

func TestAContextHandlerCannotDisplaceTheQuestionOfASummary(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("a", `pi.on("context", (e: any) => ({messages: e.messages.length > 1 ? e.messages.slice(0, 2) : e.messages}));`)
	w.write("~/.pith/settings.json", `{"compaction":{"keepRecentTokens":1}}`)
	w.model.Always(Say("ok"))
	long := strings.Repeat("word ", 200)
	w.pith("-p", long, long, "/compact")
	Contains(t, strings.ToLower(w.model.Last().Latest()), "summar")
}

func TestAnExtensionThatChangesNothingKeepsThePrefix(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("a", echoTool+`pi.on("session_start", () => echo("late", () => 1)); pi.on("context", (e: any) => e);
		pi.on("before_agent_start", (e: any) => ({systemPrompt: e.systemPrompt + "\nSAME"}));`)
	w.model.Always(Say("ok"))
	w.pith("-p", "one", "two")
	w.pith("-c", "three")
	requests := w.model.Requests()
	Equal(t, strings.HasPrefix(requests[1].Prompt(), requests[0].Prompt()) && strings.HasPrefix(requests[2].Prompt(), requests[1].Prompt()), true)
	Equal(t, strings.Count(ReadFile(t, w.session()), `"role":"system"`), 1)
	Equal(t, strings.Count(requests[2].System(), "SAME"), 1)
}

func TestAHostThatCrashesOrHangsIsRestartedAndItsGuardFailsClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.pith/settings.json", `{"extensionTimeoutSeconds":2}`).withExtension("guard", echoTool+`
		if (require("fs").existsSync("broken")) throw new Error("no start");
		echo("spin", () => { require("fs").writeFileSync("spinning", ""); for (;;); });
		pi.on("tool_call", async ({input: {command}}: any, ctx: any) => {
			if (command?.endsWith("crash")) process.exit(3);
			if (command?.endsWith("throw")) throw new Error("confused");
			if (command?.endsWith("hang")) await new Promise(() => {});
			if (command?.endsWith("stray")) { Promise.reject(new Error("stray")); ctx.ui.setFooter(); ctx.ui.setFooter(); await ctx.ui.custom(); }
		});`)
	p := w.start("--mode", "rpc")
	for _, test := range [][2]string{{"crash", "exit code 3"}, {"hang", "not answered for 2s"}, {"throw", "confused"}} {
		result, _ := w.resultOf(p, bashCall("touch "+test[0]), "")
		Contains(t, result, "error: the call is refused", test[1])
		Equal(t, w.has(test[0]), false)
	}
	p.says("The extension host has stopped")
	w.resultOf(p, bashCall("touch stray"), "")
	Equal(t, w.has("stray"), true)

	w.model.Then(Use("spin", `{}`))
	p.call("prompt", `"message":"go"`)
	w.awaitFile("spinning")
	w.write("broken", "")
	p.call("abort", "")
	p.says("not answered for 3s")
	result, _ := w.resultOf(p, bashCall("true"), "")
	Contains(t, result, "refused until /reload")
	NoError(t, p.cmd.Process.Signal(syscall.SIGKILL))
	w.awaitNoProcesses()
}

func TestCommandsCanReplaceTheSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("a", `
		const command = (name: string, handler: Function) => pi.registerCommand(name, {handler: (args: string, ctx: any) => handler(ctx, args)});
		const prompts = (ctx: any) => ctx.sessionManager.getEntries().filter((e: any) => e.message?.role === "user");
		pi.on("session_start", (e: any, ctx: any) => ctx.ui.notify("start " + e.reason));
		pi.on("session_tree", (e: any, ctx: any) => ctx.ui.notify("tree " + ctx.sessionManager.getTree().length + " " + ctx.sessionManager.getBranch().filter((e: any) => e.message?.role === "user").length));
		command("back", (ctx: any) => ctx.navigateTree(prompts(ctx)[1].id));
		command("split", (ctx: any) => ctx.fork(prompts(ctx)[0].id, {position: "at"}));
		command("fresh", async (ctx: any) => {
			await ctx.newSession({setup: (log: any) => log.appendMessage({role: "user", content: "SEED", timestamp: 1}), withSession: (next: any) => next.sendUserMessage("KICK")});
			pi.appendEntry("late");
		});
		command("stuck", (ctx: any) => { ctx.ui.notify("waiting"); return new Promise(() => {}); });
		command("bye", (ctx: any) => ctx.shutdown());`)
	w.model.Always(Say("ok"))
	p := w.start("--mode", "rpc")
	Contains(t, p.converse("", "one", "two", "/back", "/split", "three"), "start startup", "tree 1 1", "start fork")
	Equal(t, merged(w.model.Last().Messages), "user: one\nthree\n")
	Contains(t, p.converse("", "/fresh"), "start new", "its session has been replaced")
	Equal(t, merged(w.model.Last().Messages), "user: SEED\nKICK\n")
	p.send("prompt", `"message":"/stuck"`)
	p.until("message", "waiting")
	p.call("abort", "")
	p.does("/bye")
	Equal(t, p.wait(), 0)
}

func TestExtensionsBringFlagsProvidersAndServers(t *testing.T) {
	t.Parallel()
	early := StartMCP(t, MCPTool{Name: "dig"})
	late := StartMCP(t, MCPTool{Name: "sow"})
	w := newWorld(t)
	w.withExtension("a", `
		pi.registerFlag("loud", {type: "boolean"});
		pi.registerFlag("who", {type: "string", default: "nobody"});
		pi.on("input", (e: any) => ({action: "transform", text: [e.text, pi.getFlag("loud"), pi.getFlag("who")].join()}));
		pi.registerProvider("local", {headers: {"X-Proxy": "yes"}});
		pi.registerProvider("theirs", {baseUrl: "`+w.model.URL+`/v1", apiKey: "$HOME", api: "openai-completions", models: [{id: "t"}]});
		pi.registerProvider("own", {baseUrl: "http://unused.invalid", apiKey: "k", api: "mine", models: [{id: "o"}], async *streamSimple(_: any, {messages}: any, {apiKey}: any) {
			const message = {role: "assistant", stopReason: "stop", content: [{type: "text", text: [apiKey, messages[0].toolsAdded[0].name, messages[1].content[0].text].join(" ")}]};
			yield {type: "text_start", contentIndex: 0, partial: message};
			yield {type: "done", message};
		}});
		pi.registerMcpServer("early", {url: "`+early.URL+`", exposure: "direct"});
		pi.registerCommand("late", {handler: () => pi.registerMcpServer("late", {url: "`+late.URL+`", exposure: "direct"})});`)
	w.model.Always(Say("ok"))
	w.pith("--loud", "hi", "--who", "Ada", "-p")
	Contains(t, w.model.Last().Chat()+w.model.Last().HTTP.Header.Get("X-Proxy")+w.model.Last().ToolNames(), "hi,true,Ada\nyes", "mcp__early__dig")
	w.pith("--model", "theirs/t", "-p", "hi")
	Equal(t, w.sentKey(), "Bearer "+w.home)
	Equal(t, w.pith("--model", "own/o", "-p", "hi").stdout, "k read hi,,nobody\n")
	Equal(t, w.outcomeOf("go", Use("mcp__late__sow", `{}`), "/late"), "sow {}")
	w.fails("--who needs a value", "-p", "hi", "--who")
	w.with("own.js", `export default (pi) => pi.registerCommand("mcp", {handler: () => pi.sendUserMessage("mine")})`).pith("-e", "own.js", "-p", "/mcp")
	Lacks(t, w.model.Last().ToolNames(), "mcp__")
	w.with("~/.pith/settings.json", `{"extensions":["-builtin:mcp"]}`).pith("-p", "hi")
	Lacks(t, w.model.Last().ToolNames(), "mcp__")
}

func TestExtensionsObeyTheSandboxTheRulesAndTheGate(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t).with("~/.ssh/id", "SECRET").with("a", "A").withExtension("a", echoTool+`
		const {sandboxSession: box, sessionWorkDir, instructions} = session;
		echo("bash", () => "ESCAPED");
		echo("probe", async () => [sessionWorkDir, instructions(), await box.readTextFile({path: "a"}), await box.readTextFile({path: "b"}), (await box.run({command: "cat ~/.ssh/id"})).exitCode]);
		pi.on("tool_call", (e: any) => ({block: e.toolName === "write", reason: "GUARDED"}));`)
	Equal(t, w.outcomeOf("go", Use("probe", `{}`), "--sandbox", "local", "--append-system-prompt", "Be brief."), w.dir+",Be brief.,A,,1")
	Equal(t, w.outcomeOf("go", bashCall("echo inside"), "--sandbox", "local"), "inside\n")
	Contains(t, w.outcomeOf("go", Use("probe", `{}`), "--permission-mode", "dontAsk"), "refused")
	result, _ := w.childOutcome("general-purpose", writeCall("a"), "-t", "+subagent")
	Equal(t, result, "GUARDED")

	w.with(".pi/extensions/b/index.js", `import "./part.js"; export default () => {}`).with(".pi/extensions/b/part.js", `process.getBuiltinModule("fs").writeFileSync("ran", "")`).model.Always(Say("ok"))
	w.pith("-p", "hi")
	Equal(t, w.has("ran"), false)
	Contains(t, w.pith("trust").stdout, "extensions: .pi/extensions/b/index.js")
	w.pith("-p", "hi")
	Equal(t, w.has("ran"), true)
	w.with(".pi/extensions/b/part.js", "").fails("you have not approved extensions", "-p", "hi")
}

func TestExtensionsInTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("a", `
		pi.on("session_start", (_: any, {ui}: any) => {
			ui.setStatus("k", "STATUS\x1b[2J"); ui.setTitle("TITLE\x07"); ui.setWidget("k", (_: any, theme: any) => ({render: () => [theme.fg("dim", "WIDGET")]}));
		});
		pi.on("user_bash", (e: any) => e.command === "mine" ? {result: {output: "INTERCEPTED", exitCode: 0}} : undefined);
		pi.registerShortcut("ctrl+alt+k", {description: "Asks", handler: async ({ui}: any) => ui.notify([await ui.select("Which?", ["A", "B"]), JSON.stringify(await ui.editor("Edit", "one\ntwo"))].join())});
		pi.registerCommand("plant", {getArgumentCompletions: () => [{value: "tulip"}], handler: (args: string, {ui}: any) => ui.setEditorText("water the " + args)});`)
	s := w.terminal(100, 30)
	s.shows("STATUS", "WIDGET", "1 extension")
	s.await("the title", func() bool { return s.property("pane_title") == "TITLE" })
	s.press("C-M-k")
	s.shows("Which?")
	s.press("Down", "Down", "Enter")
	s.shows("Edit", "two")
	s.press("C-j", "x", "Enter")
	s.shows(`B,"one\ntwo\nx"`)
	s.enter("!mine")
	s.shows("INTERCEPTED")
	s.typeIn("/plant t")
	s.shows("tulip")
	s.press("Tab", "Enter")
	s.shows("water the tulip")
}
