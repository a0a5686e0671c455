// Calls an extension's factory. Pi passes it one argument, and pith has a second: the session's sandbox, folder and instructions.
import { readFileSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";

/** Captures the name of a function's second parameter, which is "" for a pattern. It matches a rest parameter too. */
const SECOND_PARAMETER = /^[^(=]*\(\s*(?:\.\.\.|(?:\{[^}]*\}|[^,)]+)\s*,\s*(?=[^\s)])(\w*)\s*(=?))/;
const MEMBER_OF_SESSION = /\b(?:sandboxSession|sessionWorkDir)\b|\binstructions\s*(?:\?\.)?\(\)/;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}\/[^"']*)["']/g;

/** @param {string} importer @param {string} specifier */
function importedFile(importer, specifier) {
	const path = resolve(dirname(importer), specifier);
	const asTypeScript = path.replace(/\.([cm]?)js$/, ".$1ts");
	const candidates = [path, asTypeScript, `${path}.ts`, `${path}.js`, `${path}/index.ts`, `${path}/index.js`];
	return candidates.find((candidate) => statSync(candidate, { throwIfNoEntry: false })?.isFile());
}

/** Reports whether a file, or one that it imports by a relative path, names a member of the second argument.
 * @param {string} entry */
function namesSession(entry) {
	const files = new Set([entry]);
	for (const file of files) {
		const source = readFileSync(file, "utf8");
		if (MEMBER_OF_SESSION.test(source)) return true;
		for (const [, specifier] of source.matchAll(RELATIVE_IMPORT)) {
			const imported = importedFile(file, specifier);
			if (imported) files.add(imported);
		}
	}
	return false;
}

/** Extensions that are written for Pi use a second parameter for what their tests replace, and count on its being undefined.
 * So only a factory that shows a use for the session gets it.
 * @param {Function} factory @param {string} path */
function wantsSession(factory, path) {
	const parameter = SECOND_PARAMETER.exec(String(factory));
	if (!parameter && factory.length < 2) return false;
	const isCalledSession = parameter?.[1] === "session" && parameter[2] === "";
	return isCalledSession || namesSession(path);
}

/** @param {any} module what the extension's file exports @param {string} path @param {object} api @param {object} session */
export function runFactory(module, path, api, session) {
	const factory = module.default?.default ?? module.default;
	if (typeof factory !== "function") throw new Error("its default export must be a function");
	return wantsSession(factory, path) ? factory(api, session) : factory(api);
}
