// The ctx that handlers, tools and commands get.
import { Instance } from "./instance.js";
import { messaging } from "./messaging.js";
import { promptOptions } from "./prompt.js";
import { modelRegistry } from "./providers.js";
import { locate } from "./sdk/agent-dir.js";
import { createUI } from "./ui.js";

/** The session's files and shell, wherever its sandbox has them.
 * @param {Instance} instance */
export function sandboxOf(instance) {
	/** @param {{ path: string }} file @returns {Promise<Buffer | null>} null if it is missing */
	const readBinaryFile = async ({ path }) => {
		const data = await instance.ask("readFile", { path });
		return data === undefined ? null : Buffer.from(data, "base64");
	};
	/** @param {{ path: string, content: any }} file */
	const writeFile = ({ path, content }) => instance.ask("writeFile", { path, data: Buffer.from(content).toString("base64") });
	return {
		/** @param {{ command: string, workingDirectory?: string, env?: Record<string, string>, abortSignal?: AbortSignal }} options */
		run: ({ command, workingDirectory, env, abortSignal }) => instance.ask("run", { command, workingDirectory, env }, abortSignal),
		readBinaryFile,
		readTextFile: async (/** @type {{ path: string }} */ file) => (await readBinaryFile(file))?.toString() ?? null,
		writeBinaryFile: writeFile,
		writeTextFile: writeFile,
	};
}

/** What only a command can do.
 * @param {Instance} instance @param {string} path */
function sessionControl(instance, path) {
	/** @param {string} method @param {object} params @param {any} [options] */
	async function replace(method, params, options = {}) {
		const outcome = await instance.ask(method, params);
		const next = /** @type {Instance} */ (Instance.latest);
		if (!outcome.cancelled) {
			await next.drain();
			await options.setup?.(next.session);
			await next.drain();
			await options.withSession?.(Object.assign(createContext(next, path, undefined, true), messaging(next)));
		}
		return outcome;
	}
	return {
		getSystemPromptOptions: () => promptOptions(instance),
		async waitForIdle() {
			await instance.state.sending;
			await instance.ask("idle");
		},
		newSession: (/** @type {any} */ options) => replace("newSession", { path: options?.parentSession }, options),
		/** @param {string} file @param {any} options */
		switchSession: (file, options) => replace("switchSession", { path: locate(file) }, options),
		fork: (/** @type {string} */ entryId, /** @type {any} */ options) => replace("fork", { entryId, position: options?.position }, options),
		navigateTree: (/** @type {string} */ entryId, /** @type {object} */ options) => instance.ask("navigate", { ...options, entryId }),
		reload: async () => void (await replace("reload", {})),
	};
}

/** @param {Instance} instance @param {string} path @param {AbortSignal} [signal] */
export function createContext(instance, path, signal, ofCommand = false) {
	const state = () => instance.now("state");
	const { mode, cwd } = instance.setup;
	const context = {
		mode, cwd, signal,
		hasUI: mode === "tui" || mode === "rpc",
		ui: createUI(instance, path, signal),
		sessionManager: instance.session,
		modelRegistry: modelRegistry(instance, path),
		get model() { return state().model; },
		get thinkingLevel() { return state().thinkingLevel; },
		get scopedModels() { return instance.now("scopedModels") ?? []; },
		isIdle: () => state().idle,
		hasPendingMessages: () => state().pending,
		getContextUsage: () => state().usage,
		isProjectTrusted: () => instance.now("trusted"),
		getSystemPrompt: () => instance.state.systemPrompt?.() ?? instance.now("systemPrompt"),
		abort: () => instance.now("abort"),
		shutdown: () => instance.now("shutdown"),
		/** @param {{ customInstructions?: string, onComplete?: (result: unknown) => void, onError?: (error: Error) => void }} [options] */
		compact({ customInstructions, onComplete, onError = () => {} } = {}) {
			instance.ask("compact", { text: customInstructions }).then(onComplete, onError);
		},
	};
	return ofCommand ? Object.assign(context, sessionControl(instance, path)) : context;
}
