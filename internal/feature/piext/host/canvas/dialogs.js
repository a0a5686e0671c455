// ctx.ui.custom: components that stand in the editor's place for a while, or over the screen.
import { themeOf } from "../theme.js";
import { describe } from "../wire.js";
import { moveToBackground } from "./foreground.js";
import { keybindings } from "./keybindings.js";

/** @typedef {import("./canvas.js").Canvas} Canvas */
/** @typedef {{ overlay?: boolean, overlayOptions?: any, onHandle?: (handle: any) => void }} Options */
/** One call of custom. It has no component while its factory runs.
 * @typedef {object} Dialog
 * @property {string} path
 * @property {boolean} isOverlay
 * @property {AbortSignal} [signal]
 * @property {any} [component]
 * @property {(value: unknown) => void} resolve
 * @property {(error: unknown) => void} reject */

export class Dialogs {
	/** The oldest comes first.
	 * @type {Dialog[]} */
	open = [];

	/** @param {Canvas} canvas */
	constructor(canvas) {
		this.canvas = canvas;
	}

	/** Shows a component until it calls done, and returns what it has passed to that. If pith closes it, that is undefined.
	 * @param {string} path @param {Function} factory @param {Options} options @param {AbortSignal} [signal] */
	async show(path, factory, options, signal) {
		if (signal?.aborted) return undefined;
		const { promise, resolve, reject } = Promise.withResolvers();
		/** @type {Dialog} */
		const dialog = { path, isOverlay: Boolean(options.overlay), signal, resolve, reject };
		this.open.push(dialog);
		const cancel = () => this.#finish(dialog, undefined);
		signal?.addEventListener("abort", cancel);
		const waiting = new AbortController();
		this.canvas.instance.ask("canvas.wait", {}, waiting.signal).catch(() => {}); // It fails only once the session has ended.
		this.#mount(dialog, factory, options).catch((error) => this.#fail(dialog, error));
		try {
			return await promise;
		} finally {
			waiting.abort();
			signal?.removeEventListener("abort", cancel);
		}
	}

	/** @param {Dialog} dialog @param {Function} factory @param {Options} options */
	async #mount(dialog, factory, options) {
		const { tui, instance } = this.canvas;
		const done = (/** @type {unknown} */ result) => this.#finish(dialog, result);
		const component = await factory(tui, themeOf(instance), keybindings(), done);
		if (!this.open.includes(dialog)) {
			this.canvas.attempt(dialog.path, "ui.custom", () => component?.dispose?.());
			return;
		}
		if (typeof component?.render !== "function") throw new Error("the factory of ui.custom must return a component, which has render");
		dialog.component = component;
		if (!dialog.isOverlay) {
			this.focusTop();
			return;
		}
		const given = typeof options.overlayOptions === "function" ? options.overlayOptions() : options.overlayOptions;
		const handle = tui.showOverlay(component, given ?? { width: component.width });
		options.onHandle?.(handle);
	}

	/** @param {Dialog} dialog @param {unknown} result */
	#finish(dialog, result) {
		dialog.resolve(result);
		this.#remove(dialog);
	}

	/** @param {Dialog} dialog @param {unknown} error */
	#fail(dialog, error) {
		dialog.reject(error);
		this.#remove(dialog);
		this.canvas.loadedTUI?.start(); // It may have failed while a program had the terminal.
	}

	/** @param {Dialog} dialog */
	#remove(dialog) {
		if (!this.open.includes(dialog)) return;
		const wasOnTop = dialog === this.#top();
		this.open = this.open.filter((other) => other !== dialog);
		const { component } = dialog;
		if (!component) return;
		this.canvas.tui.handles.get(component)?.hide();
		if (wasOnTop) this.focusTop();
		this.canvas.attempt(dialog.path, "ui.custom", () => component.dispose?.());
	}

	#top() {
		return this.open.findLast((dialog) => dialog.component && !dialog.isOverlay);
	}

	/** Returns the newest dialog that is no overlay, or else the editor. */
	inEditorsPlace() {
		return this.#top()?.component ?? this.canvas.editor.focusTarget();
	}

	focusTop() {
		this.canvas.loadedTUI?.setFocus(this.inEditorsPlace());
	}

	/** Takes a component off the screen, also an overlay that the extension has shown by itself.
	 * With an error, its call of custom fails, and otherwise that returns undefined.
	 * @param {any} component @param {unknown} [error] */
	close(component, error) {
		const dialog = this.open.find((one) => one.component === component);
		if (dialog && error !== undefined) return this.#fail(dialog, error);
		if (dialog) return this.#finish(dialog, undefined);
		if (error !== undefined) this.canvas.instance.report("an extension", "a component", describe(error));
		const handle = this.canvas.tui.handles.get(component);
		if (handle) handle.hide();
		else this.focusTop();
	}

	/** Lets pith go on without the commands whose overlays are open, once the editor has the keyboard again. */
	releaseCommands() {
		if (this.canvas.keyboard.isTaken()) return;
		for (const { component, signal } of this.open) {
			if (component && signal) moveToBackground(signal);
		}
	}

	/** Closes every dialog and overlay. */
	closeAll() {
		for (const dialog of this.open.toReversed()) this.#finish(dialog, undefined);
		const tui = this.canvas.loadedTUI;
		while (tui?.overlayStack.length > 0) tui.hideOverlay();
		tui?.start();
	}

	/** @returns {string[] | undefined} */
	renderTop() {
		const dialog = this.#top();
		if (!dialog) return undefined;
		try {
			return this.canvas.linesOf(dialog.component);
		} catch (error) {
			this.#fail(dialog, error);
			return this.renderTop();
		}
	}

	/** @returns {import("./tui.js").Strip[] | undefined} */
	renderOverlays() {
		const tui = this.canvas.loadedTUI;
		if (!tui?.overlayStack.length) return undefined;
		try {
			return tui.layOutOverlays();
		} catch (error) {
			// Pi draws the overlays from the lowest up, and gives each its bounds once it has its lines.
			const lowestFirst = tui.overlayStack.toSorted((/** @type {any} */ a, /** @type {any} */ b) => a.focusOrder - b.focusOrder);
			const failed = lowestFirst.find((/** @type {any} */ entry) => !entry.bounds && !entry.hidden) ?? lowestFirst.at(-1);
			const count = tui.overlayStack.length;
			this.close(failed.component, error);
			return tui.overlayStack.length < count ? this.renderOverlays() : undefined;
		}
	}
}
