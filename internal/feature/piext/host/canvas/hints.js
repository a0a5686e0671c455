// Pi's functions that name a key in a hint, with the user's keys.
import { Instance } from "../instance.js";
import { requireFromAgent } from "../pi.js";
import { canvasOf } from "./canvas.js";
import { shareKeys } from "./keybindings.js";

function hints() {
	if (Instance.latest?.loaded) canvasOf(Instance.latest); // The keys come with the canvas.
	shareKeys();
	return requireFromAgent("modes/interactive/components/keybinding-hints.js");
}

/** @param {string} action @returns {string} */
export function keyText(action) {
	return hints().keyText(action);
}

/** @param {string} action @param {string} description @returns {string} */
export function keyHint(action, description) {
	return hints().keyHint(action, description);
}
