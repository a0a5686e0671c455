// Calls to the pith that has started this process, or the host above it. Go's package link describes the protocol.
import { readFileSync, realpathSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { parseExactly } from "../numbers.js";

/** @typedef {{ socket: string, token: string, agentDir: string, piDir: string, trustedDir: string }} Card */
/** @typedef {Record<string, (params: any) => unknown>} Callbacks */

/** The folder of that pith. An extension that changes the variable later does not change who the parent is. */
export const parentFolder = process.env.PITH_PARENT ?? "";

const ORPHANED = "the pith that has started this agent has ended, and with it the sandbox and the rules that the agent must obey";

/** Reads what a child must know without waiting for a call.
 * @returns {Card} */
export function readCard() {
	try {
		return JSON.parse(readFileSync(join(parentFolder, "card.json"), "utf8"));
	} catch {
		throw new Error(ORPHANED);
	}
}

/** Reports whether a directory is the session's, and the user trusts it.
 * @param {string} dir */
export function isTrusted(dir) {
	try {
		return realpathSync(dir) === readCard().trustedDir;
	} catch {
		return false;
	}
}

/** @param {import("node:net").Socket} socket @param {object} message */
function send(socket, message) {
	socket.write(JSON.stringify(message, (_, value) => (typeof value === "bigint" ? String(value) : value)) + "\n");
}

/** Serves a request that pith makes during a call.
 * @param {import("node:net").Socket} socket @param {any} request @param {Callbacks} callbacks */
async function serve(socket, { method, params, awaits }, callbacks) {
	try {
		const result = await callbacks[method]?.(params);
		if (awaits) send(socket, { result });
	} catch (error) {
		if (awaits) send(socket, { error: (error instanceof Error ? error.message : String(error)) || "it failed" });
	}
}

/** Calls pith, and returns its answer.
 * @param {string} method @param {object} params
 * @param {{ signal?: AbortSignal, callbacks?: Callbacks }} [options] @returns {Promise<any>} */
export async function callParent(method, params, { signal, callbacks = {} } = {}) {
	signal?.throwIfAborted();
	const card = readCard();
	const socket = connect(card.socket).setEncoding("utf8");
	const { promise, resolve, reject } = Promise.withResolvers();
	const abort = () => reject(new Error("Operation aborted"));
	signal?.addEventListener("abort", abort);
	socket.on("error", () => {}); // The event close follows.
	socket.on("close", () => reject(new Error(ORPHANED)));

	let start = "";
	socket.on("data", (/** @type {string} */ text) => {
		const lines = text.split("\n");
		lines[0] = start + lines[0];
		start = lines.pop() ?? "";
		for (const message of lines.map(parseExactly)) {
			if (message.method) void serve(socket, message, callbacks);
			else if (message.error) reject(new Error(message.error));
			else resolve(message.result);
		}
	});
	try {
		send(socket, { token: card.token, method, params });
		return await promise;
	} finally {
		signal?.removeEventListener("abort", abort);
		socket.destroy();
	}
}
