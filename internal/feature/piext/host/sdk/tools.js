// Hands the tool calls of every agent that is built on Pi's loop to pith. pith judges each call, and runs the tools for files and
// commands itself, in the session's sandbox. For any other tool, it has this process run the extension's code.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { locate, readMerged } from "./agent-dir.js";
import { callParent } from "./parent.js";

/** @typedef {object} Origin where a tool's function execute comes from
 * @property {{ name: string, options: any }} [builtIn] is set if it is Pi's own, with nothing around it
 * @property {(id: string, signal?: AbortSignal) => string | undefined} cwd */
/** @typedef {{ id: string, args: any, signal?: AbortSignal, onUpdate?: (partial: unknown) => void }} Call */
/** @typedef {object} Place
 * @property {string} child
 * @property {string} cwd
 * @property {string} [ticket] names the call that pith has let through
 * @property {string} [parentId] is the id of the call that has made this one, if the model has not */

/** @type {WeakMap<Function, Origin>} */
const origins = new WeakMap();
/** The call that pith has let through, and that the running code stems from.
 * @type {AsyncLocalStorage<Place & { id: string }>} */
const running = new AsyncLocalStorage();
/** The sessions that have made a call.
 * @type {Set<string>} */
const known = new Set();
/** The ids of agents that have no session, by their first message.
 * @type {WeakMap<object, string>} */
const nameless = new WeakMap();
const collected = new FinalizationRegistry(leave);

const READING_TOOLS = new Set(["read", "grep", "find", "ls"]);
/** For each child that has calls running, the end of its last call that may change something, and the end of all of them.
 * @type {Map<string, { changed: unknown, ended: unknown }>} */
const queues = new Map();

/** Runs a child's calls in their order, side by side only if they read. Pi starts all calls of a reply at once, and
 * counts on its own tools to keep two edits of one file apart.
 * @param {string} child @param {boolean} onlyReads @param {() => Promise<any>} send */
async function inOrder(child, onlyReads, send) {
	const before = queues.get(child);
	const result = Promise.resolve(onlyReads ? before?.changed : before?.ended).then(send);
	const ended = Promise.allSettled([before?.ended, result]).then(() => {});
	const queue = { changed: onlyReads ? before?.changed : ended, ended };
	queues.set(child, queue);
	void ended.then(() => {
		if (queues.get(child) === queue) queues.delete(child);
	});
	return result;
}

/** Lets pith forget a child.
 * @param {string} child */
function leave(child) {
	// A pith that has ended has nothing to forget.
	if (known.delete(child)) callParent("leave", { child }).catch(() => {});
}

/** @param {object} firstMessage */
function idOfNameless(firstMessage) {
	if (!nameless.has(firstMessage)) {
		const id = randomUUID();
		nameless.set(firstMessage, id);
		collected.register(firstMessage, id);
	}
	return nameless.get(firstMessage);
}

/** Returns the command, the directory and the added variables that the options of a bash tool make of a command.
 * @param {string} command @param {string} cwd @param {any} options */
function shellCall(command, cwd, options) {
	// pith's sandbox adds the prefix of the settings itself.
	const hasPrefix = options?.commandPrefix && options.commandPrefix !== readMerged("settings.json").shellCommandPrefix;
	const plain = { command: hasPrefix ? `${options.commandPrefix}\n${command}` : command, cwd, env: { ...process.env } };
	const changed = options?.spawnHook?.(plain) ?? plain;
	const added = Object.entries(changed.env ?? {}).filter(([name, value]) => value !== undefined && value !== process.env[name]);
	return { command: changed.command, cwd: changed.cwd, env: added.map(([name, value]) => `${name}=${value}`) };
}

/** Has pith run its own tool in the place of one of Pi's.
 * @param {{ name: string, options: any }} tool @param {Place} place @param {Call} call */
function runBuiltIn({ name, options }, place, { id, args, signal, onUpdate }) {
	const params = { ...place, id, name, args, builtIn: true };
	if (name === "bash") {
		const { command, cwd, env } = shellCall(args.command, place.cwd, options);
		Object.assign(params, { args: { ...args, command }, cwd, env });
	}
	if (name === "read") params.args = { ...args, path: locate(args.path) };
	const send = () => callParent("tool", params, { signal, callbacks: { progress: (partial) => onUpdate?.(partial) } });
	return inOrder(place.child, READING_TOOLS.has(name), send);
}

/** Runs an extension's tool once pith has agreed, and returns the result as pith has left it.
 * @param {any} tool @param {Place} place @param {Call} call */
async function runOwn(tool, place, { id, args, signal, onUpdate }) {
	/** @type {any} */
	let own;
	/** @type {Promise<any> | undefined} */
	let work;
	/** @param {{ ticket: string, args: unknown }} agreed */
	async function run(agreed) {
		// An agent may have given the tool values that JSON would not keep.
		const final = JSON.stringify(agreed.args) === JSON.stringify(args) ? args : agreed.args;
		work = running.run({ ...place, id, ticket: agreed.ticket }, async () => tool.execute(id, final, signal, onUpdate));
		own = await work;
		return { content: own.content ?? [], details: own.details, isError: own.isError };
	}
	const callbacks = { run, progress: (/** @type {unknown} */ partial) => onUpdate?.(partial) };
	try {
		const judged = await callParent("tool", { ...place, id, name: tool.name, args }, { signal, callbacks });
		const result = { ...own, content: judged.content, details: judged.details, isError: judged.isError === true };
		// The structured form has not been masked, so it stays only with content that pith has not had to change.
		if (textOf(own) !== textOf(judged)) delete result.structuredContent;
		return result;
	} finally {
		await work?.catch(() => {}); // As in Pi, an abort waits for the tool.
	}
}

/** @param {any} result */
function textOf(result) {
	return (result?.content ?? []).map((/** @type {any} */ block) => block.text ?? "").join("");
}

/** Wraps executePreparedToolCall, through which Pi's loop runs every call.
 * @param {Function} execute */
export function guardExecution(execute) {
	/** @param {any} prepared @param {unknown[]} rest */
	return (prepared, ...rest) => {
		const { tool } = prepared;
		/** @param {string} id @param {unknown} args @param {AbortSignal} [signal] @param {Call["onUpdate"]} [onUpdate] */
		function guarded(id, args, signal, onUpdate) {
			const origin = origins.get(tool.execute);
			const { child } = prepared;
			const outerId = running.getStore()?.id;
			const parentId = id.startsWith(`${outerId}/`) ? outerId : undefined;
			const place = { child, cwd: resolve(origin?.cwd(id, signal) ?? "."), parentId };
			const call = { id, args, signal, onUpdate };
			known.add(child);
			const { builtIn } = origin ?? {};
			return builtIn && builtIn.name === tool.name ? runBuiltIn(builtIn, place, call) : runOwn(tool, place, call);
		}
		return execute({ ...prepared, tool: { ...tool, execute: guarded } }, ...rest);
	};
}

/** Wraps prepareToolCall, which knows the session of a call.
 * @param {Function} prepare */
export function noteSession(prepare) {
	return async (/** @type {any[]} */ ...args) => {
		const [context, reply, , config] = args;
		const child = config.sessionId ?? running.getStore()?.child ?? idOfNameless(context.messages?.[0] ?? reply);
		return { ...(await prepare(...args)), child };
	};
}

/** Wraps a factory of one of Pi's tools. Within a child's call, that tool is pith's. Anywhere else it stays
 * Pi's, and so does one with operations of its own, since both are then the code of an extension.
 * @param {Function} create */
export function markFactory(create) {
	/** @param {string} cwd @param {any} [options] */
	return (cwd, options) => {
		const definition = create(cwd, options);
		const { name, execute } = definition;
		const builtIn = options?.operations ? undefined : { name, options };
		/** @param {string} id @param {unknown} args @param {AbortSignal} signal @param {Call["onUpdate"]} onUpdate @param {any} ctx */
		definition.execute = (id, args, signal, onUpdate, ctx) => {
			const outer = running.getStore();
			if (!outer || !builtIn) return execute.call(definition, id, args, signal, onUpdate, ctx);
			return runBuiltIn(builtIn, { ...outer, cwd: resolve(ctx?.cwd || cwd) }, { id, args, signal, onUpdate });
		};
		origins.set(definition.execute, { builtIn, cwd: () => cwd });
		return definition;
	};
}

/** Wraps a function with which Pi turns one form of a tool into another.
 * @param {Function} convert */
export function keepOrigin(convert) {
	/** @param {any} tool @param {Function} [contextOf] */
	return (tool, contextOf) => {
		const converted = convert(tool, contextOf);
		const before = origins.get(tool.execute);
		/** @type {Origin["cwd"]} */
		const cwd = (id, signal) => contextOf?.(id, signal)?.cwd || before?.cwd(id, signal);
		origins.set(converted.execute, { builtIn: before?.builtIn, cwd });
		return converted;
	};
}

/** Lets pith forget a session that is disposed of.
 * @param {any} AgentSession */
export function announceDisposal(AgentSession) {
	const { dispose } = AgentSession.prototype;
	AgentSession.prototype.dispose = function (/** @type {unknown[]} */ ...args) {
		leave(this.sessionId);
		return dispose.apply(this, args);
	};
	return AgentSession;
}
