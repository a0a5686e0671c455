// The ctx that handlers, tools and commands get.
import { activeTools, lackingOthers, messaging } from "./api.js";
import { Instance } from "./instance.js";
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

/** @param {Instance} instance @param {string} path */
function modelRegistry(instance, path) {
	/** @returns {any[]} */
	const getAll = () => instance.now("models");
	const find = (/** @type {string} */ provider, /** @type {string} */ id) => getAll().find((model) => model.provider === provider && model.id === id);
	const getApiKeyAndHeaders = (/** @type {any} */ { provider, id }) => instance.ask("credentials", { provider, id });
	/** @param {any} model @param {any} context @param {any} [options] */
	const complete = ({ provider, id }, { systemPrompt, messages, tools }, { reasoning, maxTokens, signal } = {}) =>
		instance.ask("complete", { provider, id, systemPrompt, messages, tools, reasoning, maxTokens }, signal);
	/** The stream has only its last event.
	 * @param {Parameters<typeof complete>} args */
	function stream(...args) {
		const reply = complete(...args);
		return {
			result: () => reply,
			async *[Symbol.asyncIterator]() {
				const message = await reply;
				yield message.errorMessage ? { type: "error", reason: message.stopReason, error: message } : { type: "done", reason: message.stopReason, message };
			},
		};
	}
	const registry = {
		getAll, find, getApiKeyAndHeaders, complete, stream,
		getAvailable: getAll,
		streamSimple: stream,
		hasConfiguredAuth: (/** @type {any} */ model) => find(model.provider, model.id) !== undefined,
		getApiKeyForProvider: async (/** @type {string} */ provider) => (await getApiKeyAndHeaders({ provider })).apiKey,
		getProviderDisplayName: (/** @type {string} */ provider) => provider,
		refresh: async () => ({ errors: new Map() }),
		getError: () => undefined,
		isUsingOAuth: () => false,
		getModelsOfType: () => [],
		getRegisteredProviderIds: () => [...instance.registered.providers.keys()],
	};
	const others = "findOfType getModelOfType getAvailableOfType classify generateImages getProvider getProviderAuth getProviderAuthStatus registerProvider unregisterProvider " +
		"registerVirtualModel unregisterVirtualModel getRegisteredProviderConfig getRegisteredNativeProvider";
	return lackingOthers(registry, instance, path, "modelRegistry.", others);
}

/** @param {Instance} instance */
export function promptOptions(instance) {
	const own = { hiddenTools: [], toolSnippets: {}, toolGuidelines: {}, promptGuidelines: [], sections: {} };
	return { ...own, cwd: instance.setup.cwd, selectedTools: activeTools(instance), ...instance.now("promptOptions") };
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
			await options.withSession?.(Object.assign(createContext(next, path, undefined, true), messaging(next)));
		}
		return outcome;
	}
	return {
		getSystemPromptOptions: () => promptOptions(instance),
		waitForIdle: () => instance.ask("idle"),
		newSession: (/** @type {any} */ options) => replace("newSession", { path: options?.parentSession }, options),
		switchSession: (/** @type {string} */ file, /** @type {any} */ options) => replace("switchSession", { path: file }, options),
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
		hasUI: mode === "rpc",
		ui: createUI(instance, path, signal),
		sessionManager: instance.session,
		modelRegistry: modelRegistry(instance, path),
		get model() { return state().model; },
		get thinkingLevel() { return state().thinkingLevel; },
		scopedModels: [],
		tools: [],
		executeTool: instance.lacking(path, "executeTool", Promise.resolve({ isError: true, result: { content: [{ type: "text", text: "pith has no executeTool" }] } })),
		isIdle: () => state().idle,
		hasPendingMessages: () => state().pending,
		getContextUsage: () => state().usage,
		isProjectTrusted: () => instance.now("trusted"),
		getSystemPrompt: () => instance.state.systemPrompt ?? instance.now("systemPrompt"),
		abort: () => instance.now("abort"),
		shutdown: () => instance.now("shutdown"),
		/** @param {{ customInstructions?: string, onComplete?: (result: unknown) => void, onError?: (error: Error) => void }} [options] */
		compact: ({ customInstructions, onComplete, onError = () => {} } = {}) => void instance.ask("compact", { text: customInstructions }).then(onComplete, onError),
	};
	return ofCommand ? Object.assign(context, sessionControl(instance, path)) : context;
}
