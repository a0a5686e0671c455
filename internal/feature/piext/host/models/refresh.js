// The models of providers whose list depends on a service or on the user's credentials.
import { describe } from "../wire.js";
import { fromPith, isConfigured, providerNamed } from "./auth.js";

/** @typedef {import("../instance.js").Instance} Instance */
/** @typedef {import("../providers.js").Provider} Provider */
/** @typedef {{ providers?: readonly string[], allowNetwork?: boolean, force?: boolean, signal?: AbortSignal }} RefreshOptions */

/** How long a provider may take, in milliseconds. The start of pith waits for the first, and /model for the second. */
const RESTORE_TIME = 5000;
const NETWORK_TIME = 15000;

const isChat = (/** @type {any} */ model) => (model.type ?? "chat") === "chat";

/** @param {Provider} provider */
export function isDynamic({ native, config }) {
	return Boolean(native || config.refreshModels || config.oauth?.modifyModels);
}

/** Returns the definitions of all of a provider's models, or nothing if it leaves those of pith's provider in place.
 * @param {Provider} provider @returns {any[] | undefined} */
export function definitionsOf({ native, config, state }) {
	if (!native) return state.listed ?? config.models ?? (config.refreshModels ? [] : undefined);
	try {
		return [...(native.getAllModels?.() ?? native.getModels())];
	} catch {
		return []; // This is the rule in Pi.
	}
}

/** Returns the chat models on offer, with the provider's default first.
 * @param {Provider} provider */
export function chatModels(provider) {
	const { native, config, state } = provider;
	const models = state.offered ?? definitionsOf(provider)?.filter(isChat);
	const preferred = (native ?? config).getDefaultModelId?.();
	return models?.toSorted((a, b) => Number(b.id === preferred) - Number(a.id === preferred));
}

/** Returns the chat models as a credential leaves them, or nothing if it has no say.
 * @param {Instance} instance @param {string} name @param {Provider} provider @param {any} credential */
function modelsFor(instance, name, provider, credential) {
	const { native, config, state } = provider;
	if (native) return native.filterModels?.(native.getModels(), credential);
	if (credential?.type !== "oauth" || !config.oauth?.modifyModels) return undefined;
	const complete = (/** @type {any} */ model) => ({ api: config.api, baseUrl: config.baseUrl, ...model, provider: name });
	const own = definitionsOf(provider)?.filter(isChat).map(complete);
	if (!own) state.builtIn ??= instance.now("models", { provider: name, all: true });
	const models = own ?? structuredClone(state.builtIn);
	return config.oauth.modifyModels(models, credential).filter((/** @type {any} */ model) => (model.provider ?? name) === name);
}

/** Runs a provider's refreshModels once, and applies the credential to the outcome.
 * @param {Instance} instance @param {string} name
 * @param {{ credential: any, allowNetwork: boolean, force?: boolean, signal: AbortSignal }} phase */
async function runPhase(instance, name, phase) {
	const provider = providerNamed(instance, name);
	const { native, config, state } = provider;
	const { credential, signal } = phase;
	const source = native ?? config;
	/** @param {{ persist?: unknown, update?: () => void }} publication */
	async function publish({ persist, update }) {
		if (signal.aborted) return false;
		if (persist !== undefined) await instance.ask("storeModels", { provider: name, entry: persist ?? undefined });
		update?.();
		return true;
	}
	if (source.refreshModels) {
		const stored = await instance.ask("loadModels", { provider: name });
		const listed = await source.refreshModels({ ...phase, stored, publish, baseUrl: source.baseUrl });
		signal.throwIfAborted();
		if (!native && listed) state.listed = [...listed];
	}
	state.offered = modelsFor(instance, name, provider, credential);
}

/** @param {Instance} instance @param {string} name @param {RefreshOptions} options @param {AbortSignal} signal */
async function refreshProvider(instance, name, { allowNetwork = true, force }, signal) {
	const { native, config, state } = providerNamed(instance, name);
	const readStored = async () => fromPith(await instance.ask("storedCredential", { provider: name }, signal));
	const stored = await readStored();
	if (native) state.configured = await isConfigured(native, stored, signal);
	await runPhase(instance, name, { credential: stored, allowNetwork: false, signal });
	if (!allowNetwork || !(native ?? config).refreshModels) return;

	instance.publish(); // pith must know whether the provider has credentials.
	if (!instance.now("provider", { provider: name })?.configured) return;
	const auth = await instance.ask("credentials", { provider: name }, signal); // This renews a token that has expired.
	if (!auth.ok) throw new Error(auth.error);
	const key = auth.keyless ? undefined : auth.apiKey;
	const credential = stored?.type === "oauth" ? await readStored() : { type: "api_key", key, env: state.auth?.env ?? stored?.env };
	await runPhase(instance, name, { credential, allowNetwork: true, force, signal });
}

/** Has providers list their models anew, as modelRegistry.refresh does. One that fails keeps those that it had.
 * @param {Instance} instance @param {RefreshOptions} [options] */
export async function refreshProviders(instance, options = {}) {
	/** @type {Map<string, Error>} */
	const errors = new Map();
	/** @param {string} name */
	async function refresh(name) {
		const { state } = providerNamed(instance, name);
		state.refreshing?.abort();
		state.refreshing = new AbortController();
		const calledOff = AbortSignal.any([state.refreshing.signal, options.signal].filter((signal) => signal !== undefined));
		const signal = AbortSignal.any([calledOff, AbortSignal.timeout(options.allowNetwork === false ? RESTORE_TIME : NETWORK_TIME)]);
		// A provider that ignores the signal is not waited for.
		const ended = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
		try {
			await Promise.race([refreshProvider(instance, name, options, signal), ended]);
		} catch (error) {
			if (!calledOff.aborted) errors.set(name, new Error(describe(error), { cause: error }));
		}
	}
	const dynamic = [...instance.registered.providers.keys()].filter((name) => isDynamic(providerNamed(instance, name)));
	const names = dynamic.filter((name) => options.providers?.includes(name) ?? true);
	await Promise.all(names.map(refresh));
	if (names.length > 0) instance.publish();
	return { aborted: options.signal?.aborted ?? false, errors };
}

/** What pith may call. */
export const methods = {
	/** Returns why each provider that has failed has done so.
	 * @param {Instance} instance @param {RefreshOptions} options @param {import("../wire.js").Call} call */
	async refreshProviders(instance, options, { signal }) {
		const { errors } = await refreshProviders(instance, { ...options, signal });
		return Object.fromEntries([...errors].map(([name, error]) => [name, error.message]));
	},
};
