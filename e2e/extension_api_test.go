//go:build linux

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestOnlyAFactoryThatUsesTheSessionGetsIt(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t, Say("ok")).with("~/.pith/lib/helper.ts", `export const folderOf = (given: any) => typeof given.sessionWorkDir;`)
	for name, source := range map[string]string{
		"default":  `export default function (pi: any, load: () => string = () => "kept") { console.log("default:" + load()) }`,
		"optional": `export default (pi: any, deps?: string) => console.log("optional:" + (deps ?? "kept"))`,
		"pattern":  `export default ({on, exec}: any, {instructions}: any = {}) => console.log("pattern:" + typeof instructions())`,
		"passed":   `import {folderOf} from "../lib/helper.js"; export default (...args: any[]) => console.log("passed:" + folderOf(args[1]))`,
		"named":    `export default (pi: any, session: any) => console.log("named:" + typeof session)`,
	} {
		w.write("~/.pith/extensions/"+name+".ts", source)
	}
	Contains(t, w.pith("-p", "hi").stderr, "default:kept", "optional:kept", "pattern:string", "passed:string", "named:object")
}

func TestAHandlerAtTheEndOfATurnCanReplaceTheReply(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("true"), Say("ROUGH"), Say("Polished.")).withExtension("a", `
		pi.on("turn_end", (e: any) => e.message.content[0].text !== "ROUGH" ? undefined : {continue: true, entries: [
			{type: "context_edit", targetId: e.messageEntryId, replacement: null},
			{type: "custom_message", customType: "again", content: "AGAIN", display: false}]});
		pi.on("turn_end", (e: any, {sessionManager}: any) => {
			const roles = [e.messageEntryId, ...e.toolResultEntryIds].map((id: string) => sessionManager.getEntry(id).message.role);
			console.log(roles.join("+"), e.context.contextMessages.at(-1).role, e.context.llmMessages.at(-1).role, e.context.canContinue);
		});
		pi.on("agent_before_settle", (e: any) => ({entries: [{type: "custom", customType: "HALF"}, {type: "context_edit", targetId: "none"}]}));`)
	o := w.pith("-p", "go")
	Equal(t, o.stdout, "Polished.\n")
	Contains(t, o.stderr, "assistant+toolResult toolResult toolResult true", "assistant custom user true", "assistant assistant assistant false")
	Contains(t, w.model.Last().Chat(), "AGAIN")
	Lacks(t, w.model.Last().Chat(), "ROUGH")
	Contains(t, o.stderr, "the active branch has no entry none")
	Lacks(t, ReadFile(t, w.session()), "HALF")
}

func TestASlowHandlerCostsOnlyItsOwnEvent(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.pith/settings.json", `{"extensionTimeoutSeconds":1}`).with("keys", "TURNIP").withExtension("slow", `
		let starts = 0, turns = 0;
		pi.on("session_start", () => void starts++);
		pi.on("tool_result", (e: any) => e.toolName === "read" ? new Promise(() => {}) : void require("child_process").execSync("sleep 1.3"));
		pi.on("turn_end", () => turns++ === 0 ? new Promise(() => {}) : undefined);
		pi.registerCommand("count", {handler: (_: string, ctx: any) => ctx.ui.notify(starts + " start, " + turns + " turns")});`)
	p := w.start("--mode", "rpc")
	result, _ := w.resultOf(p, readCall("keys"), "")
	Contains(t, result, "The call ran and succeeded. Its output is left out")
	p.says("slow.ts has failed in tool_result: it has not answered for 1s")
	p.says("slow.ts has failed in turn_end: it has not answered for 1s")
	result, _ = w.resultOf(p, writeCall("new"), "")
	Contains(t, result, "the file is changed")
	Lacks(t, result, "error")
	Equal(t, w.has("new"), true)
	Equal(t, p.does("/count"), "1 start, 4 turns")
	Lacks(t, w.allSent()+ReadFile(t, w.session()), "TURNIP")
}

func TestAFailedReloadLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	const busy = `
		const all: any[] = (globalThis as any).all ??= [];
		const own = {timer: setInterval(() => {}, 1e6), child: require("child_process").spawn("sleep", ["500"]), exec: pi.exec("sleep", ["501"]), ends: ""};
		all.push(own);
		pi.on("session_shutdown", (e: any, ctx: any) => { own.ends += e.reason; ctx.ui.notify("SHUTTING DOWN") });
		pi.registerCommand("report", {handler: async (_: string, ctx: any) => {
			await all[1].exec;
			ctx.ui.notify(all.map((one) => [one.timer._destroyed, one.child.killed, one.ends].join()).join(" "));
		}});`
	w := newWorld(t).withExtension("a", busy)
	p := w.start("--mode", "rpc")
	p.call("get_state", "")
	w.withExtension("b", "(")
	p.refuses("prompt", `"message":"/reload"`, "b.ts is not loaded")
	Equal(t, p.does("/report"), "false,false, true,true,reload")
	Lacks(t, JSON(p.seen), "SHUTTING DOWN")
}

func TestExtensionsCanWriteSummaries(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/.pith/settings.json", `{"compaction":{"keepRecentTokens":1}}`).withExtension("a", `
		const prompt = (entries: any[], text: string) => entries.find((e) => e.message?.content[0]?.text === text);
		pi.on("session_before_compact", (e: any) => ({compaction: {summary: "GIST", details: {n: 7}, firstKeptEntryId: prompt(e.branchEntries, "two").id}}));
		pi.on("session_compact", (e: any, ctx: any) => ctx.ui.notify(["compact", e.fromExtension, e.compactionEntry.fromHook, e.compactionEntry.details.n].join()));
		pi.on("session_before_tree", ({preparation}: any) => ({label: "here", summary: {summary: "LEFT " + preparation.entriesToSummarize.length}}));
		pi.on("session_tree", (e: any, ctx: any) => ctx.ui.notify(["tree", e.fromExtension, ctx.sessionManager.getLabel(e.summaryEntry.id)].join()));
		pi.registerCommand("back", {handler: (_: string, ctx: any) => ctx.navigateTree(prompt(ctx.sessionManager.getBranch(), "five").id, {summarize: true})});
		pi.on("turn_end", (e: any) => prompt(e.context.contextEntries.map((one: any) => one.sourceEntry), "seven") &&
			{entries: [{type: "compaction", summary: "ALL OF IT", firstKeptEntryId: null}]});`)
	w.model.Always(Say("ok"))
	p := w.start("--mode", "rpc")
	Contains(t, p.converse("", "one", "two", "three", "/compact", "four"), "compact,true,true,7")
	Contains(t, w.model.Last().Chat(), "GIST", "user: two\nassistant: ok\nuser: three")
	Contains(t, p.converse("", "five", "/back", "six"), "tree,true,here")
	Contains(t, w.model.Last().Chat(), "LEFT 1")
	p.converse("", "seven", "eight")
	Contains(t, w.model.Last().Chat(), "ALL OF IT")
	Lacks(t, w.model.Last().Chat(), "seven")
	Equal(t, len(w.model.Requests()), 8)
}

func TestMessagesOfExtensionsHaveImagesAndPassTheHandlers(t *testing.T) {
	t.Parallel()
	const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	w := newWorld(t).withExtension("a", `
		const image = {type: "image", mimeType: "image/png", data: "`+pixel+`"};
		pi.registerProvider("eyes", {baseUrl: process.env.URL, apiKey: "k", api: "openai-completions", models: [{id: "e", input: ["text", "image"]}]});
		pi.registerCommand("wake", {handler: () => pi.sendMessage({customType: "alarm", content: [{type: "text", text: "RING"}, image]}, {triggerTurn: true})});
		pi.on("before_agent_start", (e: any) => ({systemPrompt: "FOR " + (e.message?.customType ?? e.messageType), message: {customType: "more", content: "MORE"}}));
		pi.on("input", (e: any) => e.images && {action: "transform", text: e.text + " had " + e.images.length, images: []});
		pi.on("message_end", ({message}: any) => message.role === "user" ? {message: {...message, content: message.content[0].text + "!"}} : undefined);`)
	w.env = append(w.env, "URL="+w.model.URL+"/v1")
	w.model.Always(Say("ok"))
	p := w.start("--mode", "rpc", "--model", "eyes/e")
	p.converse("", "/wake")
	Contains(t, w.model.Last().System(), "FOR alarm")
	Contains(t, w.model.Last().Field("messages"), "RING", pixel, "MORE")
	p.converse("", "/new")
	p.call("prompt", `"message":"look","images":[{"type":"image","mimeType":"image/png","data":"`+pixel+`"}]`)
	p.until("type", "agent_settled")
	Contains(t, w.model.Last().Prompt(), "FOR user", "look had 1!")
	Lacks(t, w.model.Last().Field("messages"), pixel)
}

func TestTheUsersExtensionsDecideAboutTrust(t *testing.T) {
	t.Parallel()
	_, folder := needPi(t)
	w := newWorld(t).with(".pi/APPEND_SYSTEM.md", "OF THE PROJECT").
		with(".pi/extensions/own.js", `export default (pi) => pi.on("project_trust", () => ({trusted: "yes", remember: true}))`).
		withExtension("judge", `pi.on("project_trust", () => JSON.parse(process.env.ANSWER ?? "{}"));`)
	w.model.Always(Say("ok"))
	env := w.env
	for _, step := range []struct {
		name, answer string
		trusted      bool
	}{
		{"the project cannot trust itself", `{"trusted":"undecided"}`, false},
		{"a yes", `{"trusted":"yes"}`, true},
		{"that yes was not stored", `{"trusted":"undecided"}`, false},
		{"a yes to remember", `{"trusted":"yes","remember":true}`, true},
		{"that yes was stored", `{"trusted":"undecided"}`, true},
		{"a no beats the stored answer", `{"trusted":"no"}`, false},
		{"a handler that fails refuses", `(`, false},
	} {
		w.env = append(slices.Clip(env), "ANSWER="+step.answer)
		w.pith("-p", "hi")
		if strings.Contains(w.model.Last().System(), "OF THE PROJECT") != step.trusted {
			t.Errorf("%s: trusted should be %v", step.name, step.trusted)
		}
	}

	w.env = env
	s := w.shell(120, 30)
	s.enter("pith -e " + filepath.Join(folder, "examples/extensions/project-trust.ts"))
	s.shows("Project trust for:", "Do not trust this session")
	s.press("Down", "Down", "Down", "Down", "Enter")
	s.shows("example loaded after trust resolution")
	s.asks("hi", "ok")
	Lacks(t, w.model.Last().System(), "OF THE PROJECT")
}

func TestAnExtensionsToolCallsOthersThroughThePipeline(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "dig"})
	w := newWorld(t).with("~/.pith/settings.json", `{"permissions":{"deny":["Bash(touch *)"]}}`).withExtension("a", `
		const text = (text: string) => ({content: [{type: "text", text}]});
		const tool = (name: string, more: object) => pi.registerTool({name, description: "x", parameters: {type: "object"}, execute: async () => text(name), ...more});
		pi.registerMcpServer("garden", {url: "`+server.URL+`"});
		tool("count", {exposure: "codemode", outputSchema: {type: "object"}, namespace: {name: "sums"},
			execute: async (_: any, __: any, ___: any, update: any) => (update(text("HALF")), {...text("7"), structuredContent: {n: 7, secret: "TURNIP"}})});
		tool("gone", {exposure: "hidden"});
		tool("ask", {exposure: "model-only"});
		const coming = Promise.withResolvers<void>();
		pi.registerPendingNamespace({name: "late"}, coming.promise.then(() => tool("late__one", {exposure: "deferred"})));
		pi.registerCommand("scripts", {handler: () => pi.setActiveTools(["codemode"])});
		pi.on("tool_execution_end", (e: any) => e.toolName === "count" && void setTimeout(coming.resolve, 100));
		const parents: string[] = [];
		pi.on("tool_call", (e: any) => { parents.push(e.parentToolCallId); return {block: e.input.path === "guarded", reason: "GUARDED"} });
		pi.on("tool_result", (e: any) => e.structuredContent && {structuredContent: {n: e.structuredContent.n}});
		tool("run", {
			prepareLoadout: (loadout: any) => ({descriptions: {run: "Reaches " + loadout.getNamespace("count").name}, hiddenDeclarations: ["write"]}),
			directCallError: (name: string, loadout: any) => loadout.callable.some((t: any) => t.name === name) ? "Use run for " + name : undefined,
			async execute(_: any, __: any, ___: any, ____: any, ctx: any) {
				const lines = [pi.getPendingNamespaces()[0].namespace.name, ctx.tools.map((t: any) => t.name).filter((name: string) => !name.includes("mcp")).sort().join()];
				const call = async (name: string, args = {}) => {
					const {toolCall, result, isError} = await ctx.executeTool(name, args, {onUpdate: (partial: any) => name === "count" && lines.push(partial.content[0].text)});
					return [toolCall.id, isError, JSON.stringify(result.structuredContent) ?? result.content[0].text].join(" ");
				};
				const calls = [call("write", {path: "a", content: "WRITTEN"}), call("read", {path: "a"}), call("bash", {command: "touch ran"}), call("read", {path: "guarded"}),
					call("count"), call("gone"), call("ask"), call("mcp__garden__dig")];
				const results = await Promise.all(calls);
				return text([...lines, ...results, [...new Set(parents)].join()].join("\n"));
			},
		});`)
	result := w.outcomeOf("go", Use("run", `{}`))
	Contains(t, result, "late\nbash,count,edit,read,run,write\nHALF\n", "call_0/1 false", "call_0/2 false WRITTEN", "call_0/3 true", "call_0/4 true GUARDED",
		`call_0/5 false {"n":7}`, `call_0/6 true there is no tool named "gone"`, `call_0/7 true there is no tool named "ask"`, "call_0/8 false",
		"\n,call_0")
	Equal(t, w.has("ran"), false)
	Contains(t, w.model.Last().Prompt(), "Reaches sums")
	Contains(t, w.model.Last().ToolNames(), "ask")
	Lacks(t, w.model.Last().ToolNames(), "count", "gone", "write", "late__one")
	Contains(t, w.outcomeOf("go", Use("count", `{}`)), "Use run for count")

	// A script has those tools too, and waits for the ones that are still coming.
	script := Use("codemode", JSON(record{"code": "return [(await tools.count({})).n, await tools.late__one({})].join()"}))
	Contains(t, w.outcomeOf("go", script, "/scripts"), "7,late__one")
	Equal(t, w.model.Last().ToolNames(), "codemode")

	// Without a tool that reaches it, one for scripts is offered to the model.
	Equal(t, w.outcomeOf("go", Use("count", `{}`), "--exclude-tools", "run"), "7")
}

func TestACommandCanWaitForTheRunThatItsMessageStarts(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("a", `
		pi.on("before_agent_start", () => new Promise((resolve) => setTimeout(resolve, 50)));
		pi.registerCommand("loop", {handler: async (_: string, ctx: any) => {
			pi.sendMessage({customType: "task", content: "FIRST"}, {triggerTurn: true});
			pi.sendUserMessage("SECOND");
			await ctx.waitForIdle();
			console.log(ctx.sessionManager.getBranch().filter((e: any) => e.message?.role === "assistant").length + " replies");
		}});`)
	w.model.Always(Say("ok"))
	Contains(t, w.pith("-p", "/loop").stderr, "2 replies")
	Contains(t, w.model.Last().Chat(), "FIRST\nassistant: ok\nuser: SECOND")
}

func TestAnExtensionCanStopAWarmUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("a", `pi.on("cache_warming_decision", (e: any, ctx: any) => {
		const action = ctx.thinkingLevel === "off" ? "stop" : e.action;
		ctx.ui.notify("decided to " + action);
		return {action};
	});`)
	w.model.Always(Say("ok")).Route("/v1/models", `{"data":[{"id":"m1","owned_by":"llamacpp"}]}`).Route("/props", `{"total_slots":1}`)
	s := w.terminal(100, 30, "--thinking", "off")
	s.shows("decided to stop")
	s.asks("hi", "ok")
	Equal(t, len(w.model.Requests()), 1)
	s.press("BTab")
	s.shows("decided to warm")
	s.await("the warm-up", func() bool { return len(w.model.Requests()) == 2 })
}
