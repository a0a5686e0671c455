// Requests to pith's models, with the events of Pi's streams.
import { parseExactly } from "../numbers.js";
import { describe } from "../wire.js";

/** @typedef {import("../instance.js").Instance} Instance */
/** @typedef {{ type: string, index: number, text?: string, block?: any }} Piece */

/** The events of one reply, like pi-ai's AssistantMessageEventStream, which need not be installed. */
export class ReplyStream {
	/** @type {any[]} */
	#events = [];
	#next = Promise.withResolvers();
	#outcome = Promise.withResolvers();
	#over = false;

	/** @param {any} event */
	push(event) {
		if (this.#over) return;
		this.#events.push(event);
		if (event.type === "done" || event.type === "error") {
			this.#over = true;
			this.#outcome.resolve(event.message ?? event.error);
		}
		this.#next.resolve(undefined);
	}

	/** @returns {Promise<any>} the whole reply. A failure is told in it, so this never rejects. */
	result() {
		return this.#outcome.promise;
	}

	async *[Symbol.asyncIterator]() {
		while (this.#events.length > 0 || !this.#over) {
			if (this.#events.length > 0) {
				yield this.#events.shift();
			} else {
				this.#next = Promise.withResolvers();
				await this.#next.promise;
			}
		}
	}
}

/** A reply that pith is sending. */
class Reply {
	stream = new ReplyStream();
	started = false;

	/** @param {any} model @param {any} options */
	constructor(model, options) {
		this.model = model;
		this.options = options;
		const counts = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
		/** @type {any} */
		this.partial = {
			role: "assistant",
			content: [],
			api: model?.api,
			provider: model?.provider,
			model: model?.id,
			usage: { ...counts, totalTokens: 0, cost: { ...counts, total: 0 } },
			stopReason: "pending",
			timestamp: Date.now(),
		};
	}

	start() {
		if (!this.started) this.stream.push({ type: "start", partial: this.partial });
		this.started = true;
	}

	/** @param {Piece} piece */
	add({ type, index, text = "", block }) {
		this.start();
		const { content } = this.partial;
		const event = { type, contentIndex: index, partial: this.partial };
		switch (type) {
			case "text_start":
				content[index] = { type: "text", text: "" };
				return this.stream.push(event);
			case "thinking_start":
				content[index] = { type: "thinking", thinking: "" };
				return this.stream.push(event);
			case "toolcall_start":
				content[index] = { type: "toolCall", id: block?.id ?? "", name: block?.name ?? "", arguments: {} };
				return this.stream.push(event);
			case "text_delta":
				content[index].text += text;
				return this.stream.push({ ...event, delta: text });
			case "thinking_delta":
				content[index].thinking += text;
				return this.stream.push({ ...event, delta: text });
			case "toolcall_delta":
				return this.stream.push({ ...event, delta: text });
			case "text_end":
			case "thinking_end":
				content[index] = block ?? content[index];
				return this.stream.push({ ...event, content: content[index].text ?? content[index].thinking });
			case "toolcall_end":
				content[index] = block ?? content[index];
				return this.stream.push({ ...event, toolCall: content[index] });
		}
	}

	/** @param {any} fields those of the finished message */
	finish(fields) {
		const message = Object.assign(this.partial, fields);
		const reason = message.stopReason;
		if (reason === "error" || reason === "aborted") return this.stream.push({ type: "error", reason, error: message });
		this.start();
		this.stream.push({ type: "done", reason, message });
	}
}

/** @type {Map<number, Reply>} */
const replies = new Map();
let lastId = 0;

/** Returns the thinking level that options ask for. Each API has its own word for that in the options of `stream`.
 * @param {any} options */
function thinkingOf(options) {
	const level = options.reasoning ?? options.reasoningEffort ?? options.effort ?? options.thinking?.level?.toLowerCase();
	if (level) return level === "none" ? "off" : level;
	return options.thinkingEnabled || options.thinking?.enabled ? "medium" : "off";
}

/** @param {any} model @param {any} options */
function samplingOf(model, options) {
	// Google's APIs have no such field at the top of a request.
	const takesTemperature = options.temperature !== undefined && !String(model.api).startsWith("google-");
	return takesTemperature ? { temperature: options.temperature, ...options.samplingParams } : options.samplingParams;
}

/** @param {any} tool */
const declarationOf = ({ name, description, parameters }) => ({ name, description, parameters });

/** Streams a reply through pith's own providers, as `modelRegistry.streamSimple` does. Only `provider` and `id` of the model count,
 * and pith finds the credentials. It never throws: a failure is the stream's last event.
 * @param {Instance} instance @param {any} model
 * @param {{ systemPrompt?: string, messages: any[], tools?: any[] }} context system messages may stand for the prompt and the tools
 * @param {any} [options] Pi's: signal, reasoning, maxTokens, temperature, samplingParams, toolChoice, headers, onPayload and onResponse */
export function streamModel(instance, model, context, options) {
	const reply = new Reply(model, options ?? {});
	const id = ++lastId;
	replies.set(id, reply);
	request(instance, id, context, reply)
		.catch((error) => ({ stopReason: options?.signal?.aborted ? "aborted" : "error", errorMessage: describe(error) }))
		.then((message) => {
			replies.delete(id);
			reply.finish(message);
		});
	return reply.stream;
}

/** @param {Instance} instance @param {number} id @param {any} context @param {Reply} reply */
async function request(instance, id, context, { model, options }) {
	if (!model) throw new Error("there is no model to ask");
	const params = {
		set: instance.id,
		stream: id,
		provider: model.provider,
		id: model.id,
		systemPrompt: context.systemPrompt,
		messages: context.messages,
		tools: context.tools?.map(declarationOf),
		reasoning: thinkingOf(options),
		maxTokens: options.maxTokens && Math.floor(options.maxTokens),
		noCalls: options.toolChoice === "none",
		samplingParams: samplingOf(model, options),
		headers: options.headers,
		watchesPayload: Boolean(options.onPayload),
		watchesResponse: Boolean(options.onResponse),
	};
	return instance.ask("streamModel", params, options.signal);
}

/** What pith may call. */
export const methods = {
	/** @param {Instance} _ @param {{ stream: number, piece: Piece }} params */
	modelPiece(_, { stream, piece }) {
		replies.get(stream)?.add(piece);
	},

	/** Returns the body to send, or nothing if it is the same, so that pith's own bytes keep the server's cache.
	 * @param {Instance} _ @param {{ stream: number, payload: string }} params */
	async modelPayload(_, { stream, payload }) {
		const reply = replies.get(stream);
		const body = parseExactly(payload);
		const before = JSON.stringify(body);
		const after = JSON.stringify((await reply?.options.onPayload(body, reply.model)) ?? body);
		return after === before ? undefined : after;
	},

	/** @param {Instance} _ @param {{ stream: number, status: number, headers: object }} params */
	async modelResponse(_, { stream, status, headers }) {
		const reply = replies.get(stream);
		await reply?.options.onResponse({ status, headers }, reply.model);
	},
};
