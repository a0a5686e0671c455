// Makes Node import what Pi's loader does: TypeScript, paths without an extension, and Pi's own packages.
import { execFileSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import module from "node:module";
import { basename, dirname, join, resolve as resolvePath } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Cache } from "./cache.js";
import { compile, TYPESCRIPT } from "./compile.js";
import { overrides } from "./overrides.js";
import { AGENT } from "./pi.js";
import { Runtime, versionOf } from "./runtime.js";

const HOST = new URL(".", import.meta.url).href;

/** The specifiers that Pi serves itself, and the files of those packages. */
const PROVIDED = /^(?:typebox|@earendil-works\/pi-(?:coding-agent|agent-core|ai|tui))(?=\/|$)/;
const PROVIDED_FILE = /^(.*\/node_modules\/(?:@earendil-works\/pi-[a-z-]+|typebox))\/(?:dist|build)\//;

/** Inside Pi, pi-ai has a few more exports, which this file of the agent adds. */
const AI_VIEW = "dist/core/extensions/pi-ai-extension-view.js";

/** These functions of pi-ai send a request for one of pith's models through pith. */
const DIRECT = "./models/direct.js";
const STREAMS = { stream: DIRECT, streamSimple: DIRECT, complete: DIRECT, completeSimple: DIRECT };

/** The indexes that are loaded as facades, with the exports of each that the host replaces.
 * @type {Record<string, Record<string, string>>} */
const FACADES = {
	[`${AGENT}/dist/index.js`]: overrides,
	[`${AGENT}/${AI_VIEW}`]: { ...STREAMS, StringEnum: "./schema.js" },
	"@earendil-works/pi-ai/dist/index.js": {},
	"@earendil-works/pi-ai/dist/compat.js": STREAMS,
	"@earendil-works/pi-agent-core/dist/index.js": {},
	"@earendil-works/pi-tui/dist/index.js": {},
	"typebox/build/index.mjs": {},
	"typebox/build/compile/index.mjs": {},
	"typebox/build/value/index.mjs": {},
};

/** An index's own path leads to its facade, since packages also import it by that path. With this ending, it leads to the real one. */
export const REAL = ".real.mjs";

/** The query that marks an extension's own files, and names their generation. */
const OWN = "?pith=";

/** Node requires a module by its path alone. So TypeScript is required through such a path, which names a file and its generation. */
const REQUIRED = /^(.*)\.pith(\d+)\.mjs$/;

/** The paths of the extensions' own files. Node keeps those that are CommonJS or required JSON by the path alone, without a generation.
 * @type {Set<string>} */
const ownFiles = new Set();
let latestGeneration = 0;

let loadedHints = false;

/** Reports whether Pi's module for hints about keys is loaded, as it is with Pi's own renderers of tools. */
export function hasLoadedHints() {
	return loadedHints;
}

/** Imports an extension. With another generation, its own files are read again.
 * @param {string} path @param {number} generation @returns {Promise<any>} */
export function importExtension(path, generation) {
	if (generation !== latestGeneration) forgetRequired();
	latestGeneration = generation;
	return import(pathToFileURL(path) + OWN + generation);
}

function forgetRequired() {
	const { cache } = module.createRequire(import.meta.url);
	for (const path of ownFiles) {
		if (!path.endsWith(".node")) delete cache[path]; // Many native modules can be loaded only once.
	}
	ownFiles.clear();
}

/** Resolves a path that an extension's file requires.
 * @param {string} specifier @param {string} parent @param {(specifier: string) => import("node:module").ResolveFnOutput} resolve */
function resolveRequired(specifier, parent, resolve) {
	const asPiDoes = () => resolve(findFile(resolvePath(dirname(fileURLToPath(parent)), specifier)));
	const found = either(() => resolve(specifier), asPiDoes);
	if (PROVIDED_FILE.test(found.url)) return found;
	const detour = { url: `${found.url}.pith${latestGeneration}.mjs`, format: "module", shortCircuit: true };
	const result = TYPESCRIPT.test(found.url) ? detour : found;
	ownFiles.add(fileURLToPath(result.url));
	return result;
}

/** Returns the exports that the host replaces in an index, or nothing if the file has no facade.
 * @param {string} file a path or a URL */
function replacedIn(file) {
	const index = file.split("/node_modules/").at(-1) ?? "";
	return Object.hasOwn(FACADES, index) ? FACADES[index] : undefined;
}

/** Returns the file that Pi's loader takes for a path which may lack its ending, or have that of the compiled file.
 * @param {string} path */
function findFile(path) {
	const endings = ["", ".ts", ".js", ".mts", ".mjs", ".json", "/index.ts", "/index.js"];
	const candidates = [...endings.map((ending) => path + ending), path.replace(/\.([cm]?)js$/, ".$1ts")];
	return candidates.find(isFile) ?? path;
}

/** @param {string} path */
export function isFile(path) {
	try {
		return statSync(path).isFile();
	} catch {
		return false;
	}
}

/** Returns the name of today for a package that has been renamed.
 * @param {string} specifier */
function currentName(specifier) {
	return specifier.replace(/^@mariozechner\/(?=pi-)/, "@earendil-works/").replace(/^@sinclair\/(?=typebox(?:\/compile|\/value)?$)/, "");
}

/** Resolves a path that an extension's file imports. The file that it finds is of the same generation.
 * @param {string} specifier @param {string} parent */
function resolveOwn(specifier, parent) {
	const url = new URL(specifier, parent);
	const found = pathToFileURL(findFile(fileURLToPath(url)));
	if (PROVIDED_FILE.test(found.href)) return found.href;
	const generation = /^\?pith=\d+/.exec(new URL(parent).search)?.[0] ?? "";
	found.search = [generation.slice(1), url.search.slice(1)].filter(Boolean).join("&");
	return found.href;
}

/** Resolves a name that an extension's file imports: a package, a file in one, or an entry of `imports` in its own package.json.
 * Such a name may lead to a path without an ending too.
 * @param {string} name @param {string} parent @param {(specifier: string) => import("node:module").ResolveFnOutput} resolve */
function resolveName(name, parent, resolve) {
	/** A file of the extension's own package must be the module that a relative path to it gives.
	 * @param {string} url */
	function isOwnFile(url) {
		const owner = packageOf(parent);
		return url.startsWith("file:") && packageOf(url) === owner && (name.startsWith("#") || owner !== "");
	}
	let found;
	try {
		found = resolve(name);
	} catch (error) {
		// Node gives the URL if it knows where the name leads, and finds no file there.
		const { url } = /** @type {{url?: string}} */ (error);
		if (!url?.startsWith("file:")) throw error;
		found = resolve(pathToFileURL(findFile(fileURLToPath(url))).href);
	}
	return isOwnFile(found.url) ? resolve(resolveOwn(found.url, parent)) : found;
}

/** Returns the folder of the installed package that a file is in, or "" if it is in none.
 * @param {string} url */
function packageOf(url) {
	return /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+\//.exec(url)?.[0] ?? "";
}

/** Returns the source of a facade. That takes the whole package, which another process loads so that this one stays small.
 * @param {string} index @param {Record<string, string>} replaced */
function makeFacade(index, replaced) {
	const program = fileURLToPath(`${HOST}facade.js`);
	const request = JSON.stringify({ index, realIndex: index + REAL, replaced });
	return execFileSync(process.execPath, [program, request], { env: {}, encoding: "utf8", stdio: "pipe", maxBuffer: Infinity });
}

class Hooks {
	#cache;
	#runtime;

	/** @param {Cache} cache @param {Runtime} runtime */
	constructor(cache, runtime) {
		this.#cache = cache;
		this.#runtime = runtime;
	}

	/** @type {import("node:module").ResolveHookSync} */
	resolve = (specifier, context, next) => {
		const parent = context.parentURL ?? "";
		if (specifier === "#pith-lazy") return { url: `${HOST}lazy.js`, shortCircuit: true };
		if (specifier.startsWith("pith:from:")) {
			const { name, root } = JSON.parse(specifier.slice("pith:from:".length));
			return next(name, { ...context, parentURL: pathToFileURL(join(root, "package.json")).href });
		}
		if (specifier.endsWith(REAL)) return { url: pathToFileURL(specifier).href, format: "module", shortCircuit: true };
		if (PROVIDED_FILE.test(parent)) return this.#resolveWithinPi(specifier, next(specifier, context));

		const isOwn = parent.includes(OWN) || TYPESCRIPT.test(parent);
		const name = currentName(specifier);
		if (PROVIDED.test(name)) {
			// A dependency may need the typebox that it has brought. Pi's packages have state, and must exist once.
			const provided = () => this.#resolveProvided(name, parent);
			const brought = () => next(specifier, context);
			const isDependency = !isOwn && !parent.startsWith(HOST) && name.startsWith("typebox");
			return isDependency ? either(brought, provided) : either(provided, brought);
		}
		const isPath = /^(?:\.|\/|file:)/.test(specifier);
		if (!context.conditions.includes("import")) {
			const requiresOwn = isPath && parent.startsWith("file:") && ownFiles.has(fileURLToPath(parent));
			return requiresOwn ? resolveRequired(specifier, parent, (target) => next(target, context)) : next(specifier, context);
		}
		if (!isOwn) return next(specifier, context);
		if (isPath) return next(resolveOwn(specifier, parent), context);
		return resolveName(specifier, parent, (target) => next(target, context));
	};

	/** A package's own files get its real index, which a facade would make a cycle of. The agent's
	 * index is an exception: it imports that only to pass it on to the extensions of a child session.
	 * @param {string} specifier @param {import("node:module").ResolveFnOutput} found */
	#resolveWithinPi(specifier, found) {
		const replaced = specifier.startsWith(".") && replacedIn(found.url);
		return replaced && replaced !== overrides ? { ...found, url: found.url + REAL } : found;
	}

	/** @param {string} name @param {string} parent @returns {import("node:module").ResolveFnOutput} */
	#resolveProvided(name, parent) {
		const importer = parent.startsWith("file:") ? dirname(fileURLToPath(parent)) : process.cwd();
		const root = this.#runtime.rootFor(name, importer);
		const view = join(root, AI_VIEW);
		// The detour gets Node's rules for import, which are the only ones that Pi's packages have, also for require.
		let url = import.meta.resolve(`pith:from:${JSON.stringify({ name, root })}`);
		if (/^@earendil-works\/pi-ai(?:\/compat)?$/.test(name) && isFile(view)) url = pathToFileURL(view).href;
		if (name === AGENT && parent.startsWith(HOST)) url += REAL;
		return { url, shortCircuit: true };
	}

	/** @type {import("node:module").LoadHookSync} */
	load = (url, context, next) => {
		if (!url.startsWith("file:")) return next(url, context);
		const path = fileURLToPath(url);
		if (path.endsWith(REAL)) return { format: "module", source: readFileSync(path.slice(0, -REAL.length)), shortCircuit: true };
		const required = REQUIRED.exec(path);
		if (required) return { format: "module", source: this.#passOn(required[1], required[2]), shortCircuit: true };
		if (path.endsWith("/components/keybinding-hints.js")) loadedHints = true;
		const replaced = replacedIn(path);
		if (replaced) return { format: "module", source: this.#facade(path, replaced), shortCircuit: true };
		if (url.includes(OWN)) ownFiles.add(path);
		const isOwnScript = url.includes(OWN) && /\.(?:m?js|json)$/.test(path) && !context.importAttributes?.type;
		if (isOwnScript || TYPESCRIPT.test(path)) return { ...compile(path, this.#cache), shortCircuit: true };
		return next(url, context);
	};

	/** Returns a module that gives require the one copy of a file, which import gives too.
	 * @param {string} path @param {string} generation */
	#passOn(path, generation) {
		const names = compile(path, this.#cache).format === "commonjs" ? "exported" : "* as exported";
		return `import ${names} from ${JSON.stringify(pathToFileURL(path) + OWN + generation)}; export { exported as "module.exports" };`;
	}

	/** @param {string} index @param {Record<string, string>} replaced */
	#facade(index, replaced) {
		const root = PROVIDED_FILE.exec(index)?.[1] ?? "";
		return this.#cache.get(`facade ${index} ${versionOf(root)}`, () => makeFacade(index, replaced));
	}
}

/** Returns the result of the first way, or else of the second. If both fail, it throws the error of the first.
 * @template T @param {() => T} first @param {() => T} second */
function either(first, second) {
	try {
		return first();
	} catch (error) {
		try {
			return second();
		} catch {
			throw error;
		}
	}
}

/** Has this process import as Pi does, and keep what it compiles.
 * @param {import("./runtime.js").Runtimes} runtimes
 * @param {(name: string) => string} install has pith install one of Pi's packages, and returns its folder */
export function hookImports(runtimes, install) {
	const host = fileURLToPath(HOST);
	const own = join(host, "cache");
	const folder = module.enableCompileCache(own).directory ?? own;
	const { resolve, load } = new Hooks(new Cache(join(folder, "pith"), basename(host)), new Runtime(runtimes, install));
	module.registerHooks({ resolve, load });
}
