// ctx.modelRegistry, on pith's catalogue.
import { providing } from "../providers.js";
import { givenKeys } from "./direct.js";
import { askOther, otherAuth, otherModels } from "./others.js";
import { refreshProviders } from "./refresh.js";
import { streamModel } from "./stream.js";

/** @typedef {import("../instance.js").Instance} Instance */
/** @typedef {{ name: string, configured: boolean, origin: string, stored: boolean, signedIn: boolean }} ProviderInfo */

/** Says where a provider's credentials come from, in Pi's words.
 * @param {ProviderInfo | undefined} info */
function authStatus(info) {
	if (!info?.configured) return { configured: false };
	if (info.origin === "--api-key") return { configured: true, source: "runtime" };
	if (info.stored || info.origin.endsWith("auth.json")) return { configured: true, source: "stored" };
	if (info.origin.endsWith("models.json")) return { configured: true, source: "models_json_key" };
	if (/^[A-Z0-9_]+$/.test(info.origin)) return { configured: true, source: "environment", label: info.origin };
	return { configured: true, source: "fallback" };
}

/** Its methods are closures, since extensions pass them around.
 * @param {Instance} instance @param {string} path of the extension that gets it */
export function modelRegistry(instance, path) {
	/** @param {{ provider?: string, id?: string, all?: boolean }} query @returns {any[]} */
	const list = (query) => instance.now("models", query);
	/** @param {string} provider @returns {ProviderInfo | undefined} */
	const infoOf = (provider) => instance.now("provider", { provider });
	/** @param {any} model @param {any} context @param {any} [options] */
	const stream = (model, context, options) => streamModel(instance, model, context, options);

	/** @param {string} provider @param {string} id */
	function find(provider, id) {
		return provider && id ? list({ provider, id, all: true })[0] : undefined;
	}

	/** @param {{ provider: string, id?: string }} model */
	async function getApiKeyAndHeaders({ provider, id }) {
		const { keyless: _, ...answer } = await instance.ask("credentials", { provider, id });
		if (answer.ok) givenKeys.add(answer.apiKey);
		return answer;
	}

	/** @param {string} provider */
	async function getProviderAuth(provider) {
		const { ok, apiKey, headers, env } = await getApiKeyAndHeaders({ provider });
		return ok ? { auth: { apiKey, headers }, env, source: infoOf(provider)?.origin } : undefined;
	}

	/** @param {string} id */
	function getProvider(id) {
		const native = instance.registered.providers.get(id)?.native;
		const info = native ? undefined : infoOf(id);
		if (!info) return native;
		const getModels = () => list({ provider: id, all: true });
		return {
			id,
			name: info.name,
			baseUrl: getModels()[0]?.baseUrl,
			auth: { apiKey: { name: "API key", resolve: () => getProviderAuth(id) } },
			getModels,
			stream,
			streamSimple: stream,
		};
	}

	/** @param {string} type @param {string} [provider] */
	function getModelsOfType(type, provider) {
		return type === "chat" ? list({ provider, all: true }) : otherModels(instance, type, provider);
	}

	/** @param {string} type @param {string} provider @param {string} id */
	function findOfType(type, provider, id) {
		return getModelsOfType(type, provider).find((model) => model.id === id);
	}

	/** @param {string} type @param {string} [provider] */
	async function getAvailableOfType(type, provider) {
		if (type === "chat") return list({ provider });
		const available = [];
		for (const [id, models] of Map.groupBy(otherModels(instance, type, provider), (model) => model.provider)) {
			if (await otherAuth(instance, id)) available.push(...models);
		}
		return available;
	}

	return {
		...providing(instance, path),
		getAll: () => list({ all: true }),
		getAvailable: () => list({}),
		find,
		findOfType,
		getModelOfType: findOfType,
		getModelsOfType,
		getAvailableOfType,
		refresh: (/** @type {any} */ options) => refreshProviders(instance, options),
		// pith does not start with a models.json that it cannot read.
		getError: () => undefined,

		hasConfiguredAuth: (/** @type {any} */ model) => infoOf(model.provider)?.configured ?? false,
		isUsingOAuth: (/** @type {any} */ model) => infoOf(model.provider)?.signedIn ?? false,
		getApiKeyAndHeaders,
		getApiKeyForProvider: async (/** @type {string} */ provider) => (await getApiKeyAndHeaders({ provider })).apiKey,
		getProviderAuth,
		getProviderAuthStatus: (/** @type {string} */ provider) => authStatus(infoOf(provider)),
		getProvider,
		getProviderDisplayName: (/** @type {string} */ provider) => infoOf(provider)?.name ?? provider,

		stream,
		streamSimple: stream,
		complete: (/** @type {Parameters<typeof stream>} */ ...args) => stream(...args).result(),
		classify: (/** @type {[any, any, any]} */ ...args) => askOther(instance, "classify", ...args),
		generateImages: (/** @type {[any, any, any]} */ ...args) => askOther(instance, "generateImages", ...args),

		getRegisteredProviderIds: () => [...instance.registered.providers.keys()],
		getRegisteredProviderConfig: (/** @type {string} */ name) => instance.registered.providers.get(name)?.config,
		getRegisteredNativeProvider: (/** @type {string} */ name) => instance.registered.providers.get(name)?.native,
	};
}
