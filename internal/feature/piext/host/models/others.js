// Image and classifier models. pith has no use for them, so Pi's own clients serve them, with the keys that pith has.
import { requirePi } from "../pi.js";
import { describe } from "../wire.js";
import { definitionsOf } from "./refresh.js";

/** @typedef {import("../instance.js").Instance} Instance */

/** @type {any} */
let builtIn;

/** Returns Pi's built-in providers. */
function piModels() {
	builtIn ??= requirePi("@earendil-works/pi-ai/providers/all").builtinModels();
	return builtIn;
}

/** Returns the models that an extension's provider has of a type, or nothing if it leaves the built-in ones in place.
 * @param {string} provider @param {any} entry @param {string} type @returns {any[] | undefined} */
function registeredModels(provider, entry, type) {
	const complete = (/** @type {any} */ model) => ({ ...model, provider, baseUrl: model.baseUrl ?? entry.config?.baseUrl });
	return definitionsOf(entry)?.filter((/** @type {any} */ model) => model.type === type).map(complete);
}

/** @param {Instance} instance @param {string} type @param {string} [provider] @returns {any[]} */
export function otherModels(instance, type, provider) {
	const models = [];
	const replaced = new Set();
	for (const [id, entry] of instance.registered.providers) {
		const own = registeredModels(id, /** @type {any} */ (entry), type);
		if (own) replaced.add(id);
		if (own && (provider ?? id) === id) models.push(...own);
	}
	if (replaced.has(provider)) return models;
	return [...models, ...builtInModels(type, provider).filter((model) => !replaced.has(model.provider))];
}

/** Without Pi's packages there are none, which callers expect of an optional model.
 * @param {string} type @param {string} [provider] @returns {any[]} */
function builtInModels(type, provider) {
	try {
		return piModels().getModelsOfType(type, provider);
	} catch {
		return [];
	}
}

/** Returns the options that authorize a request, from pith or else from the variables that Pi reads. It is undefined if there are none.
 * @param {Instance} instance @param {string} provider */
export async function otherAuth(instance, provider) {
	const { ok, apiKey, headers, env } = await instance.ask("credentials", { provider });
	if (ok) return { apiKey, headers, env };
	const found = await piModels().getAuth(provider);
	return found && { ...found.auth, env: found.env };
}

/** @param {Instance} instance @param {any} model @param {"classify" | "generateImages"} operation */
function implementationOf(instance, model, operation) {
	const entry = instance.registered.providers.get(model.provider);
	if (entry?.native) return entry.native;
	if (!entry || !definitionsOf(/** @type {any} */ (entry))) return piModels();
	const compat = () => requirePi("@earendil-works/pi-ai/compat");
	if (operation === "classify") return entry.config.classifiers?.[model.api] ?? compat().getClassifierApiProvider(model.api);
	return entry.config.images?.[model.api] ?? compat().getImagesApiProvider(model.api);
}

/** Classifies, or generates images. As in Pi, a failure is told in the result.
 * @param {Instance} instance @param {"classify" | "generateImages"} operation
 * @param {any} model @param {any} context @param {any} options */
export async function askOther(instance, operation, model, context, options) {
	try {
		const implementation = implementationOf(instance, model, operation);
		if (!implementation?.[operation]) throw new Error(`nothing implements the API ${model.api}`);
		const auth = options?.apiKey ? {} : await otherAuth(instance, model.provider);
		return await implementation[operation](model, context, { ...auth, ...options });
	} catch (error) {
		return {
			api: model?.api,
			provider: model?.provider,
			model: model?.id,
			...(operation === "classify" ? { answers: {} } : { output: [] }),
			stopReason: options?.signal?.aborted ? "aborted" : "error",
			errorMessage: describe(error),
			timestamp: Date.now(),
		};
	}
}
