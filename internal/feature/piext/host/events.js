// How the handlers of each event combine: the next sees what the one before has changed, and a gate stops at the first that refuses.
import { boundary } from "./boundary.js";
import { createContext, promptOptions } from "./context.js";
import { describe } from "./wire.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {import("./wire.js").Call} Call */
/** @typedef {(event: any, results: AsyncIterable<any>, instance: Instance, call?: Call) => Promise<any>} Rule */

/** A failure of one of their handlers refuses what they are asked about. */
const guards = new Set(["tool_call", "user_bash"]);

/** Yields what each handler returns, unless that is nothing.
 * @param {Instance} instance @param {any} event @param {AbortSignal} [signal] */
async function* resultsOf(instance, event, signal) {
	for (const { path, handle } of instance.handlers.filter((handler) => handler.event === event.type)) {
		try {
			const result = await handle(event, createContext(instance, path, signal));
			if (result != null) yield result;
		} catch (error) {
			if (guards.has(event.type)) throw new Error(`${path}: ${describe(error)}`);
			instance.report(path, event.type, describe(error));
		}
	}
}

/** @type {Rule} */
async function observe(_, results) {
	await Array.fromAsync(results);
}

/** Returns the rule for an event whose handlers replace or change these fields. Its outcome is those that have changed.
 * @param {string[]} fields @returns {Rule} */
const changing = (...fields) => async (event, results) => {
	const before = fields.map((field) => JSON.stringify(event[field]));
	for await (const result of results) for (const field of fields) if (result[field] !== undefined) event[field] = result[field];
	return Object.fromEntries(fields.filter((field, i) => JSON.stringify(event[field]) !== before[i]).map((field) => [field, event[field]]));
};

/** @type {Rule} */
async function cancellable(event, results, instance, call) {
	let outcome = {};
	event.signal = call?.signal;
	if (event.type === "session_before_compact") {
		event.branchEntries = instance.session.getBranch();
		event.preparation.fileOps = { read: new Set(), written: new Set(), edited: new Set() };
	}
	for await (const result of results) {
		if (result.cancel) return { cancel: true };
		outcome = result;
	}
	return outcome;
}

/** @type {Rule} */
async function beforeAgentStart(event, results, instance) {
	const options = promptOptions(instance);
	const [tools, appended, own] = [String(options.selectedTools), options.appendSystemPrompt, event.systemPrompt];
	/** @type {string | undefined} */
	let forced;
	const current = () => {
		const more = [options.appendSystemPrompt.replace(appended, ""), ...options.promptGuidelines, ...Object.values(options.sections)];
		return forced ?? options.forceSystemPrompt ?? [own, ...more].map((part) => part?.trim()).filter(Boolean).join("\n\n");
	};
	Object.defineProperty(Object.assign(event, { systemPromptOptions: options }), "systemPrompt", { get: current });
	for await (const result of results) {
		instance.state.systemPrompt = forced = result.systemPrompt ?? forced;
		if (result.message) instance.now("sendMessage", { ...result.message, deliverAs: "nextTurn" });
	}
	instance.state.systemPrompt = undefined;
	if (String(options.selectedTools) !== tools) instance.now("activate", { names: options.selectedTools });
	return current() === own ? "" : current();
}

/** pith sends only the deltas; Pi's handlers also get the message so far.
 * @type {Rule} */
async function messageUpdate(event, results, { state }) {
	const { type, contentIndex, delta, id, toolName, toolCall } = event.assistantMessageEvent;
	const kind = type.split("_")[0];
	if (type.endsWith("_start") && contentIndex === 0 || !state.reply) state.reply = { role: "assistant", content: [], usage: event.usage, timestamp: Date.now() };
	const { content } = state.reply;
	if (type.endsWith("_start")) content[contentIndex] = kind === "toolcall" ? { type: "toolCall", id, name: toolName, arguments: {} } : { type: kind, [kind]: "" };
	else if (toolCall) content[contentIndex] = toolCall;
	else if (delta && kind !== "toolcall" && content[contentIndex]) content[contentIndex][kind] += delta;
	event.message = event.assistantMessageEvent.partial = state.reply;
	await Array.fromAsync(results);
}

/** @type {Record<string, Rule>} */
const rules = {
	async input(event, results) {
		for await (const { action, text, images } of results) {
			if (action === "handled") return { handled: true };
			if (action === "transform") Object.assign(event, { text, images: images ?? event.images });
		}
		return { text: event.text, images: event.images };
	},
	async tool_call(event, results) {
		const before = JSON.stringify(event.input);
		for await (const { block, reason, terminate } of results) if (block) return { block: true, reason, terminate };
		return { input: JSON.stringify(event.input) === before ? undefined : event.input };
	},
	async user_bash(event, results, _, call) {
		const onData = (/** @type {any} */ data) => call?.update(Buffer.from(data).toString("base64"));
		for await (const { operations, result } of results) {
			if (result) onData(result.output ?? "");
			return (result ?? (await operations.exec(event.command, event.cwd, { onData, signal: call?.signal }))).exitCode ?? 1;
		}
	},
	async before_provider_request(event, results) {
		const before = JSON.stringify(event.payload);
		for await (const payload of results) event.payload = payload;
		return JSON.stringify(event.payload) === before ? undefined : event.payload;
	},
	async resources_discover(_, results, instance) {
		const all = await Array.fromAsync(results);
		const [skills, prompts, themes] = ["skillPaths", "promptPaths", "themePaths"].map((kind) => all.flatMap((result) => result[kind] ?? []));
		if (all.length > 0) await instance.ask("resources", { skills, prompts, themes });
	},
	async session_compact(event, results, instance) {
		event.compactionEntry = instance.session.getBranch().findLast((entry) => entry.type === "compaction");
		await Array.fromAsync(results);
	},
	before_agent_start: beforeAgentStart,
	message_update: messageUpdate,
	message_end: changing("message"),
	context: changing("messages"),
	context_with_system: changing("messages"),
	before_provider_headers: changing("headers"),
	tool_result: changing("content", "details", "isError"),
	turn_end: boundary,
	agent_before_settle: boundary,
	session_before_switch: cancellable,
	session_before_fork: cancellable,
	session_before_tree: cancellable,
	session_before_compact: cancellable,
};

const observed = `session_start session_shutdown session_info_changed session_compact_failed session_tree agent_start agent_end agent_settled turn_start message_start
	tool_execution_start tool_execution_update tool_execution_end model_select thinking_level_select after_provider_response provider_stream_event ui_prompt_start ui_prompt_end`;

export const supportedEvents = new Set([...Object.keys(rules), ...observed.split(/\s+/)]);

/** Runs the handlers of an event, and returns what they have decided.
 * @param {Instance} instance @param {any} event @param {Call} [call] @returns {Promise<any>} */
export function compose(instance, event, call) {
	return (rules[event.type] ?? observe)(event, resultsOf(instance, event, call?.signal), instance, call);
}
