// What the extensions of one session show in the terminal. Their components stay here, and pith gets numbered frames.
import { onThemeChange, themeOf } from "../theme.js";
import { describe } from "../wire.js";
import { Completions } from "./completions.js";
import { Dialogs } from "./dialogs.js";
import { ReplacedEditor } from "./editor.js";
import { Keyboard } from "./keyboard.js";
import { useKeys } from "./keybindings.js";
import { createTUI, lightTUI, virtualTerminal } from "./tui.js";

/** @typedef {import("../instance.js").Instance} Instance */
/** @typedef {{ text: string, revision: number }} Draft */
/** @typedef {Record<string, string[]>} Keys */
/** The state of the screen. The last three members come only when they have changed.
 * @typedef {{ width: number, height: number, branch: string, keys?: Keys, draft?: Draft, history?: string[] }} Update */
/** A component with the extension that it belongs to, and the name of the call that has set it.
 * @typedef {{ component: any, path: string, call: string, place: string }} Part */

/** The least time between frames, in milliseconds. pith paints no more often. */
const FRAME_GAP = 25;
/** pith gets at most so many lines of one component. */
const MOST_LINES = 1000;

/** @type {WeakMap<Instance, Canvas | undefined>} */
const canvases = new WeakMap();

/** Returns the canvas of a session, which is opened on first use. There is none outside the terminal, or once the session has ended.
 * @param {Instance} instance @returns {Canvas | undefined} */
export function canvasOf(instance) {
	if (instance.setup.mode === "tui" && !canvases.has(instance)) {
		const state = tryToOpen(instance);
		canvases.set(instance, state && new Canvas(instance, state));
	}
	return canvases.get(instance);
}

/** Returns the canvas only if an extension has used it already.
 * @param {Instance} instance */
export function openCanvasOf(instance) {
	return canvases.get(instance);
}

/** @param {Instance} instance @returns {Update | undefined} */
function tryToOpen(instance) {
	try {
		return instance.now("canvas.open");
	} catch {
		return undefined; // The session has been replaced.
	}
}

export class Canvas {
	/** The widgets, the header and the footer, by a key that starts with their kind.
	 * @type {Map<string, Part>} */
	parts = new Map();
	headerId = 0;
	/** @type {{ message?: string, hidden?: boolean, frames?: string[], interval?: number }} */
	working = {};
	thoughtLabel = "";
	expanded = false;
	/** @type {Set<() => void>} */
	branchListeners = new Set();
	closed = false;

	/** Pi's own TUI, which keeps the focus and lays out the overlays. It is loaded when that is first needed.
	 * @type {any} */
	loadedTUI;
	#number = 0;
	/** The last frame that pith has got, as JSON and without its number. */
	#sent = "";
	#isWanted = false;
	#isSending = false;
	#nextFrameAt = 0;
	/** @type {NodeJS.Timeout | undefined} */
	#timer;

	/** @param {Instance} instance @param {Update} state */
	constructor(instance, state) {
		this.instance = instance;
		this.state = state;
		this.terminal = virtualTerminal(this);
		this.lightTUI = lightTUI(this);
		this.keyboard = new Keyboard(this);
		this.dialogs = new Dialogs(this);
		this.editor = new ReplacedEditor(this);
		this.completions = new Completions(this);
		this.stopWatchingTheme = onThemeChange(() => this.invalidate());
		this.update(state);
	}

	get tui() {
		if (!this.loadedTUI) {
			this.loadedTUI = createTUI(this);
			this.dialogs.focusTop();
		}
		return this.loadedTUI;
	}

	/** @param {Update} state */
	update(state) {
		const isNewBranch = state.branch !== this.state.branch;
		this.state = state;
		Object.assign(process.stdout, { columns: state.width, rows: state.height });
		if (state.keys) useKeys(state.keys);
		this.editor.update(state);
		if (isNewBranch) {
			for (const listener of this.branchListeners) this.attempt("an extension", "onBranchChange", listener);
		}
		this.requestFrame();
		// The handlers of the event that has led to this update may still be running.
		void this.instance.queue.then(() => this.requestFrame());
	}

	/** Runs an extension's code, and reports a failure.
	 * @param {string} path @param {string} call @param {() => unknown} work */
	attempt(path, call, work) {
		try {
			work();
		} catch (error) {
			this.instance.report(path, call, describe(error));
		}
	}

	/** Sets or removes a widget, the header or the footer.
	 * @param {string} key @param {Omit<Part, "component">} about @param {Function} [factory] @param {unknown[]} more for the factory */
	setPart(key, about, factory, ...more) {
		this.#remove(key);
		if (factory) {
			const component = factory(this.lightTUI, themeOf(this.instance), ...more);
			this.parts.set(key, { ...about, component });
		}
		this.requestFrame();
	}

	/** @param {string} key */
	#remove(key) {
		const part = this.parts.get(key);
		if (!part) return;
		this.parts.delete(key);
		if (this.loadedTUI?.getFocusedComponent() === part.component) this.dialogs.focusTop();
		this.attempt(part.path, part.call, () => part.component?.dispose?.());
	}

	/** Has every component drop the lines that it keeps. */
	invalidate() {
		const overlays = this.loadedTUI?.overlayStack ?? [];
		for (const { component } of [...this.parts.values(), ...this.dialogs.open, ...overlays, this.editor]) {
			this.attempt("an extension", "invalidate", () => component?.invalidate?.());
		}
		this.requestFrame();
	}

	/** Returns the lines of a component, or throws.
	 * @param {any} component @returns {string[]} */
	linesOf(component) {
		const lines = component.render(this.state.width);
		if (!Array.isArray(lines)) throw new Error("render must return an array of lines");
		const texts = lines.slice(-MOST_LINES).map(String);
		return this.loadedTUI?.resolveFakeCursors(texts) ?? texts;
	}

	/** Returns the lines of all parts in one place, or nothing if it has none. A part that fails is removed.
	 * @param {string} place */
	#linesAt(place) {
		/** @type {string[] | undefined} */
		let lines;
		for (const [key, part] of [...this.parts]) {
			if (part.place !== place) continue;
			try {
				lines = [...(lines ?? []), ...this.linesOf(part.component)];
			} catch (error) {
				this.instance.report(part.path, part.call, describe(error));
				this.#remove(key);
			}
		}
		return lines;
	}

	#render() {
		return {
			above: this.#linesAt("aboveEditor"),
			below: this.#linesAt("belowEditor"),
			header: this.#linesAt("header"),
			headerId: this.headerId,
			footer: this.#linesAt("footer"),
			strips: this.dialogs.renderOverlays(),
			dialog: this.dialogs.renderTop(),
			editor: this.editor.render(),
			draft: this.editor.draft(),
			focused: this.keyboard.isTaken(),
			wantsKeys: this.keyboard.isWanted(),
			triggers: this.completions.triggers(),
			working: this.working,
			thoughtLabel: this.thoughtLabel,
			expanded: this.expanded,
		};
	}

	/** Returns the number for the next frame or action. pith ignores the frames before it. */
	nextNumber() {
		this.#sent = "";
		this.#number++;
		return this.#number;
	}

	/** Draws all components now. */
	takeFrame() {
		const start = performance.now();
		this.#isWanted = false;
		const frame = this.#render();
		this.dialogs.releaseCommands();
		const json = JSON.stringify(frame);
		const isNew = json !== this.#sent;
		const number = this.nextNumber();
		this.#sent = json;
		// Slow components leave at least half of the time to the handlers of events.
		const end = performance.now();
		this.#nextFrameAt = Math.max(start + FRAME_GAP, end + (end - start));
		return { frame: { ...frame, number }, isNew };
	}

	/** Has a frame sent soon. Only one is on its way at a time, so frames never pile up. */
	requestFrame() {
		this.#isWanted = true;
		if (this.closed || this.#timer || this.#isSending) return;
		this.#timer = setTimeout(() => this.#send(), Math.max(this.#nextFrameAt - performance.now(), 0));
	}

	async #send() {
		this.#timer = undefined;
		if (!this.#isWanted || this.closed) return;
		this.#isSending = true;
		try {
			const { frame, isNew } = this.takeFrame();
			if (isNew) await this.instance.ask("canvas.draw", frame);
		} catch (error) {
			if (!this.closed) this.instance.report("an extension", "drawing", describe(error));
		} finally {
			this.#isSending = false;
		}
		if (this.#isWanted) this.requestFrame();
	}

	/** Disposes of all components, since their session has ended. */
	close() {
		this.closed = true;
		clearTimeout(this.#timer);
		this.stopWatchingTheme();
		this.keyboard.close();
		this.dialogs.closeAll();
		this.editor.dispose();
		for (const key of [...this.parts.keys()]) this.#remove(key);
	}
}

/** What pith calls. */
export const methods = {
	/** @param {Instance} instance @param {Update} state */
	canvasUpdate: (instance, state) => openCanvasOf(instance)?.update(state),

	/** @param {Instance} instance @param {{ data: string, reserved: boolean }} key */
	canvasPress(instance, { data, reserved }) {
		const canvas = openCanvasOf(instance);
		if (!canvas) return { passed: data };
		canvas.keyboard.hasAsked = false;
		const passed = canvas.keyboard.press(data, reserved);
		return { passed, asks: canvas.keyboard.hasAsked, frame: canvas.takeFrame().frame };
	},

	/** @param {Instance} instance */
	async canvasDismiss(instance) {
		const canvas = openCanvasOf(instance);
		if (!canvas) return;
		canvas.keyboard.dismiss();
		await instance.ask("canvas.draw", canvas.takeFrame().frame);
	},

	/** @param {Instance} instance @param {{ before: string, forced: boolean }} params */
	canvasSuggest: (instance, { before, forced }) => openCanvasOf(instance)?.completions.suggest(before, forced),

	/** @param {Instance} instance @param {{ index: number }} params */
	canvasAccept(instance, { index }) {
		const canvas = openCanvasOf(instance);
		if (!canvas) throw new Error("its session has ended");
		return canvas.completions.accept(index);
	},

	/** @param {Instance} instance */
	canvasClose(instance) {
		const canvas = openCanvasOf(instance);
		canvases.set(instance, undefined);
		canvas?.close();
	},
};
