// An extension that writes down what it meets: the order of the events in "order", and in "shapes" the type of
// every field of theirs, of every member of the API's objects, and of what the API's getters return.
import { appendFileSync } from "node:fs";

const EVENTS = `resources_discover mcp_servers_change session_start session_info_changed session_before_switch session_before_fork
	session_before_compact session_compact session_compact_failed session_shutdown session_before_tree session_tree context
	context_with_system before_provider_request before_provider_headers after_provider_response provider_stream_event
	before_agent_start agent_start agent_end agent_before_settle agent_settled ui_prompt_start ui_prompt_end turn_start turn_end
	message_start message_update message_end tool_execution_start tool_execution_update tool_execution_end model_select
	thinking_level_select user_bash input tool_call tool_result`.split(/\s+/);

/** How often these come depends on timing. */
const STREAMED = ["message_update", "provider_stream_event", "tool_execution_update"];

/** The keys of these are data, and no part of the API. */
const OPAQUE = ["payload", "headers", "parameters", "outputSchema", "data", "sections", "toolSnippets", "toolGuidelines", "compat"];

const seen = new Set();

function typeOf(value) {
	if (Array.isArray(value)) return "array";
	if (value instanceof AbortSignal) return "signal";
	if (value instanceof Set) return "set";
	return value === null ? "null" : typeof value;
}

function note(path, value) {
	const line = `${path}: ${typeOf(value)}`;
	if (value !== undefined && !seen.has(line)) appendFileSync("shapes", `${line}\n`);
	seen.add(line);
}

/** A message, an entry, a block and a model have one shape wherever they stand, so they start a path of their own. */
function ownPath(value) {
	if (value.role) return `<${value.role} message>`;
	if (value.id && "parentId" in value) return `<${value.type} entry>`;
	if (["text", "thinking", "toolCall", "image"].includes(value.type)) return `<${value.type} block>`;
	if (value.contextWindow && value.api) return "<model>";
}

function describe(path, value) {
	note(path, value);
	if (typeOf(value) === "array") {
		for (const item of value) describe(`${path}[]`, item);
	} else if (typeOf(value) === "object") {
		const start = ownPath(value) ?? path;
		for (const [key, field] of Object.entries(value)) (OPAQUE.includes(key) ? note : describe)(`${start}.${key}`, field);
	}
}

function members(path, object) {
	for (let level = object; level && level !== Object.prototype; level = Object.getPrototypeOf(level)) {
		for (const name of Object.getOwnPropertyNames(level)) {
			const isPrivate = name.startsWith("_") || (path === "sessionManager" && typeof object[name] !== "function");
			if (name !== "constructor" && !isPrivate) note(`${path}.${name}`, object[name]);
		}
	}
}

function getters(pi, ctx) {
	for (const name of ["getAllTools", "getActiveTools", "getCommands", "getThinkingLevel", "getSessionName", "getMcpServers"]) {
		describe(`pi.${name}()`, pi[name]());
	}
	for (const name of ["isIdle", "isProjectTrusted", "hasPendingMessages", "getContextUsage", "getSystemPrompt", "getSystemPromptOptions"]) {
		describe(`ctx.${name}()`, ctx[name]());
	}
	describe("ctx.model", ctx.model);
	describe("ctx.scopedModels", ctx.scopedModels);
	const session = `getCwd getSessionDir getSessionId getSessionFile getSessionName getLeafId getLeafEntry getBranch getHeader getEntries
		buildContextEntries buildSessionProjection buildSessionContext`;
	for (const name of session.split(/\s+/)) describe(`sessionManager.${name}()`, ctx.sessionManager[name]());
	describe("sessionManager.getTree()", { ...ctx.sessionManager.getTree()[0], children: [] });
}

export default function (pi) {
	for (const type of EVENTS) {
		pi.on(type, (event, ctx) => {
			const detail = type.startsWith("message_") ? event.message.role : (event.toolName ?? event.reason ?? event.outcome ?? "");
			if (!STREAMED.includes(type)) appendFileSync("order", `${type} ${detail}`.trim() + "\n");
			const isOfOneTool = ["tool_call", "tool_result", "tool_execution_end"].includes(type);
			describe(isOfOneTool ? `${type}(${event.toolName})` : type, event);
			if (type === "tool_call" || type === "turn_end") members(`ctx(${type})`, ctx);
		});
	}
	pi.registerTool({
		name: "outer",
		label: "Outer",
		description: "Calls read",
		promptSnippet: "Calls read",
		promptGuidelines: ["Call it once."],
		annotations: { readOnlyHint: true },
		namespace: { name: "probe" },
		parameters: { type: "object", properties: {} },
		async execute(_id, _args, _signal, onUpdate, ctx) {
			members("ctx(tool)", ctx);
			onUpdate({ content: [{ type: "text", text: "half" }], details: { step: 1 } });
			describe("ctx.tools", ctx.tools.filter((tool) => tool.name === "outer"));
			describe("ctx.executeTool()", await ctx.executeTool("read", { path: "a" }));
			return { content: [{ type: "text", text: "done" }], details: { step: 2 }, structuredContent: { step: 2 } };
		},
	});
	const firstPrompt = (ctx) => ctx.sessionManager.getBranch().find((entry) => entry.message?.role === "user").id;
	const commands = {
		async look(ctx) {
			members("pi", pi);
			members("ctx(command)", ctx);
			members("sessionManager", ctx.sessionManager);
			members("ui", ctx.ui);
			getters(pi, ctx);
			describe("pi.exec()", await pi.exec("true", []));
		},
		async change(ctx) {
			pi.setSessionName("probed");
			pi.appendEntry("note", {});
			pi.setLabel(firstPrompt(ctx), "first");
			pi.setThinkingLevel("high");
		},
		ask: (ctx) => ctx.ui.confirm("Sure?", "Say so"),
		choose: (ctx) => pi.setModel(ctx.modelRegistry.find("local", "m2")),
		serve: () => pi.registerMcpServer("none", { command: "true", enabled: false }),
		tell: () => pi.sendMessage({ customType: "news", content: [{ type: "text", text: "News" }], display: true }),
		wake: () => pi.sendMessage({ customType: "news", content: [{ type: "text", text: "News" }], display: true }, { triggerTurn: true }),
		say: () => pi.sendUserMessage("again"),
		back: (ctx) => ctx.navigateTree(firstPrompt(ctx), { summarize: true, label: "left" }),
		split: (ctx) => ctx.fork(ctx.sessionManager.getLeafId(), { position: "at" }),
		fresh: (ctx) => ctx.newSession({ withSession: async (next) => members("ctx(withSession)", next) }),
		again: (ctx) => ctx.reload(),
	};
	for (const [name, run] of Object.entries(commands)) pi.registerCommand(name, { description: name, handler: (_, ctx) => run(ctx) });
}
