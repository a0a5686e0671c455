// The object that an extension's factory gets.
import { messaging } from "./messaging.js";
import { providing } from "./providers.js";
import { rendering } from "./renderers.js";
import { serving } from "./servers.js";
import { tooling } from "./tools.js";

/** @typedef {import("./instance.js").Instance} Instance */

/** @param {Instance} instance @param {string} path */
function registering(instance, path) {
	const { registered } = instance;
	/** @param {keyof typeof registered} kind @param {string} name @param {object} [entry] without one, the name is taken out */
	const set = (kind, name, entry) => instance.register(kind, name, path, entry);
	return {
		/** @param {string} event @param {Function} handle */
		on(event, handle) {
			const handler = { path, event, handle };
			instance.handlers = [...instance.handlers, handler];
			instance.publish();
			return () => {
				instance.handlers = instance.handlers.filter((other) => other !== handler);
				instance.publish();
			};
		},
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
			const flag = registered.flags.get(name);
			const given = instance.setup.flags[name];
			if (!flag || given === undefined) return flag?.default;
			return flag.type === "boolean" ? given !== "false" : given;
		},
	};
}

/** @param {Instance} instance @param {string} path */
export function createAPI(instance, path) {
	return {
		...registering(instance, path),
		...tooling(instance, path),
		...serving(instance, path),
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
		getCommands: () => instance.now("commands"),
		getSettings: () => instance.now("settings"),
		setModel: (/** @type {any} */ { provider, id }) => instance.ask("setModel", { provider, id }),
		getThinkingLevel: () => instance.now("state").thinkingLevel,
		setThinkingLevel: (/** @type {string} */ text) => instance.now("setThinking", { text }),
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
}
