// The requests that a provider's own code makes for pith.
import { compose } from "../events.js";
import { NO_ADDRESS } from "../providers.js";
import { providerNamed } from "./auth.js";
import { servedProvider } from "./direct.js";
import { chatModels } from "./refresh.js";

/** @typedef {import("../instance.js").Instance} Instance */
/** @typedef {import("../providers.js").Provider} Provider */
/** @typedef {import("../wire.js").Call} Call */

/** Returns a model with the user's overrides, and with the fields of its definition that pith has no use for.
 * @param {Provider} provider @param {any} model as pith has it */
function modelFor(provider, model) {
	const { native, config, state } = provider;
	const definition = chatModels(provider)?.find(({ id }) => id === model.id);
	const address = model.baseUrl === NO_ADDRESS ? (definition?.baseUrl ?? (native ?? config).baseUrl) : model.baseUrl;
	// The headers of a config may name variables. pith has resolved them, and sends them with the options.
	const headers = native ? definition?.headers : undefined;
	return { ...definition, ...model, headers, baseUrl: state.auth?.auth.baseUrl ?? address };
}

/** Returns the options through which the extensions see a request, and may change it.
 * @param {Instance} instance @param {any} model @param {object} headers @param {Call} call */
async function eventOptions(instance, model, headers, call) {
	const fire = (/** @type {object} */ event) => compose(instance, event, call);
	const changed = await fire({ type: "before_provider_headers", headers });
	return {
		headers: changed.headers ?? headers,
		onPayload: (/** @type {unknown} */ payload) => fire({ type: "before_provider_request", payload }),
		onResponse: (/** @type {object} */ response) => fire({ ...response, type: "after_provider_response" }),
		/** @param {unknown} data */
		onProviderStreamEvent(data) {
			return fire({ type: "provider_stream_event", provider: model.provider, api: model.api, model: model.id, data });
		},
	};
}

/** @param {Instance} instance @param {{ model: any, messages: unknown[], options: any, firesEvents: boolean }} params @param {Call} call */
async function serve(instance, { model, messages, options: given, firesEvents }, call) {
	const provider = providerNamed(instance, model.provider);
	const events = firesEvents ? await eventOptions(instance, model, given.headers, call) : {};
	const options = { ...given, ...events, env: provider.state.auth?.env, signal: call.signal };
	const source = provider.native ?? provider.config;
	for await (const event of await source.streamSimple(modelFor(provider, model), { messages }, options)) {
		if (event.type === "done" || event.type === "error") return event.message ?? event.error;
		if (event.type === "start") continue;
		const block = event.type.endsWith("_delta") ? undefined : event.partial?.content[event.contentIndex];
		call.update({ type: event.type, index: event.contentIndex, text: event.delta, block });
	}
	throw new Error("the provider's stream ended without a result");
}

/** What pith may call. */
export const methods = {
	/** @type {typeof serve} */
	stream: (instance, params, call) => servedProvider.run(params.model.provider, serve, instance, params, call),
};
