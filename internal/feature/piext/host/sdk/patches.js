// Changes Pi's modules as they load, so that the SDK uses pith's configuration and a child obeys the session.
// That holds for every copy of Pi, by whatever path it is imported. An export that is replaced would cover only one way in.
import module from "node:module";

const require = module.createRequire(import.meta.url);

const KEY = "pith.sdk";
const PI_FILE = /\/pi-((?:coding-agent|agent-core)\/dist\/[^?]*\.js)(?:\?|$)/;

/** Returns a statement that passes a function or a class of one of Pi's modules to an export of a file in this folder.
 * What that returns takes its place. If this version of Pi has no such name, the statement does nothing.
 * @param {string} name @param {string} file @param {string} exported @param {string} [more] further arguments, as code */
function replacing(name, file, exported, more = "") {
	return `if (typeof ${name} === "function") ${name} = globalThis[Symbol.for("${KEY}")]("${file}").${exported}(${name}, ${more});`;
}

/** Is like {@link replacing}, for a name without which a child cannot be guarded.
 * @param {string} name @param {string} file @param {string} exported @param {string} [more] */
function guarding(name, file, exported, more) {
	const refusal = `pith cannot keep the agents of this version of Pi under the session's rules, since it has no ${name}`;
	return `${replacing(name, file, exported, more)} else throw new Error(${JSON.stringify(refusal)});`;
}

/** @param {string} name */
function toolPatch(name) {
	const factory = `create${name[0].toUpperCase()}${name.slice(1)}ToolDefinition`;
	return [`coding-agent/dist/core/tools/${name}.js`, guarding(factory, "./tools.js", "markFactory")];
}

/** The code to add to each module.
 * @type {Record<string, string>} */
const PATCHES = {
	"agent-core/dist/agent-loop.js":
		guarding("executePreparedToolCall", "./tools.js", "guardExecution") + guarding("prepareToolCall", "./tools.js", "noteSession"),
	...Object.fromEntries(["read", "bash", "edit", "write", "grep", "find", "ls"].map(toolPatch)),
	"coding-agent/dist/core/tools/powershell.js": replacing("createPowerShellToolDefinition", "./tools.js", "markFactory"),
	"coding-agent/dist/core/tools/tool-definition-wrapper.js":
		guarding("wrapToolDefinition", "./tools.js", "keepOrigin") +
		replacing("createToolDefinitionFromAgentTool", "./tools.js", "keepOrigin"),
	"coding-agent/dist/core/agent-session.js": replacing("AgentSession", "./tools.js", "announceDisposal"),
	"coding-agent/dist/core/model-runtime.js": replacing("ModelRuntime", "./models.js", "lendModels", "() => DefaultAuthStorage"),
	"coding-agent/dist/core/model-resolver.js": replacing("findInitialModel", "./models.js", "preferSessionModel"),
	"coding-agent/dist/core/auth-storage.js": replacing("readStoredCredential", "./models.js", "addPisKeys"),
	"coding-agent/dist/core/settings-manager.js":
		guarding("SettingsManager", "./resources.js", "gateSettings") + replacing("FileSettingsStorage", "./resources.js", "lendSettings"),
	"coding-agent/dist/core/package-manager.js": guarding("DefaultPackageManager", "./resources.js", "lendResources"),
	"coding-agent/dist/core/resource-loader.js": replacing("loadProjectContextFiles", "./resources.js", "lendContextFiles"),
};

const BUNDLE_REFUSAL = "pith cannot keep an agent of Pi's bundle under the session's rules; import @earendil-works/pi-coding-agent";

/** Reports whether a path or a URL is that of one of Pi's modules.
 * @param {string} url */
export function isPis(url) {
	return PI_FILE.test(url);
}

/** Returns a module that was loaded with its patch, if it has one.
 * @param {string} url @param {import("node:module").LoadFnOutput} loaded */
export function withPatch(url, loaded) {
	const name = PI_FILE.exec(url)?.[1] ?? "";
	if (name.startsWith("coding-agent/dist/bundle/")) throw new Error(BUNDLE_REFUSAL);
	if (!Object.hasOwn(PATCHES, name)) return loaded;
	const source = typeof loaded.source === "string" ? loaded.source : new TextDecoder().decode(loaded.source);
	return { ...loaded, source: `${source}\n${PATCHES[name]}` };
}

/** @type {import("node:module").LoadHookSync} */
export function load(url, context, next) {
	if (!isPis(url)) return next(url, context);
	require("./preload.cjs").standInFor(url);
	return withPatch(url, next(url, context));
}

/** Loads a file of this folder for one of Pi's modules. This process then runs an agent, and needs what the host has.
 * @param {string} file */
function serve(file) {
	require("./process.js").prepareProcess();
	return require(file);
}

/** Lets the patches reach the files of this folder. It reports false if another copy of this file has done so. */
export function servePatches() {
	if (Symbol.for(KEY) in globalThis) return false;
	Object.defineProperty(globalThis, Symbol.for(KEY), { value: serve });
	return true;
}

/** Has Pi's modules patched from now on. */
export function patchPi() {
	if (servePatches()) module.registerHooks({ load });
}
