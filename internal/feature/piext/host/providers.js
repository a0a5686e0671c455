// The providers and virtual models that extensions bring. The folder models has what their code does, and ctx.modelRegistry.
import { methods as authMethods, oauthOf } from "./models/auth.js";
import { chatModels, isDynamic, methods as refreshMethods, refreshProviders } from "./models/refresh.js";
import { methods as servedMethods } from "./models/served.js";
import { methods as streamMethods } from "./models/stream.js";
import { describeVirtual, methods as virtualMethods, registerVirtual } from "./models/virtual.js";

export { modelRegistry } from "./models/registry.js";
export { streamModel } from "./models/stream.js";

/** @typedef {import("./instance.js").Instance} Instance */

/** A provider as it is registered: with Pi's ProviderConfig, or as a whole Provider of pi-ai's.
 * @typedef {object} Provider
 * @property {any} [config]
 * @property {any} [native]
 * @property {ProviderState} state */

/** What has been learned of a provider since it was registered.
 * @typedef {object} ProviderState
 * @property {any[]} [listed] the definitions that its refreshModels has returned
 * @property {any[]} [builtIn] the models of pith's provider of this name, before modifyModels has replaced them
 * @property {any[]} [offered] its chat models as its credentials leave them
 * @property {boolean} [configured] whether a native provider has credentials, its own or stored ones
 * @property {any} [auth] how the latest request was authorized
 * @property {AbortController} [refreshing] */

/** Stands for the address of a provider that has no URL, since it makes its own requests or has no models yet. */
export const NO_ADDRESS = "http://extension.invalid";

/** Returns the part of the API that registers providers and virtual models.
 * @param {Instance} instance @param {string} path */
export function providing(instance, path) {
	return {
		/** @param {any} nameOrProvider @param {any} [config] */
		registerProvider(nameOrProvider, config) {
			const isNative = typeof nameOrProvider !== "string";
			const name = isNative ? nameOrProvider?.id : nameOrProvider;
			const provider = isNative ? nativeProvider(nameOrProvider) : configuredProvider(instance, name, config);
			instance.register("providers", name, path, provider);
			if (instance.loaded) void refreshProviders(instance, { providers: [name], allowNetwork: false });
		},
		unregisterProvider: (/** @type {string} */ name) => instance.register("providers", name, path),
		registerVirtualModel: (/** @type {any} */ definition) => registerVirtual(instance, path, definition),
		/** @param {string} provider @param {string} id */
		unregisterVirtualModel: (provider, id) => instance.register("virtualModels", `${provider}/${id}`, path),
	};
}

/** @param {any} native @returns {Provider} */
function nativeProvider(native) {
	if (typeof native?.getModels !== "function" || typeof native.streamSimple !== "function" || !native.auth) {
		throw new Error("registerProvider takes a name and a config, or a provider with auth, getModels and streamSimple");
	}
	return { native, state: {} };
}

/** As in Pi, a second registration changes only the fields that it has.
 * @param {Instance} instance @param {string} name @param {any} changes @returns {Provider} */
function configuredProvider(instance, name, changes) {
	if (!changes) throw new Error(`the provider ${name} needs a config`);
	const given = Object.entries(changes).filter(([, value]) => value !== undefined);
	const config = { ...instance.registered.providers.get(name)?.config, ...Object.fromEntries(given) };
	if (config.streamSimple && !config.api) throw new Error(`the provider ${name} has streamSimple, and so needs an "api"`);
	return { config, state: {} };
}

/** Lets the providers restore what they know without the network, once the factories have run.
 * @param {Instance} instance */
export async function restoreProviders(instance) {
	const { errors } = await refreshProviders(instance, { allowNetwork: false });
	for (const [name, error] of errors) instance.report(instance.find("providers", name).path, "refreshModels", error.message);
}

/** Returns what pith must know of the providers, or nothing if there are none.
 * @param {Instance} instance */
export function describeProviders(instance) {
	const providers = /** @type {[string, any][]} */ ([...instance.registered.providers]);
	const virtual = describeVirtual(instance);
	if (providers.length === 0 && virtual.length === 0) return undefined;
	return {
		configs: Object.fromEntries(providers.map(([name, provider]) => [name, configOf(instance, name, provider)])),
		traits: Object.fromEntries(providers.map(([name, provider]) => [name, traitsOf(name, provider)])),
		virtual,
	};
}

/** Returns a provider as models.json would have it.
 * @param {Instance} instance @param {string} name @param {Provider} provider */
function configOf(instance, name, provider) {
	const { config, native } = provider;
	const models = chatModels(provider);
	const streams = Boolean(native || config.streamSimple);
	/** @param {string | undefined} address */
	function addressOf(address) {
		if (!address) return undefined;
		return streams && !/^https?:\/\/[^/]/.test(address) ? NO_ADDRESS : address;
	}
	let baseUrl = addressOf((native ?? config).baseUrl);
	if (!baseUrl && (streams || models?.length === 0) && !instance.now("hasAddress", { provider: name })) baseUrl = NO_ADDRESS;
	const entries = models?.map((model) => ({
		...entryOf(model),
		baseUrl: addressOf(model.baseUrl),
		headers: native ? undefined : model.headers,
	}));
	if (native) return { name: native.name, baseUrl, models: entries };
	const { api, apiKey, authHeader, headers } = config;
	return { name: config.name ?? config.oauth?.name, baseUrl, api, apiKey, authHeader, headers, models: entries };
}

/** Returns the fields of a model that pith uses. A list from a service has limits of zero and prices below it for "unknown".
 * @param {any} model */
function entryOf(model) {
	const { id, name, api, reasoning, thinkingLevelMap, samplingParams, samplingParamsByThinkingLevel, compat } = model;
	const limit = (/** @type {any} */ tokens) => (tokens >= 1 ? Math.floor(tokens) : undefined);
	const prices = Object.entries(model.cost ?? {}).filter(([, price]) => !(price < 0));
	return {
		...{ id, name, api, reasoning, thinkingLevelMap, samplingParams, samplingParamsByThinkingLevel, compat },
		input: model.input?.filter((/** @type {string} */ kind) => kind === "text" || kind === "image"),
		cost: Object.fromEntries(prices),
		contextWindow: limit(model.contextWindow),
		maxTokens: limit(model.maxTokens),
	};
}

/** Returns what a provider's own code does.
 * @param {string} name @param {Provider} provider */
function traitsOf(name, provider) {
	const { config, native, state } = provider;
	const oauth = oauthOf(provider);
	return {
		streamsAll: Boolean(native),
		streamsApi: config?.streamSimple && config.api,
		dynamic: isDynamic(provider),
		namesModels: Boolean(config?.models?.length || chatModels(provider)?.length),
		signInWith: oauth && (oauth.name || name),
		noKey: native ? !native.auth.apiKey?.login : !config.apiKey,
		asksForKey: Boolean(native?.auth.apiKey?.login),
		resolvesKey: Boolean(native?.auth.apiKey),
		needsCredentials: native ? !state.configured : Boolean(oauth),
	};
}

/** What pith may call. */
export const methods = { ...authMethods, ...refreshMethods, ...servedMethods, ...streamMethods, ...virtualMethods };
