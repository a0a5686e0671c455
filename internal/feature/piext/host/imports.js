// Makes Node import what Pi's loader does: TypeScript, paths without an extension, and Pi's own packages.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { overrides } from "./overrides.js";
import { AGENT } from "./pi.js";
import { toJavaScript } from "./types.js";

const PROVIDED = /^(?:typebox|@earendil-works\/pi-(?:coding-agent|agent-core|ai|tui))(?=\/|$)/;
const TYPESCRIPT = /\.[cm]?ts$/;

/** Imports an extension. With another generation, its own files are read again.
 * @param {string} path @param {number} generation @returns {Promise<any>} */
export function importExtension(path, generation) {
	return import(`${pathToFileURL(path)}?pith=${generation}`);
}

/** @param {URL} url */
function findFile(url) {
	const path = fileURLToPath(url);
	const endings = ["", ".ts", ".js", ".mts", ".mjs", ".json", "/index.ts", "/index.js"];
	const candidates = [...endings.map((ending) => path + ending), path.replace(/\.([cm]?)js$/, ".$1ts")];
	const found = candidates.find((candidate) => existsSync(candidate) && statSync(candidate).isFile());
	return found ? pathToFileURL(found).href : url.href;
}

/** @param {string} source @param {string} cache */
function compile(source, cache) {
	const stored = join(cache, createHash("sha256").update(import.meta.url + source).digest("hex"));
	if (existsSync(stored)) return readFileSync(stored, "utf8");
	const code = toJavaScript(source);
	mkdirSync(cache, { recursive: true });
	writeFileSync(`${stored}.${process.pid}`, code);
	renameSync(`${stored}.${process.pid}`, stored);
	return code;
}

/** @param {string} code @param {string} name */
function declares(code, name) {
	const plainly = `\\b(?:const|let|var|function|import|as)\\s+${name}\\b`;
	const inList = `\\b(?:const|let|var|import)\\s*(?:[\\w$]+\\s*,\\s*)?\\{[^{}]*(?<![\\w$])${name}\\s*[,}]`;
	return new RegExp(`${plainly}|${inList}|,\\s*${name}\\s*=(?![=>])`).test(code);
}

/** Gives a module the names of CommonJS, on its first line so that the others keep their numbers.
 * @param {string} code */
function withCommonNames(code) {
	const values = { __dirname: "import.meta.dirname", __filename: "import.meta.filename", require: 'process.getBuiltinModule("module").createRequire(import.meta.filename)' };
	const lacks = (/** @type {string} */ name) => code.includes(name) && !declares(code, name);
	return Object.entries(values).filter(([name]) => lacks(name)).map(([name, value]) => `const ${name} = ${value};`).join("") + code.replace(/^#!.*/, "");
}

/** @param {string} cache @param {string[]} runtimes folders that may have Pi's packages
 * @param {(name: string) => string} install returns one more of those */
export function hookImports(cache, runtimes, install) {
	/** @param {string} specifier @param {any} context @param {Function} next */
	function provided(specifier, context, next) {
		// Inside Pi, pi-ai has a few more exports.
		const inAgent = { "@earendil-works/pi-ai": "core/extensions/pi-ai-extension-view.js" }[specifier.replace(/\/compat$/, "")];
		/** @param {string} parentURL */
		const from = (parentURL) => {
			const attempt = (/** @type {string} */ name) => {
				try {
					return next(name, { ...context, parentURL, conditions: ["node", "import"] });
				} catch {
					return undefined;
				}
			};
			const agent = inAgent && attempt(AGENT);
			const url = agent && new URL(inAgent, agent.url);
			return url && existsSync(url) ? { url: url.href, shortCircuit: true } : attempt(specifier);
		};
		const within = (/** @type {string} */ folder) => from(pathToFileURL(join(folder, "index.js")).href);
		const found = from(context.parentURL) ?? runtimes.map(within).find(Boolean) ?? within(install(specifier.startsWith("typebox") ? "typebox" : AGENT));
		return found ?? next(specifier, context);
	}

	module.registerHooks({
		resolve(specifier, context, next) {
			const parent = context.parentURL ?? "";
			const name = specifier.replace(/^@mariozechner\/(?=pi-)/, "@earendil-works/").replace(/^@sinclair\/(?=typebox(?:\/compile|\/value)?$)/, "");
			if (PROVIDED.test(name) && (parent.includes("?pith=") || !/\/node_modules\/(?:@earendil-works|typebox)\//.test(parent) && name === specifier)) {
				const found = provided(name, context, next);
				const isHost = parent.startsWith(new URL(".", import.meta.url).href);
				return name === AGENT && !isHost ? { url: `pith:${found.url}`, shortCircuit: true } : found;
			}
			if (!/^(?:\.|\/|file:)/.test(specifier) || !context.conditions.includes("import") || !parent.includes("?pith=") && !TYPESCRIPT.test(parent.split("?")[0])) {
				return next(specifier, context);
			}
			const url = new URL(specifier, parent);
			const query = [/^\?pith=\d+/.exec(new URL(parent).search)?.[0], url.search].filter(Boolean).map((part) => part?.slice(1)).join("&");
			url.search = "";
			return next(findFile(url) + (query && `?${query}`), context);
		},
		load(url, context, next) {
			if (url.startsWith("pith:")) {
				const own = Object.entries(overrides).map(([name, file]) => `export { ${name} } from "${new URL(file, import.meta.url)}";`);
				return { format: "module", source: `export * from "${url.slice(5)}";${own.join("")}`, shortCircuit: true };
			}
			const path = url.startsWith("file:") ? fileURLToPath(url) : "";
			const own = url.includes("?pith=");
			if (!TYPESCRIPT.test(path) && !(own && /\.(?:m?js|json)$/.test(path) && !context.importAttributes?.type)) return next(url, context);
			const text = readFileSync(path, "utf8").replace(/^\uFEFF/, "");
			const code = path.endsWith(".json") ? `export default ${text}` : TYPESCRIPT.test(path) ? compile(text, cache) : text;
			if (!/^\s*(?:import|export)\b|[;}]export\b/m.test(code) && /\bexports\b/.test(code)) return { format: "commonjs", source: code, shortCircuit: true };
			return { format: "module", source: withCommonNames(code), shortCircuit: true };
		},
	});
}
