// Finds the copy of Pi's packages that all extensions share.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { AGENT } from "./pi.js";

/** @typedef {object} Runtimes
 * @property {string} version the version of Pi whose modules the host knows
 * @property {string[]} folders the folders from which Pi's packages may be found, best first */

/** Returns the folder of the package that Node would find from a folder. A link to a
 * checkout does not count, since the hooks know Pi's files by their place in node_modules.
 * @param {string} name @param {string} from */
function findPackage(name, from) {
	const candidates = createRequire(join(from, "index.js")).resolve.paths(name) ?? [];
	const found = candidates.map((folder) => join(folder, name)).find((root) => existsSync(join(root, "package.json")));
	const root = found && realpathSync(found);
	return root?.endsWith(`/node_modules/${name}`) ? root : undefined;
}

/** @param {string} root @returns {string} */
export function versionOf(root) {
	return JSON.parse(readFileSync(join(root, "package.json"), "utf8")).version;
}

export class Runtime {
	#runtimes;
	#install;
	/** @type {Map<string, string>} */
	#roots = new Map();

	/** @param {Runtimes} runtimes @param {(name: string) => string} install has pith install a package, and returns its folder */
	constructor(runtimes, install) {
		this.#runtimes = runtimes;
		this.#install = install;
	}

	/** Returns the folder of the package from which an import of one of Pi's packages, or of typebox, is resolved.
	 * @param {string} specifier @param {string} importer the folder of the file that imports it */
	rootFor(specifier, importer) {
		const name = specifier.startsWith("typebox") ? "typebox" : AGENT;
		const root = this.#roots.get(name) ?? this.#choose(name, importer);
		this.#roots.set(name, root);
		return root;
	}

	/** Takes the version that the host knows if it can be had. Another version is better than none.
	 * @param {string} name @param {string} importer @returns {string} */
	#choose(name, importer) {
		const { version, folders } = this.#runtimes;
		const copies = [...folders, importer].flatMap((folder) => findPackage(name, folder) ?? []);
		const fitting = copies.find((root) => name !== AGENT || versionOf(root) === version);
		if (fitting) return fitting;
		try {
			return /** @type {string} */ (findPackage(name, this.#install(name)));
		} catch (error) {
			if (copies.length === 0) throw error;
			return copies[0];
		}
	}
}
