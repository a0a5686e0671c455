// The user's key bindings, as Pi's components read them.
import { requireFromAgent, requirePi } from "../pi.js";

const TUI = "@earendil-works/pi-tui";

/** @type {Record<string, string[]>} */
let keys = {};
/** Pi's own manager, which knows all of Pi's actions.
 * @type {any} */
let manager;
let isShared = false;

/** Puts the keys that pith has for each action in force.
 * @param {Record<string, string[]>} next */
export function useKeys(next) {
	keys = next;
	isShared = false;
	manager?.setUserBindings(keys);
}

/** Returns Pi's KeybindingsManager. From then on, Pi's own components follow the user's keys too. */
export function keybindings() {
	if (!manager) {
		const { KeybindingsManager } = requireFromAgent("core/keybindings.js");
		manager = new KeybindingsManager(keys);
		requirePi(TUI).setKeybindings(manager);
	}
	return manager;
}

/** Lets Pi's code name the user's keys. This costs far less than [keybindings], whose module loads a schema compiler. */
export function shareKeys() {
	if (manager || isShared) return;
	isShared = true;
	const { KeybindingsManager, TUI_KEYBINDINGS, setKeybindings } = requirePi(TUI);
	const actions = Object.entries(keys).map(([action, defaultKeys]) => [action, { defaultKeys }]);
	setKeybindings(new KeybindingsManager({ ...TUI_KEYBINDINGS, ...Object.fromEntries(actions) }));
}
