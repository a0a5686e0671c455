// The user's key bindings, as Pi's components read them.
import { requireFromAgent, requirePi } from "../pi.js";

/** @type {Record<string, string[]>} */
let keys = {};
/** @type {any} */
let manager;

/** Puts the keys that pith has for each action in force.
 * @param {Record<string, string[]>} next */
export function useKeys(next) {
	keys = next;
	manager?.setUserBindings(keys);
}

/** Returns Pi's KeybindingsManager. From then on, Pi's own components follow the user's keys too. */
export function keybindings() {
	if (!manager) {
		const { KeybindingsManager } = requireFromAgent("core/keybindings.js");
		manager = new KeybindingsManager(keys);
		requirePi("@earendil-works/pi-tui").setKeybindings(manager);
	}
	return manager;
}
