// Calls an extension's factory. Pi passes it one argument, and pith has a second: the session's sandbox, folder and instructions.
import { mentions } from "./sources.js";

/** Captures the name of a function's second parameter, which is "" for a pattern. It matches a rest parameter too. */
const SECOND_PARAMETER = /^[^(=]*\(\s*(?:\.\.\.|(?:\{[^}]*\}|[^,)]+)\s*,\s*(?=[^\s)])(\w*)\s*(=?))/;
const MEMBER_OF_SESSION = /\b(?:sandboxSession|sessionWorkDir)\b|\binstructions\s*(?:\?\.)?\(\)/;

/** Extensions that are written for Pi use a second parameter for what their tests replace, and count on its being undefined.
 * So only a factory that shows a use for the session gets it.
 * @param {Function} factory @param {string} path */
function wantsSession(factory, path) {
	const parameter = SECOND_PARAMETER.exec(String(factory));
	if (!parameter && factory.length < 2) return false;
	const isCalledSession = parameter?.[1] === "session" && parameter[2] === "";
	return isCalledSession || mentions(path, MEMBER_OF_SESSION);
}

/** @param {any} module what the extension's file exports @param {string} path @param {object} api @param {object} session */
export function runFactory(module, path, api, session) {
	const factory = module.default?.default ?? module.default;
	if (typeof factory !== "function") throw new Error("its default export must be a function");
	return wantsSession(factory, path) ? factory(api, session) : factory(api);
}
