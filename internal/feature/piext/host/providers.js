// The providers that extensions bring, and ctx.modelRegistry.
import { lackingOthers } from "./api.js";
import { servedProvider } from "./models/direct.js";
import { methods as streamMethods } from "./models/stream.js";

export { modelRegistry } from "./models/registry.js";
export { streamModel } from "./models/stream.js";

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

/** Returns what pith must know of the providers.
 * @param {Instance} instance */
export function describeProviders(instance) {
	const providers = [...instance.registered.providers];
	return {
		configs: Object.fromEntries(providers.map(([name, { config }]) => [name, config])),
		streamers: providers.filter(([, provider]) => provider.stream).map(([name]) => name),
	};
}

/** What pith may call. */
export const methods = {
	...streamMethods,
	/** Has a provider's own code make a request.
	 * @param {Instance} instance @param {{ model: any, messages: unknown[], options: object }} params @param {Call} call */
	async stream(instance, { model, messages, options }, { signal, update }) {
		servedProvider.enterWith(model.provider);
		for await (const event of await instance.find("providers", model.provider).stream(model, { messages }, { ...options, signal })) {
			if (event.type === "done" || event.type === "error") return event.message ?? event.error;
			if (event.type !== "start") update({ type: event.type, index: event.contentIndex, text: event.delta, block: event.delta ? undefined : event.partial?.content[event.contentIndex] });
		}
		throw new Error("the provider's stream ended without a result");
	},
};
