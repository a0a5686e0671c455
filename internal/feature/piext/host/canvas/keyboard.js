// The way of a key: to the listeners of raw input, then to the component with the focus, or back to pith's own editor.
import { describe } from "../wire.js";

/** @typedef {import("./canvas.js").Canvas} Canvas */
/** @typedef {(data: string) => { consume?: boolean, data?: string } | undefined} Listener */

/** A key counts as released once it has not been repeated for so many milliseconds. */
const RELEASE_TIME = 150;

export class Keyboard {
	/** The listeners, each with the extension that it belongs to.
	 * @type {Map<Listener, string>} */
	listeners = new Map();
	/** While a key is handled, this says whether pith has a use for it that Pi's editor does not know. */
	isReserved = false;
	/** While a key is handled, this collects the input that is left for pith. */
	passed = "";
	/** After a key, this says whether its handler has opened one of pith's dialogs. */
	hasAsked = false;
	/** The timers that release keys, by the sequence that they send.
	 * @type {Map<string, NodeJS.Timeout>} */
	#releases = new Map();

	/** @param {Canvas} canvas */
	constructor(canvas) {
		this.canvas = canvas;
	}

	/** Returns the function that removes the listener.
	 * @param {string} path @param {Listener} listener */
	listen(path, listener) {
		this.listeners.set(listener, path);
		this.canvas.requestFrame();
		return () => {
			this.listeners.delete(listener);
			this.canvas.requestFrame();
		};
	}

	#focused() {
		return this.canvas.loadedTUI?.getFocusedComponent();
	}

	/** Reports whether a component other than the editor has the focus. */
	isTaken() {
		const focused = this.#focused();
		if (!focused || this.canvas.editor.is(focused)) return false;
		const tui = this.canvas.tui;
		const isOverlay = tui.overlayStack.some((/** @type {any} */ entry) => entry.component === focused);
		return !isOverlay || tui.isOverlayFocused();
	}

	/** Reports whether keys must come here first. An overlay can win the focus back with the next key. */
	isWanted() {
		return this.listeners.size > 0 || this.isTaken() || this.canvas.loadedTUI?.overlayStack.length > 0;
	}

	/** Handles a key or a paste, and returns the input that is left for pith.
	 * @param {string} typed @param {boolean} isReserved */
	press(typed, isReserved) {
		const data = this.#offerToListeners(typed);
		const tui = this.canvas.loadedTUI;
		if (data === "" || !tui) return data;
		this.isReserved = isReserved && data === typed;
		this.passed = "";
		if (!this.isTaken() && tui.overlayStack.length === 0) this.canvas.dialogs.focusTop();
		this.canvas.editor.beforeKey();
		const focused = this.#focused();
		try {
			tui.handleTerminalInput(data);
			this.#releaseLater(focused, data);
		} catch (error) {
			this.#drop(focused, data, error);
		}
		this.isReserved = false;
		return this.passed;
	}

	/** Returns the input as the listeners leave it. One that fails is removed.
	 * @param {string} data */
	#offerToListeners(data) {
		for (const [listener, path] of [...this.listeners]) {
			try {
				const result = listener(data);
				if (result?.consume) return "";
				data = String(result?.data ?? data);
			} catch (error) {
				this.listeners.delete(listener);
				this.canvas.instance.report(path, "ui.onTerminalInput", describe(error));
			}
		}
		return data;
	}

	/** Removes a component that has failed on a key. If that is the editor, pith's own gets the key.
	 * @param {any} component @param {string} data @param {unknown} error */
	#drop(component, data, error) {
		if (this.canvas.editor.is(component)) {
			this.canvas.editor.fail(error);
			this.passed = data;
		} else {
			this.canvas.dialogs.close(component, error);
		}
	}

	/** pith does not hear of released keys. A game that waits for them would go on as if a key were held for ever.
	 * @param {any} component @param {string} data */
	#releaseLater(component, data) {
		const release = component?.wantsKeyRelease && releaseOf(data);
		if (!release) return;
		clearTimeout(this.#releases.get(release));
		const send = () => {
			this.#releases.delete(release);
			if (this.#focused() !== component) return;
			try {
				component.handleInput(release);
			} catch (error) {
				this.canvas.dialogs.close(component, error);
			}
			this.canvas.requestFrame();
		};
		this.#releases.set(release, setTimeout(send, RELEASE_TIME));
	}

	/** Takes the keyboard from the component with the focus. If that is the editor, the listeners lose it too. */
	dismiss() {
		if (this.isTaken()) {
			this.canvas.dialogs.close(this.#focused());
			return;
		}
		this.listeners.clear();
		this.canvas.editor.replace("", undefined);
	}

	close() {
		this.listeners.clear();
		for (const timer of this.#releases.values()) clearTimeout(timer);
	}
}

/** Returns the sequence of kitty's protocol for the release of an arrow or of a key with one character.
 * @param {string} data */
function releaseOf(data) {
	const arrow = /^\x1b\[([A-D])$/.exec(data);
	if (arrow) return `\x1b[1;1:3${arrow[1]}`;
	if (!/^[\t\r\x1b -~]$/.test(data)) return undefined;
	const lower = data.toLowerCase();
	const modifiers = lower === data ? 1 : 2;
	return `\x1b[${lower.charCodeAt(0)};${modifiers}:3u`;
}
