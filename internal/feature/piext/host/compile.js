// Turns an extension's own files into modules that Node can run, whatever dialect Pi's loader lets them be in.
import { readFileSync } from "node:fs";
import { compileFunction } from "node:vm";
import { noteSource } from "./skills.js";
import { toJavaScript } from "./types.js";

export const TYPESCRIPT = /\.[cm]?ts$/;

/** The names of CommonJS, which Pi gives to modules too. */
const COMMON_NAMES = {
	__dirname: "import.meta.dirname",
	__filename: "import.meta.filename",
	require: 'process.getBuiltinModule("module").createRequire(import.meta.filename)',
};

/** @param {string} code @param {string} name */
function declares(code, name) {
	const plainly = `\\b(?:const|let|var|function|import|as)\\s+${name}\\b`;
	const inList = `\\b(?:const|let|var|import)\\s*(?:[\\w$]+\\s*,\\s*)?\\{[^{}]*(?<![\\w$])${name}\\s*[,}]`;
	return new RegExp(`${plainly}|${inList}|,\\s*${name}\\s*=(?![=>])`).test(code);
}

/** Reports whether code is CommonJS. A line of a string or a dynamic import may look like a statement of a module, so V8 decides those.
 * @param {string} code */
function isCommonJS(code) {
	if (!/\bexports\b/.test(code)) return false;
	if (!/^\s*(?:import|export)\b|[;}]export\b/m.test(code)) return true;
	try {
		compileFunction(code);
		return true;
	} catch {
		return false;
	}
}

/** Returns a module for a JSON file. As in Pi, each member of an object can be imported by its name.
 * @param {string} path @param {string} text */
function jsonModule(path, text) {
	let value;
	try {
		value = JSON.parse(text);
	} catch (error) {
		throw new Error(`${path} is not JSON: ${/** @type {Error} */ (error).message}`);
	}
	const lines = [`const value = JSON.parse(${JSON.stringify(text)});`, "export default value;"];
	const names = Object.keys(value ?? {}).filter((name) => /^[A-Za-z_$][\w$]*$/.test(name) && name !== "default");
	for (const name of names) lines.push(`const $${name} = value.${name}; export { $${name} as ${name} };`);
	return lines.join("\n");
}

/** Returns how to run some JavaScript: its format, and the statements that must come before it.
 * @param {string} code */
function inspect(code) {
	if (isCommonJS(code)) return { format: "commonjs", prelude: "" };
	let prelude = "";
	for (const [name, value] of Object.entries(COMMON_NAMES)) {
		if (code.includes(name) && !declares(code, name)) prelude += `const ${name} = ${value};`;
	}
	return { format: "module", prelude };
}

/** @param {string} path @param {import("./cache.js").Cache} cache @returns {{ format: string, source: string }} */
export function compile(path, cache) {
	const text = readFileSync(path, "utf8").replace(/^\uFEFF/, "");
	if (path.endsWith(".json")) return { format: "module", source: jsonModule(path, text) };
	noteSource(text);
	const code = TYPESCRIPT.test(path) ? cache.get(`types ${text}`, () => toJavaScript(text)) : text;
	const { format, prelude } = JSON.parse(cache.get(`format ${code}`, () => JSON.stringify(inspect(code))));
	// The prelude shares the first line, so that the others keep their numbers.
	return { format, source: prelude ? prelude + code.replace(/^#!.*/, "") : code };
}
