// Pi's own packages, as the host itself uses them. Each is loaded once, and is the copy that extensions get.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export const AGENT = "@earendil-works/pi-coding-agent";

const require = createRequire(import.meta.url);

/** Loads one of Pi's packages, such as "@earendil-works/pi-tui". If Pi's packages are missing, pith installs them first.
 * @param {string} name @returns {any} */
export function requirePi(name) {
	return require(name);
}

/** Loads one module of the agent, which costs far less than the whole package.
 * @param {string} path from the package's dist folder, such as "core/keybindings.js" @returns {any} */
export function requireFromAgent(path) {
	return require(fileURLToPath(new URL(path, import.meta.resolve(AGENT))));
}
