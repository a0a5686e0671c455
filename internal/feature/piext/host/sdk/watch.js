// Has Pi's modules patched in a program that most likely never loads them, such as an MCP server, and that must run as it always does.
// Most versions of Node make that hard. With a load hook of registerHooks, an imported CommonJS module lacks require.cache. With
// any such hook, the loaders of module.register fail, on which tsx, ts-node and Yarn depend.
import module from "node:module";
import { isPis, load, patchPi, servePatches } from "./patches.js";

const LOADER = new URL("./loader.js", import.meta.url);
const REQUIRE_REFUSAL = "pith cannot keep an agent under the session's rules if a program with a loader requires Pi; use import";

/** @type {import("node:module").ModuleHooks | undefined} */
let hooks;

/** Reports whether this version of Node is known to have neither fault. */
function hasSoundHooks() {
	const [major, minor] = process.versions.node.split(".").map(Number);
	return major > 25 || (major === 24 && minor >= 16);
}

/** Puts off the load hook until one of Pi's modules is asked for.
 * @type {import("node:module").ResolveHookSync} */
function resolve(specifier, context, next) {
	const resolved = next(specifier, context);
	if (isPis(resolved.url)) {
		hooks?.deregister();
		hooks = module.registerHooks({ load });
	}
	return resolved;
}

/** Has a loader do the patching. That sees only what is imported. */
function useLoader() {
	hooks?.deregister();
	module.register(LOADER);
	const prototype = /** @type {any} */ (module.prototype);
	const compile = prototype._compile;
	prototype._compile = function (/** @type {string[]} */ ...args) {
		if (isPis(args[1])) throw new Error(REQUIRE_REFUSAL);
		return compile.apply(this, args);
	};
}

/** Changes to a loader when the program registers its first. */
function watchForLoaders() {
	const { register } = module;
	let isFirst = true;
	module.register = (/** @type {any[]} */ ...args) => {
		if (isFirst) {
			isFirst = false;
			useLoader();
		}
		Reflect.apply(register, module, args);
	};
	module.syncBuiltinESMExports();
}

export function watchForPi() {
	if (hasSoundHooks()) return patchPi();
	if (!servePatches()) return;
	const options = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
	if (/--(?:experimental-)?loader\b/.test(options)) return useLoader();
	hooks = module.registerHooks({ resolve });
	watchForLoaders();
}
