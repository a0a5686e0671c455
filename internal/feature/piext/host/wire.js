// Calls between this process and pith, as lines of JSON. Much of Pi's API is
// synchronous, so the answers to such calls have a pipe of their own.
import { AsyncLocalStorage } from "node:async_hooks";
import { readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { parseExactly } from "./numbers.js";

const [TO_PITH, FROM_PITH, ANSWERS] = [3, 4, 5];

/** @typedef {{ signal: AbortSignal, update(value: unknown): void }} Call */
/** @typedef {(of: number, method: string, params: any, call: Call) => unknown} Server */

/** @type {Map<number, { resolve(value: any): void, reject(error: Error): void }>} */
const asked = new Map();
/** @type {Map<number, AbortController>} */
const serving = new Map();
/** The call of pith's that the running code stems from, and the calls that this code has made.
 * @type {AsyncLocalStorage<{ over: boolean, calls: Set<number> }>} */
const origins = new AsyncLocalStorage();
const chunk = Buffer.alloc(1 << 16);
let lastId = 0;
let awaitsAnswer = false;

/** @param {object} message */
function send(message) {
	const line = Buffer.from(JSON.stringify(message, (_, value) => (typeof value === "bigint" ? String(value) : value)) + "\n");
	for (let sent = 0; sent < line.length; ) sent += writeSync(TO_PITH, line, sent);
}

/** @param {unknown} error */
export function describe(error) {
	return (error instanceof Error ? error.message : String(error)) || "it failed";
}

/** Calls pith, and blocks until it has answered.
 * @param {number} of @param {string} method @param {object} [params] @returns {any} */
export function callNow(of, method, params = {}) {
	awaitsAnswer = true;
	try {
		return askAndBlock(of, method, params);
	} finally {
		awaitsAnswer = false;
	}
}

/** Reports whether [callNow] was interrupted, which skips its finally block, before it had read its answer. */
export function isInBlockingCall() {
	return awaitsAnswer;
}

/** @param {number} of @param {string} method @param {object} params */
function askAndBlock(of, method, params) {
	send({ id: ++lastId, of, method, params, blocks: true });
	const parts = [];
	do {
		const size = readSync(ANSWERS, chunk);
		if (size === 0) process.exit(1);
		parts.push(Buffer.from(chunk.subarray(0, size)));
	} while (parts.at(-1)?.at(-1) !== 0x0a);
	const { result, error } = parseExactly(Buffer.concat(parts).toString());
	if (error) throw new Error(error);
	return result ?? undefined;
}

/** @param {number} of @param {string} method @param {object} [params] @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function call(of, method, params = {}, signal) {
	const id = ++lastId;
	const cancel = () => send({ id, cancel: true });
	const origin = method === "ui.dialog" ? undefined : origins.getStore(); // whoever waits for the user is not hung
	try {
		return await new Promise((resolve, reject) => {
			send({ id, of, method, params, background: origin?.over });
			origin?.calls.add(id);
			asked.set(id, { resolve, reject });
			if (signal?.aborted) cancel();
			signal?.addEventListener("abort", cancel);
		});
	} finally {
		signal?.removeEventListener("abort", cancel);
		asked.delete(id);
		origin?.calls.delete(id);
	}
}

/** @param {any} message @param {Server} server */
async function receive({ id, of, method, params, cancel, result, error }, server) {
	if (cancel) return serving.get(id)?.abort();
	if (!method) return error ? asked.get(id)?.reject(new Error(error)) : asked.get(id)?.resolve(result ?? undefined);
	const controller = new AbortController();
	serving.set(id, controller);
	const origin = { over: false, calls: new Set() };
	try {
		const result = await origins.run(origin, server, of, method, params, { signal: controller.signal, update: (update) => send({ id, update }) });
		if (id) send({ id, result });
	} catch (error) {
		if (id) send({ id, error: describe(error) });
	} finally {
		serving.delete(id);
		origin.over = true;
		for (const id of origin.calls) send({ id, background: true });
	}
}

/** Serves pith until it has gone.
 * @param {Server} server */
export function listen(server) {
	let start = "";
	const input = new Socket({ fd: FROM_PITH, writable: false }).setEncoding("utf8");
	input.on("end", () => process.exit(0));
	input.on("data", (/** @type {string} */ text) => {
		const lines = text.split("\n");
		lines[0] = start + lines[0];
		start = lines.pop() ?? "";
		for (const line of lines) void receive(parseExactly(line), server);
	});
}
