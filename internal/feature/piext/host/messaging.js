// The messages that extensions send.
import { compose } from "./events.js";

/** @typedef {import("./instance.js").Instance} Instance */

/** @param {any} content a text, or blocks @returns {any[]} */
function blocksOf(content) {
	return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

/** Sends a message once the events before it are handled. Later messages and waitForIdle wait for that.
 * @param {Instance} instance @param {() => unknown} send */
function sendInTurn(instance, send) {
	instance.enqueue(send);
	const sending = instance.queue.then(() => {
		if (instance.state.sending === sending) instance.state.sending = undefined;
	});
	instance.state.sending = sending;
}

/** Has a message start a run, after the handlers of before_agent_start.
 * @param {Instance} instance @param {any} message @param {object} options */
async function startRun(instance, message, options) {
	const systemPrompt = instance.now("usualSystemPrompt");
	if (systemPrompt === undefined) return instance.now("sendMessage", { ...message, ...options }); // A run has begun meanwhile.
	const custom = { role: "custom", ...message, timestamp: Date.now() };
	const outcome = await compose(instance, { type: "before_agent_start", messageType: "custom", message: custom, systemPrompt });
	instance.now("startRun", { systemPrompt: outcome.systemPrompt, messages: [message, ...outcome.messages] });
}

/** @param {Instance} instance @param {any} message @param {{ triggerTurn?: boolean, deliverAs?: string }} options */
function sendMessage(instance, message, options) {
	const wakes = options.triggerTurn && options.deliverAs !== "nextTurn";
	const send = () => instance.now("sendMessage", { ...message, ...options });
	if (wakes && instance.listens("before_agent_start") && instance.now("state").idle) {
		sendInTurn(instance, () => startRun(instance, message, options));
	} else if (instance.state.sending) {
		sendInTurn(instance, send);
	} else {
		send();
	}
}

/** @param {Instance} instance @param {any} content @param {{ deliverAs?: string, expandPromptTemplates?: boolean }} options */
function sendUserMessage(instance, content, options) {
	const blocks = blocksOf(content);
	const text = blocks.flatMap((block) => block.text ?? []).join("\n");
	const images = blocks.filter((block) => block.type === "image");
	/** @param {{ text: string, images?: object[] }} input */
	const send = (input) => instance.now("sendUserMessage", { ...options, content: [...blocksOf(input.text), ...(input.images ?? [])] });
	if (options.expandPromptTemplates && text.startsWith("/")) {
		instance.now("type", { text });
	} else if (instance.listens("input")) {
		const streamingBehavior = instance.now("state").idle ? undefined : (options.deliverAs ?? "followUp");
		const event = { type: "input", text, images: images.length > 0 ? images : undefined, source: "extension", streamingBehavior };
		sendInTurn(instance, async () => {
			const input = await compose(instance, event);
			if (!input.handled) send(input);
		});
	} else if (instance.state.sending) {
		sendInTurn(instance, () => send({ text, images }));
	} else {
		send({ text, images });
	}
}

/** Returns the part of the API that sends messages. The context for a new session has it too.
 * @param {Instance} instance */
export function messaging(instance) {
	return {
		sendMessage: (/** @type {any} */ message, options = {}) => sendMessage(instance, message, options),
		sendUserMessage: (/** @type {any} */ content, options = {}) => sendUserMessage(instance, content, options),
	};
}
