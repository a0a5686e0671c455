// Sends the calls of pi-ai's `stream` and `complete` through pith when they are for one of pith's models. Pi's own clients cannot
// reach a model that pith runs or routes, and know nothing of its masks, its usage or a local server's chat template.
import { AsyncLocalStorage } from "node:async_hooks";
import { fileURLToPath } from "node:url";
import { REAL } from "../imports.js";
import { Instance } from "../instance.js";
import { requirePi } from "../pi.js";
import { streamModel } from "./stream.js";

/** The keys that pith has given to extensions. A call with any other key is the caller's own affair.
 * @type {Set<string>} */
export const givenKeys = new Set();

/** Holds the provider whose own code is making a request for pith. Its calls of pi-ai must not come back to pith.
 * @type {AsyncLocalStorage<string>} */
export const servedProvider = new AsyncLocalStorage();

/** @param {Instance} instance @param {any} model @param {any} options */
function isForPith(instance, model, options) {
	if (!model?.provider || !model.id || servedProvider.getStore() === model.provider) return false;
	if (options?.fetch || (options?.apiKey && !givenKeys.has(options.apiKey))) return false;
	const [known] = instance.now("models", { provider: model.provider, id: model.id });
	return known !== undefined && known.api === model.api && known.baseUrl === model.baseUrl;
}

/** @param {"stream" | "streamSimple"} name @param {any} model @param {any} context @param {any} [options] */
function send(name, model, context, options) {
	const instance = Instance.latest;
	if (instance && isForPith(instance, model, options)) return streamModel(instance, model, context, options);
	const compat = new URL("compat.js", import.meta.resolve("@earendil-works/pi-ai/models"));
	return requirePi(fileURLToPath(compat) + REAL)[name](model, context, options);
}

/** @typedef {(model: any, context: any, options?: any) => any} Request */

/** @type {Request} */
export const stream = (...args) => send("stream", ...args);
/** @type {Request} */
export const streamSimple = (...args) => send("streamSimple", ...args);
/** @type {Request} */
export const complete = async (...args) => stream(...args).result();
/** @type {Request} */
export const completeSimple = async (...args) => streamSimple(...args).result();
