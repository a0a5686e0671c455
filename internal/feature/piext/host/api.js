// The object that an extension's factory gets.
import { compose, supportedEvents } from "./events.js";
import { providing } from "./providers.js";
import { rendering } from "./renderers.js";

/** @typedef {import("./instance.js").Instance} Instance */

/** Returns the object with a stand-in for each name that it lacks.
 * @template {object} T @param {T} object @param {Instance} instance @param {string} path @param {string} prefix @param {string} names @returns {T} */
export function lackingOthers(object, instance, path, prefix, names) {
	for (const name of names.split(" ")) Object.assign(object, { [name]: instance.lacking(path, prefix + name) });
	return object;
}

/** @param {any} content a text, or blocks */
const blocksOf = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

/** The calls with which a context for a new session can send messages too.
 * @param {Instance} instance */
export function messaging(instance) {
	return {
		/** @param {any} message @param {object} [options] */
		sendMessage: (message, options) => instance.now("sendMessage", { ...message, ...options }),
		/** @param {any} content @param {{ deliverAs?: string, expandPromptTemplates?: boolean }} [options] */
		sendUserMessage(content, options = {}) {
			const blocks = blocksOf(content);
			const text = blocks.flatMap((/** @type {any} */ block) => block.text ?? []).join("\n");
			const images = blocks.filter((/** @type {any} */ block) => block.type === "image");
			if (options.expandPromptTemplates && text.startsWith("/")) return instance.now("type", { text });
			const send = (/** @type {any} */ input) => instance.now("sendUserMessage", { ...options, content: [...blocksOf(input.text), ...(input.images ?? [])] });
			if (!instance.handlers.some((handler) => handler.event === "input")) return send({ text, images });
			instance.enqueue(async () => {
				const input = await compose(instance, { type: "input", text, images, source: "extension", streamingBehavior: options.deliverAs });
				if (!input.handled) send(input);
			});
		},
	};
}

/** @param {Instance} instance @param {string} path */
function registering(instance, path) {
	const { registered } = instance;
	/** @param {keyof typeof registered} kind @param {string} name @param {object} [entry] without one, the name is taken out */
	const set = (kind, name, entry) => instance.register(kind, name, path, entry);
	return {
		/** @param {string} event @param {Function} handle */
		on(event, handle) {
			const handler = { path, event, handle };
			if (!supportedEvents.has(event)) instance.lacking(path, `the event ${event}`)();
			instance.handlers = [...instance.handlers, handler];
			instance.publish();
			return () => {
				instance.handlers = instance.handlers.filter((other) => other !== handler);
				instance.publish();
			};
		},
		registerTool: (/** @type {any} */ tool) => set("tools", tool.name, { ...tool, execute: tool.execute.bind(tool) }),
		/** @param {string} name @param {object} command */
		registerCommand(name, command) {
			let free = name;
			for (let n = 2; (registered.commands.get(free)?.path ?? path) !== path; n++) free = `${name}:${n}`;
			set("commands", free, command);
		},
		registerShortcut: (/** @type {string} */ key, /** @type {object} */ shortcut) => set("shortcuts", key, shortcut),
		registerFlag: (/** @type {string} */ name, /** @type {object} */ flag) => set("flags", name, flag),
		/** @param {string} name */
		getFlag(name) {
			const [flag, given] = [registered.flags.get(name), instance.setup.flags[name]];
			if (!flag || given === undefined) return flag?.default;
			return flag.type === "boolean" ? given !== "false" : given;
		},
		registerMcpServer: (/** @type {string} */ name, /** @type {object} */ config) => set("servers", name, { config }),
		unregisterMcpServer: (/** @type {string} */ name) => set("servers", name),
		getMcpServers: () => [...registered.servers].map(([name, { config, path }]) => ({ name, config, extensionPath: path })),
	};
}

/** @param {Instance} instance @param {string} path */
export function createAPI(instance, path) {
	const api = {
		...registering(instance, path),
		...messaging(instance),
		...rendering(instance, path),
		...providing(instance, path),
		appendEntry: (/** @type {string} */ customType, /** @type {unknown} */ data) => instance.now("append", { type: "custom", customType, data }),
		appendUsage: (/** @type {object} */ record) => instance.now("append", { ...record, type: "usage" }),
		setLabel: (/** @type {string} */ targetId, /** @type {string} */ label) => instance.now("append", { type: "label", targetId, label }),
		setSessionName: (/** @type {string} */ text) => instance.now("setName", { text }),
		getSessionName: () => instance.session.getSessionName(),
		/** @param {string} command @param {string[]} [args] @param {{ cwd?: string, timeout?: number, signal?: AbortSignal }} [options] */
		exec: (command, args = [], { cwd, timeout, signal } = {}) => instance.ask("exec", { argv: [command, ...args], cwd, timeout }, signal),
		getAllTools: () =>
			instance.now("tools").map((/** @type {any} */ { name, description, parameters, path }) => ({
				name, description, parameters, exposure: "direct", promptGuidelines: instance.registered.tools.get(name)?.promptGuidelines,
				sourceInfo: { path: path ?? `builtin:${name}`, source: path ? "local" : "builtin", scope: "temporary", origin: "top-level" },
			})),
		getActiveTools: () => activeTools(instance),
		setActiveTools: (/** @type {string[]} */ names) => instance.now("activate", { names }),
		getCommands: () => instance.now("commands"),
		getSettings: () => instance.now("settings"),
		setModel: (/** @type {any} */ { provider, id }) => instance.ask("setModel", { provider, id }),
		getThinkingLevel: () => instance.now("state").thinkingLevel,
		setThinkingLevel: (/** @type {string} */ text) => instance.now("setThinking", { text }),
		getPendingNamespaces: () => [],
		events: {
			emit: (/** @type {string} */ channel, /** @type {unknown} */ data) => void instance.bus.emit(`:${channel}`, data),
			/** @param {string} channel @param {Function} handle */
			on(channel, handle) {
				const listener = (/** @type {unknown} */ data) => instance.contain(path, channel, () => handle(data));
				instance.bus.on(`:${channel}`, listener); // the colon keeps "error" an ordinary channel
				return () => void instance.bus.off(`:${channel}`, listener);
			},
		},
	};
	return lackingOthers(api, instance, path, "", "registerPendingNamespace");
}

/** @param {Instance} instance @returns {string[]} */
export function activeTools(instance) {
	return instance.now("tools").flatMap((/** @type {any} */ tool) => (tool.active ? tool.name : []));
}
