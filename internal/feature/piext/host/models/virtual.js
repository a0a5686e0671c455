// Virtual models, whose route function picks a physical model for each request.
import { createContext } from "../context.js";

/** @typedef {import("../instance.js").Instance} Instance */

const API = "pi-virtual";
const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** @param {Instance} instance @param {string} provider @param {string} id */
function physicalModel(instance, provider, id) {
	const [model] = instance.now("models", { provider, id, all: true });
	return model?.api === API ? undefined : model;
}

/** @param {Instance} instance @param {string} path @param {any} definition */
export function registerVirtual(instance, path, definition) {
	const { provider, id } = definition ?? {};
	if (!provider?.trim?.() || !id?.trim?.() || typeof definition.route !== "function") {
		throw new Error("a virtual model needs a provider, an id and a route function");
	}
	const name = `${provider}/${id}`;
	if (instance.now("isPhysical", { provider, id })) throw new Error(`the virtual model ${name} has the name of a physical one`);
	instance.register("virtualModels", name, path, { definition });
}

/** Returns the virtual models as the catalogue lists them.
 * @param {Instance} instance */
export function describeVirtual(instance) {
	return [...instance.registered.virtualModels.values()].map(({ definition }) => {
		const { provider, id, name = id, thinkingLevels = ["off"], input = ["text", "image"] } = definition;
		return {
			...{ provider, id, name, input },
			reasoning: thinkingLevels.some((/** @type {string} */ level) => level !== "off"),
			thinkingLevelMap: Object.fromEntries(LEVELS.map((level) => [level, thinkingLevels.includes(level) ? level : null])),
			contextWindow: Math.floor(definition.contextWindow ?? 0),
			maxTokens: Math.floor(definition.maxTokens ?? 0),
		};
	});
}

/** Returns where a reply came from, or nothing if that is no physical model of the catalogue.
 * @param {Instance} instance @param {any} reply */
function originOf(instance, reply) {
	const model = reply && physicalModel(instance, reply.provider, reply.model);
	return model ? { model, thinkingLevel: reply.thinkingLevel || undefined } : undefined;
}

/** What pith may call. */
export const methods = {
	/** @param {Instance} instance @param {any} params @param {import("../wire.js").Call} call */
	async route(instance, { previous, failed, ...given }, { signal }) {
		const registered = instance.registered.virtualModels.get(`${given.model.provider}/${given.model.id}`);
		if (!registered) throw new Error("its extension has removed it; choose another model with /model");
		const { definition, path } = registered;
		const failure = originOf(instance, failed);
		const request = { ...given, signal, previous: originOf(instance, previous), failed: failure && { ...failure, message: failed } };
		const { model, thinkingLevel, state } = (await definition.route(request, createContext(instance, path, signal))) ?? {};
		if (!model?.provider || !model.id) throw new Error("its route function has returned no model");
		return { provider: model.provider, id: model.id, thinkingLevel, state: state === given.state ? undefined : state };
	},
};
