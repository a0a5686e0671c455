// Gives Pi's SettingsManager and DefaultResourceLoader what pith has loaded, behind pith's trust gate.
import { dirname, resolve } from "node:path";
import { isAgentDir, readMerged } from "./agent-dir.js";
import { callParent, isTrusted } from "./parent.js";
import { distrust } from "./process.js";

/** The files of instructions that pith has found for each directory.
 * @type {Map<string, { path: string, content: string }[]>} */
const contextFiles = new Map();

/** Has SettingsManager read a project's settings only where pith does. Pi trusts every project unless it is told not to.
 * @param {any} SettingsManager */
export function gateSettings(SettingsManager) {
	const { create } = SettingsManager;
	/** @param {string} cwd @param {string} [agentDir] @param {any} [options] */
	SettingsManager.create = function (cwd, agentDir, options) {
		const projectTrusted = options?.projectTrusted !== false && isTrusted(cwd);
		return create.call(this, cwd, agentDir, { ...options, projectTrusted });
	};
	return SettingsManager;
}

/** Has the user's settings read from both folders. What a child changes in them lasts only as long as its SettingsManager,
 * since Pi would write the file without its comments.
 * @param {any} FileSettingsStorage */
export function lendSettings(FileSettingsStorage) {
	const { withLock } = FileSettingsStorage.prototype;
	/** @param {string} scope @param {(current?: string) => string | undefined} change */
	FileSettingsStorage.prototype.withLock = function (scope, change) {
		if (scope !== "global" || !isAgentDir(dirname(this.globalSettingsPath))) return withLock.call(this, scope, change);
		this.changedText = change(this.changedText ?? JSON.stringify(readMerged("settings.json"))) ?? this.changedText;
	};
	return FileSettingsStorage;
}

/** @param {{ path: string }[] | null} sources pith's, which have the form of Pi's metadata */
function resolved(sources) {
	return (sources ?? []).map(({ path, ...metadata }) => ({ path, enabled: true, metadata }));
}

/** Has the package manager find the extensions, skills and templates that pith has. It would install each package again.
 * @param {any} DefaultPackageManager */
export function lendResources(DefaultPackageManager) {
	const { prototype } = DefaultPackageManager;
	const { resolve: resolveOwn, resolveExtensionSources } = prototype;
	prototype.resolve = async function (/** @type {unknown[]} */ ...args) {
		const found = await callParent("resources", { cwd: this.cwd });
		contextFiles.set(resolve(this.cwd), found.contextFiles ?? []);
		if (!found.trusted) {
			this.settingsManager.setProjectTrusted(false);
			distrust(this.cwd);
		}
		if (!isAgentDir(this.agentDir)) return resolveOwn.apply(this, args);
		const isWanted = (/** @type {any} */ source) => source.scope !== "project" || this.settingsManager.isProjectTrusted();
		const builtIn = [...(this.builtinExtensions ?? [])].map((name) => ({
			path: `builtin:${name}`,
			source: "builtin",
			scope: "user",
			origin: "top-level",
		}));
		return {
			extensions: resolved([...(found.extensions ?? []), ...builtIn].filter(isWanted)),
			skills: resolved(found.skills?.filter(isWanted)),
			prompts: resolved(found.prompts?.filter(isWanted)),
			themes: [],
			installFailures: [],
		};
	};
	prototype.resolveExtensionSources = async function (/** @type {string[]} */ sources, /** @type {unknown} */ options) {
		if (sources.length > 0) await callParent("admit", { cwd: this.cwd, extensions: sources });
		return resolveExtensionSources.call(this, sources, options);
	};
	return DefaultPackageManager;
}

/** Wraps loadProjectContextFiles. Pi would follow a link that a sandboxed command has made to a file which it cannot read.
 * @param {Function} load */
export function lendContextFiles(load) {
	return (/** @type {{ cwd: string }} */ options) => contextFiles.get(resolve(options.cwd))?.slice() ?? load(options);
}
