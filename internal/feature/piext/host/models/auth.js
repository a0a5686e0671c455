// The sign-ins of extensions' providers. pith stores the credentials, and decides when a token is renewed.
import { existsSync } from "node:fs";
import { homedir } from "node:os";

/** @typedef {import("../instance.js").Instance} Instance */
/** @typedef {import("../providers.js").Provider} Provider */
/** @typedef {import("../wire.js").Call} Call */

/** What a native provider may know of this machine. */
const surroundings = {
	env: async (/** @type {string} */ name) => process.env[name] || undefined,
	fileExists: async (/** @type {string} */ path) => existsSync(path.replace(/^~(?=\/|$)/, homedir())),
};

/** @param {Instance} instance @param {string} name @returns {Provider} */
export function providerNamed(instance, name) {
	return /** @type {any} */ (instance.find("providers", name));
}

/** Returns a credential in Pi's form. To pith, a token without a time never expires.
 * @param {any} credential as pith sends it, or nothing */
export function fromPith(credential) {
	if (credential?.type !== "oauth") return credential ?? undefined;
	const { access = "", refresh = "", expires = Number.MAX_SAFE_INTEGER, others } = credential;
	return { ...others, type: "oauth", access, refresh, expires: Number(expires) };
}

/** @param {any} token as an extension returns it */
function tokenForPith(token) {
	if (typeof token?.access !== "string") throw new Error("the extension has returned no access token");
	const { type: _, access, refresh, expires, ...others } = token;
	const time = expires < Number.MAX_SAFE_INTEGER && expires !== null ? Math.max(1, Math.floor(expires)) : undefined;
	return { type: "oauth", access, refresh, expires: time, others };
}

/** Returns a provider's sign-in in the form of a native provider's, or nothing if it has none.
 * @param {Provider} provider @returns {any} */
export function oauthOf({ native, config }) {
	if (native || !config.oauth) return native?.auth.oauth;
	const { oauth } = config;
	return {
		name: oauth.name,
		login: (/** @type {Dialog} */ dialog) => oauth.login(callbacksOf(dialog)),
		refresh: (/** @type {any} */ token, /** @type {AbortSignal} */ signal) => oauth.refreshToken(token, signal),
		toAuth: async (/** @type {any} */ token) => ({ apiKey: await oauth.getApiKey(token) }),
	};
}

/** @param {Dialog} dialog */
function callbacksOf({ notify, prompt, signal }) {
	return {
		signal,
		onAuth: (/** @type {object} */ page) => notify({ ...page, type: "auth_url" }),
		onDeviceCode: (/** @type {object} */ device) => notify({ ...device, type: "device_code" }),
		onProgress: (/** @type {string} */ message) => notify({ type: "progress", message }),
		onPrompt: (/** @type {object} */ question) => prompt({ ...question, type: "text" }),
		onSelect: (/** @type {object} */ question) => prompt({ ...question, type: "select" }),
		onManualCodeInput: () => prompt({ type: "manual_code", message: "Paste the code, or the address that the browser ends on" }),
	};
}

/** Reports whether a native provider can make requests with a credential, which may be missing.
 * @param {any} native @param {any} credential @param {AbortSignal} signal */
export async function isConfigured(native, credential, signal) {
	if (credential?.type === "oauth") return Boolean(native.auth.oauth);
	const { apiKey } = native.auth;
	const input = { ctx: surroundings, credential, signal };
	return Boolean(await (apiKey?.check ? apiKey.check(input) : apiKey?.resolve(input)));
}

/** The function that takes the answer to each open question, by the question's number.
 * @type {Map<number, (answer: string) => void>} */
const questions = new Map();
let lastQuestion = 0;

/** The user's side of one sign-in, as pi-ai's AuthInteraction. Its functions are fields, since flows pass them around. */
class Dialog {
	#update;

	/** @param {Call} call */
	constructor({ signal, update }) {
		this.signal = signal;
		this.#update = update;
	}

	/** @param {any} event */
	notify = (event) => {
		switch (event.type) {
			case "auth_url":
				return this.#update({ type: "visit", address: event.url, text: event.instructions });
			case "device_code":
				return this.#update({ type: "visit", address: event.verificationUri, code: event.userCode });
			case "progress":
				return this.#update({ type: "progress", text: event.message });
			default: {
				const links = (event.links ?? []).map((/** @type {any} */ { label, url }) => (label ? `${label}: ${url}` : url));
				return this.#update({ type: "tell", text: [event.message, ...links].join("\n") });
			}
		}
	};

	/** @param {any} question @returns {Promise<string>} */
	prompt = ({ type, message, placeholder, options, default: preferred, signal }) => {
		const id = ++lastQuestion;
		const { promise, resolve, reject } = Promise.withResolvers();
		const ending = signal ? AbortSignal.any([signal, this.signal]) : this.signal;
		const giveUp = () => {
			if (id === lastQuestion) this.#update({ type: "withdraw" });
			questions.delete(id);
			reject(new Error("Login cancelled"));
		};
		questions.set(id, (answer) => {
			ending.removeEventListener("abort", giveUp);
			resolve(answer);
		});
		const prompt = { message, placeholder, options, default: preferred, secret: type === "secret" };
		this.#update({ type: "ask", id, prompt, optional: type === "manual_code" });
		if (ending.aborted) giveUp();
		ending.addEventListener("abort", giveUp);
		promise.catch(() => {}); // A flow that the browser has answered no longer waits for its question.
		return promise;
	};
}

/** What pith may call. */
export const methods = {
	/** @param {Instance} instance @param {{ provider: string, type: string }} params @param {Call} call */
	async login(instance, { provider: name, type }, call) {
		const provider = providerNamed(instance, name);
		const dialog = new Dialog(call);
		try {
			if (type === "api_key") return await provider.native.auth.apiKey.login(dialog);
			return tokenForPith(await oauthOf(provider).login(dialog, { agentName: "pith" }));
		} finally {
			if (!call.signal.aborted) questions.clear();
		}
	},

	/** @param {Instance} _ @param {{ id: number, answer: string }} params */
	loginAnswer(_, { id, answer }) {
		questions.get(id)?.(answer);
		questions.delete(id);
	},

	/** @param {Instance} instance @param {{ provider: string, credential: any }} params @param {Call} call */
	async renewToken(instance, { provider, credential }, { signal }) {
		return tokenForPith(await oauthOf(providerNamed(instance, provider)).refresh(fromPith(credential), signal));
	},

	/** Returns the key and the headers for a request, or nothing if the provider lacks credentials.
	 * @param {Instance} instance @param {{ provider: string, credential: any }} params @param {Call} call */
	async authorize(instance, { provider: name, credential: given }, { signal }) {
		const provider = providerNamed(instance, name);
		const credential = fromPith(given);
		if (credential?.type === "oauth") {
			provider.state.auth = { auth: await oauthOf(provider).toAuth(credential) };
		} else {
			provider.state.auth = await provider.native.auth.apiKey.resolve({ ctx: surroundings, credential, signal });
		}
		return provider.state.auth?.auth;
	},
};
