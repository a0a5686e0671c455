// How the handlers of each event combine: the next sees what the one before has changed, and a gate stops at the first that refuses.
import { boundary } from "./boundary.js";
import { createContext } from "./context.js";
import { afterCompact, afterTree, beforeCompact, beforeTree, cancellable } from "./history.js";
import { beforeAgentStart } from "./prompt.js";
import { describe } from "./wire.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {import("./wire.js").Call} Call */
/** @typedef {(event: any, results: AsyncIterable<any>, instance: Instance, call?: Call) => Promise<any>} Rule */

/** A failure of one of their handlers refuses what they are asked about. */
const guards = new Set(["tool_call", "user_bash", "project_trust"]);

/** Yields what each handler returns, unless that is nothing.
 * @param {Instance} instance @param {any} event @param {AbortSignal} [signal] */
async function* resultsOf(instance, event, signal) {
	for (const { path, handle } of instance.handlers.filter((handler) => handler.event === event.type)) {
		const running = { path, event: event.type };
		let result;
		try {
			instance.running.add(running);
			result = await handle(event, createContext(instance, path, signal));
		} catch (error) {
			if (guards.has(event.type)) throw new Error(`${path}: ${describe(error)}`);
			instance.report(path, event.type, describe(error));
		} finally {
			instance.running.delete(running);
		}
		if (result != null) yield result;
	}
}

/** @type {Rule} */
async function observe(_, results) {
	await Array.fromAsync(results);
}

/** Returns the rule for an event whose handlers replace or change these fields. Its outcome is those that have changed.
 * @param {string[]} fields @returns {Rule} */
function changing(...fields) {
	return async (event, results) => {
		const before = fields.map((field) => JSON.stringify(event[field]));
		for await (const result of results) {
			for (const field of fields) {
				if (result[field] !== undefined) event[field] = result[field];
			}
		}
		const changed = fields.filter((field, i) => JSON.stringify(event[field]) !== before[i]);
		return Object.fromEntries(changed.map((field) => [field, event[field]]));
	};
}

/** @type {Rule} */
async function messageStart(event, results, { state }) {
	if (event.message.role === "assistant") state.reply = { ...event.message };
	await Array.fromAsync(results);
}

/** pith sends only the deltas; Pi's handlers also get the message so far.
 * @type {Rule} */
async function messageUpdate(event, results, { state }) {
	const { type, contentIndex, delta, id, toolName, toolCall } = event.assistantMessageEvent;
	const [kind, stage] = type.split("_");
	if (!state.reply || (stage === "start" && contentIndex === 0)) {
		state.reply = { role: "assistant", usage: event.usage, timestamp: Date.now(), ...state.reply, content: [] };
	}
	const { content } = state.reply;
	if (stage === "start") {
		content[contentIndex] = kind === "toolcall" ? { type: "toolCall", id, name: toolName, arguments: {} } : { type: kind, [kind]: "" };
	} else if (toolCall) {
		content[contentIndex] = toolCall;
	} else if (delta && kind !== "toolcall" && content[contentIndex]) {
		content[contentIndex][kind] += delta;
	}
	event.message = state.reply;
	event.assistantMessageEvent.partial = state.reply;
	await Array.fromAsync(results);
}

/** pith waits for the handlers only for a reply. Any other message is stored already, and is changed by an edit.
 * That comes before the next request, so the cache is kept.
 * @type {Rule} */
async function messageEnd(event, results, instance) {
	const { entryId } = event;
	const { role } = event.message;
	delete event.entryId;
	const { message } = await changing("message")(event, results, instance);
	if (!message) return {};
	if (message.role !== role) {
		instance.report("an extension", event.type, `the message must keep the role ${role}`);
		return {};
	}
	if (entryId) instance.now("append", { type: "context_edit", targetId: entryId, replacement: { content: message.content } });
	return { message };
}

/** @type {Rule} */
async function input(event, results) {
	for await (const { action, text, images } of results) {
		if (action === "handled") return { handled: true };
		if (action === "transform") Object.assign(event, { text, images: images ?? event.images });
	}
	return { text: event.text, images: event.images };
}

/** @type {Rule} */
async function toolCall(event, results) {
	const before = JSON.stringify(event.input);
	for await (const { block, reason, terminate } of results) {
		if (block) return { block: true, reason, terminate };
	}
	return { input: JSON.stringify(event.input) === before ? undefined : event.input };
}

/** In Pi, a failure has details, if only empty ones.
 * @type {Rule} */
function toolResult(event, results, instance) {
	if (event.isError) event.details ??= {};
	return changing("content", "details", "structuredContent", "isError")(event, results, instance);
}

/** @type {Rule} */
async function toolEnd(event, results) {
	if (event.isError) event.result.details ??= {};
	await Array.fromAsync(results);
}

/** Its outcome is the exit code, if a handler has run the command.
 * @type {Rule} */
async function userBash(event, results, _, call) {
	const onData = (/** @type {any} */ data) => call?.update(Buffer.from(data).toString("base64"));
	for await (const { operations, result } of results) {
		if (result) onData(result.output ?? "");
		const outcome = result ?? (await operations.exec(event.command, event.cwd, { onData, signal: call?.signal }));
		return outcome.exitCode ?? 1;
	}
}

/** @type {Rule} */
async function providerRequest(event, results) {
	const before = JSON.stringify(event.payload);
	for await (const payload of results) event.payload = payload;
	return JSON.stringify(event.payload) === before ? undefined : event.payload;
}

/** @type {Rule} */
async function discoverResources(_, results, instance) {
	const all = await Array.fromAsync(results);
	if (all.length === 0) return;
	const pathsOf = (/** @type {string} */ kind) => all.flatMap((result) => result[kind] ?? []);
	await instance.ask("resources", { skills: pathsOf("skillPaths"), prompts: pathsOf("promptPaths"), themes: pathsOf("themePaths") });
}

/** The first yes or no decides.
 * @type {Rule} */
async function projectTrust(_, results) {
	for await (const { trusted, remember } of results) {
		if (trusted === "yes" || trusted === "no") return { trusted: trusted === "yes", remember: remember === true };
	}
}

/** The handlers of any other event can change nothing.
 * @type {Record<string, Rule>} */
const rules = {
	project_trust: projectTrust,
	resources_discover: discoverResources,
	input,
	user_bash: userBash,
	before_agent_start: beforeAgentStart,
	context: changing("messages"),
	context_with_system: changing("messages"),
	before_provider_headers: changing("headers"),
	before_provider_request: providerRequest,
	cache_warming_decision: changing("action"),
	message_start: messageStart,
	message_update: messageUpdate,
	message_end: messageEnd,
	tool_call: toolCall,
	tool_result: toolResult,
	tool_execution_end: toolEnd,
	turn_end: boundary,
	agent_before_settle: boundary,
	session_before_switch: cancellable,
	session_before_fork: cancellable,
	session_before_tree: beforeTree,
	session_tree: afterTree,
	session_before_compact: beforeCompact,
	session_compact: afterCompact,
};

/** Runs the handlers of an event, and returns what they have decided.
 * @param {Instance} instance @param {any} event @param {Call} [call] @returns {Promise<any>} */
export function compose(instance, event, call) {
	const rule = rules[event.type] ?? observe;
	return rule(event, resultsOf(instance, event, call?.signal), instance, call);
}
