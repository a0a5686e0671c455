// The providers that extensions bring, and ctx.modelRegistry.
import { lackingOthers } from "./api.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {import("./wire.js").Call} Call */

/** Returns the part of the API that registers providers.
 * @param {Instance} instance @param {string} path */
export function providing(instance, path) {
	const api = {
		/** @param {any} name @param {any} config */
		registerProvider(name, config) {
			if (typeof name !== "string") return instance.lacking(path, "registerProvider with a Provider object")();
			for (const part of ["oauth", "refreshModels", "images", "classifiers"]) if (config[part]) instance.lacking(path, `a provider's ${part}`)();
			const { baseUrl, api, apiKey, authHeader, headers, models, streamSimple } = config;
			instance.register("providers", name, path, { config: { name: config.name, baseUrl, api, apiKey, authHeader, headers, models }, stream: streamSimple });
		},
		unregisterProvider: (/** @type {string} */ name) => instance.register("providers", name, path),
	};
	return lackingOthers(api, instance, path, "", "registerVirtualModel unregisterVirtualModel");
}

/** @param {Instance} instance @param {string} path */
export function modelRegistry(instance, path) {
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

/** What pith may call. */
export const methods = {
	/** Has a provider's own code make a request.
	 * @param {Instance} instance @param {{ model: any, messages: unknown[], options: object }} params @param {Call} call */
	async stream(instance, { model, messages, options }, { signal, update }) {
		for await (const event of await instance.find("providers", model.provider).stream(model, { messages }, { ...options, signal })) {
			if (event.type === "done" || event.type === "error") return event.message ?? event.error;
			if (event.type !== "start") update({ type: event.type, index: event.contentIndex, text: event.delta, block: event.delta ? undefined : event.partial?.content[event.contentIndex] });
		}
		throw new Error("the provider's stream ended without a result");
	},
};
