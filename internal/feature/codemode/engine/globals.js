// This file gives a script its globals. Its value is the function that takes pith's messages; see ../protocol.
(() => {
	"use strict";

	/** Further requests wait here, where the limit on memory applies to them. */
	const MAX_OPEN_REQUESTS = 64;
	const MAX_STORED_VALUE = 256 * 1024;
	const MAX_STORED = 1024 * 1024;

	/** @type {any} */
	const global = globalThis;
	/** @type {(line: string, isLast: boolean) => void} */
	const hostSend = global.hostSend;
	/** @type {() => void} */
	const hostFailing = global.hostFailing;
	delete global.hostSend;
	delete global.hostFailing;
	const { parse, stringify } = JSON;
	const evaluate = global.eval;

	/** @param {object} message */
	function send(message) {
		hostSend(stringify(message), false);
	}

	// Requests

	/**
	 * @typedef {object} Request
	 * @property {boolean} isCall
	 * @property {string} line
	 * @property {Error} error It is made when the script asks, and so has the script's line in its trace.
	 * @property {(value: unknown) => void} resolve
	 * @property {(error: unknown) => void} reject
	 */

	/** @type {Map<number, Request>} These have had no reply. Those with an id above lastSent have not been sent. */
	const requests = new Map();
	let lastId = 0;
	let lastSent = 0;
	let open = 0;

	/**
	 * @param {"call" | "lookup"} type
	 * @param {string} name
	 * @param {unknown} args
	 */
	function request(type, name, args) {
		const error = new Error();
		return new Promise((resolve, reject) => {
			const line = stringify({ type, id: lastId + 1, name, arguments: args }, refusePromises);
			lastId++;
			requests.set(lastId, { isCall: type === "call", line, error, resolve, reject });
			sendRequests();
		});
	}

	/**
	 * @param {string} key
	 * @param {unknown} value
	 */
	function refusePromises(key, value) {
		if (value instanceof Promise) {
			throw new TypeError(`the value of ${key} is a promise; await it first`);
		}
		return value;
	}

	function sendRequests() {
		while (open < MAX_OPEN_REQUESTS && lastSent < lastId) {
			lastSent++;
			const next = /** @type {Request} */ (requests.get(lastSent));
			try {
				hostSend(next.line, false);
				next.line = "";
				open++;
			} catch (error) {
				requests.delete(lastSent);
				next.reject(error);
			}
		}
	}

	/** @param {{id: number, value?: unknown, error?: string}} reply */
	function settle(reply) {
		const asked = /** @type {Request} */ (requests.get(reply.id));
		requests.delete(reply.id);
		open--;
		if (reply.error === undefined) {
			asked.resolve(reply.value);
		} else {
			asked.error.message = reply.error;
			asked.reject(asked.error);
		}
		sendRequests();
	}

	// Tools

	/** The language itself asks objects for these, so they must not look like tools. */
	const NOT_TOOLS = ["then", "toJSON", "toString", "valueOf", "constructor", "hasOwnProperty"];

	/** @param {string} name */
	function caller(name) {
		return (/** @type {unknown} */ args) => request("call", name, args ?? {});
	}

	/**
	 * Lets any property of target be called. pith finds the tool that is meant, which may be on a server that is still
	 * connecting, or be spelt as a path such as tools.mcp.github.search.
	 * @param {object} target
	 * @param {string} prefix
	 * @returns {object}
	 */
	function withAnyName(target, prefix) {
		return new Proxy(target, {
			get(known, key) {
				const isKnownTool = prefix === "" && Object.hasOwn(known, key);
				if (typeof key !== "string" || isKnownTool || NOT_TOOLS.includes(key)) {
					return Reflect.get(known, key);
				}
				return withAnyName(caller(prefix + key), `${prefix}${key}__`);
			},
		});
	}

	// Output

	/**
	 * Keeps what JSON would drop or refuse.
	 * @param {string} _
	 * @param {unknown} value
	 */
	function showable(_, value) {
		if (value instanceof Error) {
			return String(value);
		}
		if (value instanceof Promise) {
			return "[a promise: await it first]";
		}
		if (value instanceof Map) {
			return Object.fromEntries(value);
		}
		if (value instanceof Set) {
			return [...value];
		}
		return typeof value === "bigint" ? String(value) : value;
	}

	/** @param {unknown} value */
	function asText(value) {
		const shown = showable("", value);
		if (typeof shown === "string" || typeof shown === "number") {
			return String(shown);
		}
		return stringify(shown, showable) ?? String(shown);
	}

	/** @param {unknown} value */
	function text(value) {
		send({ type: "text", text: asText(value) });
	}

	/** @param {unknown[]} values */
	function log(...values) {
		send({ type: "console", text: values.map(asText).join(" ") });
	}

	/** @param {any} value */
	function image(value) {
		const address = typeof value === "string" ? value : (value?.image_url?.url ?? value?.image_url);
		const data = typeof address === "string" ? address.match(/^data:[^,]*;base64,(.*)$/s)?.[1] : value?.data;
		// These are the first bytes of a PNG, a JPEG, a GIF and a WebP file, in base64.
		if (typeof data !== "string" || !/^(iVBORw0KGg|\/9j\/|R0lGOD|UklGR)/.test(data)) {
			throw new TypeError("image() takes an image block or a base64 data: URL, of a PNG, JPEG, GIF or WebP image");
		}
		send({ type: "image", text: data });
	}

	// The store

	/** @type {Map<string, string>} The values are JSON, so that a script changes one only through store. */
	const stored = new Map();
	/** @type {Set<string>} */
	const changedKeys = new Set();
	let storedSize = 0;

	/**
	 * @param {string} key
	 * @param {string | undefined} json
	 */
	function sizeOf(key, json) {
		return json === undefined ? 0 : key.length + json.length;
	}

	/**
	 * @param {unknown} key
	 * @param {unknown} value
	 */
	function store(key, value) {
		if (typeof key !== "string") {
			throw new TypeError("store() takes a string as the key");
		}
		const json = stringify(value, refusePromises);
		if (json === undefined && value !== undefined) {
			throw new TypeError(`store() keeps only JSON, and the value for ${key} is a ${typeof value}`);
		}
		const total = storedSize - sizeOf(key, stored.get(key)) + sizeOf(key, json);
		if (json !== undefined && (json.length > MAX_STORED_VALUE || total > MAX_STORED)) {
			throw new RangeError(`store() keeps ${MAX_STORED_VALUE} characters for a key, and ${MAX_STORED} in all; write larger data to a file`);
		}
		storedSize = total;
		changedKeys.add(key);
		if (json === undefined) {
			stored.delete(key);
		} else {
			stored.set(key, json);
		}
	}

	/** @param {string} key */
	function load(key) {
		const json = stored.get(key);
		return json === undefined ? undefined : parse(json);
	}

	// The end of a script

	function countAbandoned() {
		let count = 0;
		for (const { isCall } of requests.values()) {
			count += isCall ? 1 : 0;
		}
		return count;
	}

	function exit() {
		const keys = [...changedKeys];
		const kept = keys.filter((key) => stored.has(key));
		const changes = {
			set: Object.fromEntries(kept.map((key) => [key, load(key)])),
			delete: keys.filter((key) => !stored.has(key)),
		};
		hostSend(stringify({ type: "done", changes, abandoned: countAbandoned() }), true);
	}

	/** @param {unknown} value */
	function succeed(value) {
		if (value !== undefined) {
			text(value);
		}
		exit();
	}

	/** @param {any} error */
	function fail(error) {
		hostFailing();
		let description = "The script threw a value that cannot be shown.";
		let stack = "";
		try {
			// The engine throws null if it lacks the memory even for an error.
			description = error === null ? "InternalError: out of memory" : asText(error).slice(0, 1024 * 1024);
			stack = String(error?.stack ?? "");
		} catch {
			// The description above stands.
		}
		hostSend(stringify({ type: "failed", text: description, stack, abandoned: countAbandoned() }), true);
	}

	// The start

	/** @param {{code: string, tools: {name: string}[], store: Record<string, unknown>}} job */
	function start(job) {
		for (const [key, value] of Object.entries(job.store)) {
			const json = stringify(value);
			stored.set(key, json);
			storedSize += sizeOf(key, json);
		}
		const known = Object.fromEntries(job.tools.map(({ name }) => [name, caller(name)]));
		Object.assign(global, { tools: withAnyName(known, ""), ALL_TOOLS: job.tools, text, image, exit, store, load });
		global.console = { log, info: log, warn: log, error: log, debug: log };
		for (const name of ["api", "searchTools", "describeTool", "describeNamespace"]) {
			global[name] = (/** @type {unknown[]} */ ...args) => request("lookup", name, args);
		}
		// The script starts on the first line, so that the engine's line numbers are the script's.
		const run = async () => evaluate(`(async function () {${job.code}\n})`)();
		run().then(succeed).catch(fail);
	}

	let hasStarted = false;
	return (/** @type {string | undefined} */ line) => {
		if (!hasStarted) {
			hasStarted = true;
			start(parse(line ?? ""));
		} else if (line !== undefined) {
			settle(parse(line));
		} else if (requests.size === 0) {
			fail("The script waits for a promise that nothing can settle, since no call is running.");
		}
	};
})();
