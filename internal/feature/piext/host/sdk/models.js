// Gives Pi's ModelRuntime the models of pith. pith makes their requests, so no credentials are stored anywhere for the SDK.
import { dirname, join } from "node:path";
import { methods as replyMethods, streamModel } from "../models/stream.js";
import { isAgentDir, readMerged } from "./agent-dir.js";
import { callParent, readCard } from "./parent.js";

/** The session's model when each runtime was last refreshed.
 * @type {WeakMap<object, { provider: string, id: string } | undefined>} */
const sessionModels = new WeakMap();

/** Stands for the instance through which the host's own requests go.
 * @type {any} */
const requester = {
	/** @param {string} method @param {object} params @param {AbortSignal} [signal] */
	ask(method, params, signal) {
		const serving = Object.entries(replyMethods).map(([name, serve]) => [name, (/** @type {any} */ given) => serve(requester, given)]);
		return callParent(method, params, { signal, callbacks: Object.fromEntries(serving) });
	},
};

/** Returns one of pith's providers in the form of pi-ai.
 * @param {string} id @param {any[]} models */
function providerOf(id, models) {
	/** @param {any} model @param {any} context @param {any} [options] */
	const stream = (model, context, options) => streamModel(requester, model, context, options);
	const apiKey = {
		name: `${id} in pith`,
		check: async () => ({ type: "api_key", source: "pith" }),
		/** Only an extension that makes its own request has a use for the key. pith's providers add the headers themselves. */
		async resolve() {
			const { apiKey, env, error } = await callParent("credentials", { provider: id });
			if (error) throw new Error(error);
			return { auth: { apiKey }, env, source: "pith" };
		},
	};
	return { id, name: id, auth: { apiKey }, getModels: () => models, stream, streamSimple: stream };
}

/** Puts pith's providers in the place of Pi's of the same names.
 * @param {any} runtime */
async function takeModels(runtime) {
	const { models, current } = await callParent("models", {});
	for (const model of models) {
		// pith routes a virtual model's requests. Pi would look for the router among its own.
		if (model.api === "pi-virtual") model.api = "pith-virtual";
	}
	for (const [id, own] of Map.groupBy(models, (/** @type {any} */ model) => model.provider)) {
		runtime.defaultBuiltins.set(id, providerOf(id, own));
	}
	sessionModels.set(runtime, current);
}

/** Reports whether pith has a provider with all of these models. The extension that registers it has then done so in the session too.
 * @param {any} runtime @param {string} id @param {{ id: string }[]} [models] */
function isLent(runtime, id, models) {
	const provider = sessionModels.has(runtime) ? runtime.defaultBuiltins.get(id) : undefined;
	if (provider?.auth.apiKey?.name !== `${id} in pith`) return false;
	const lent = new Set(provider.getModels().map((/** @type {any} */ model) => model.id));
	return (models ?? []).every((model) => lent.has(model.id));
}

/** Has each runtime that is made for the user's agent directory use pith's models. One with files of its own keeps those.
 * @param {any} ModelRuntime @param {() => any} getAuthStorage */
export function lendModels(ModelRuntime, getAuthStorage) {
	const { create, prototype } = ModelRuntime;
	const { refresh, registerProvider, registerNativeProvider } = prototype;
	ModelRuntime.create = async function (/** @type {any} */ options = {}) {
		const isUsers = (/** @type {string | undefined} */ path) => !path || isAgentDir(dirname(path));
		// Pi's client would refresh the tokens in the user's auth.json, behind the back of the program that has stored them.
		const credentials = options.credentials ?? (isUsers(options.authPath) ? getAuthStorage().inMemory() : undefined);
		if (!isUsers(options.modelsPath)) return create.call(this, { ...options, credentials });
		const runtime = await create.call(this, { ...options, credentials, modelsPath: null, refreshOnCreate: false });
		sessionModels.set(runtime, undefined);
		await runtime.refresh({ allowNetwork: false, signal: options.signal });
		return runtime;
	};
	prototype.refresh = async function (/** @type {unknown} */ options) {
		// Pi does not wait for most refreshes, so only the first may fail. Later ones keep the models that there are.
		if (sessionModels.get(this)) await takeModels(this).catch(() => {});
		else if (sessionModels.has(this)) await takeModels(this);
		return refresh.call(this, options);
	};
	prototype.registerProvider = function (/** @type {string} */ id, /** @type {any} */ config) {
		if (!isLent(this, id, config.models)) registerProvider.call(this, id, config);
	};
	prototype.registerNativeProvider = function (/** @type {any} */ provider) {
		if (!isLent(this, provider.id, provider.getModels())) registerNativeProvider.call(this, provider);
	};
	return ModelRuntime;
}

/** Wraps findInitialModel, so that a child starts with the session's model unless its maker has chosen another.
 * @param {Function} find */
export function preferSessionModel(find) {
	return (/** @type {any} */ options) => {
		const model = sessionModels.get(options.modelRuntime);
		const isChosen = options.defaultModelId && options.defaultModelId !== readMerged("settings.json").defaultModel;
		if (!model?.id || isChosen) return find(options);
		return find({ ...options, defaultProvider: model.provider, defaultModelId: model.id });
	};
}

/** Wraps readStoredCredential, so that it finds Pi's API keys as pith does. It never finds Pi's tokens.
 * @param {Function} read */
export function addPisKeys(read) {
	/** @param {string} provider @param {string} [path] */
	return (provider, path) => {
		const own = read(provider, path);
		const { piDir } = readCard();
		if (own || path || !piDir) return own;
		const pis = read(provider, join(piDir, "auth.json"));
		return pis?.type === "api_key" ? pis : undefined;
	};
}
