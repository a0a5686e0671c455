// ctx.ui. Its dialogs, notices and lines of text work in every front end that has a user. Components need the terminal.
import { canvasOf, openCanvasOf } from "./canvas/canvas.js";
import { compose } from "./events.js";
import { modelRegistry } from "./providers.js";
import { themeOf, theming } from "./theme.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {import("./canvas/canvas.js").Canvas} Canvas */
/** @typedef {{ signal?: AbortSignal, timeout?: number }} DialogOptions */

/** The size at which a widget is drawn where there is no terminal. */
const NOMINAL_SIZE = { columns: 80, rows: 24 };
/** As in Pi, this is the time of each frame of a working indicator that names none, in milliseconds. */
const INDICATOR_INTERVAL = 80;

/** What the extensions of a session have set: the statuses, and the widgets that are drawn without a terminal.
 * @type {WeakMap<Instance, { statuses: Map<string, string>, widgets: Map<string, any> }>} */
const states = new WeakMap();

/** @param {Instance} instance */
function stateOf(instance) {
	const state = states.get(instance) ?? { statuses: new Map(), widgets: new Map() };
	states.set(instance, state);
	return state;
}

/** Waits for the user, between the events that say so.
 * @template T @param {Instance} instance @param {string} kind @param {string | undefined} title @param {() => Promise<T>} wait */
async function prompt(instance, kind, title, wait) {
	const tell = (/** @type {string} */ type) => void compose(instance, { type, reason: "ui_prompt", kind, title });
	tell("ui_prompt_start");
	try {
		return await wait();
	} finally {
		tell("ui_prompt_end");
	}
}

/** @param {Instance} instance @param {AbortSignal} [signal] */
function dialogs(instance, signal) {
	/** @param {string} method @param {{ title: string } & Record<string, unknown>} fields @param {DialogOptions} [options] */
	async function dialog(method, fields, { signal: own, timeout } = {}) {
		const keyboard = openCanvasOf(instance)?.keyboard;
		if (keyboard) keyboard.hasAsked = true;
		const deadline = timeout ? AbortSignal.timeout(Math.ceil(timeout)) : undefined;
		const signals = [signal, own, deadline].filter((one) => one !== undefined);
		const ask = () => instance.ask("ui.dialog", { method, ...fields, timeout }, AbortSignal.any(signals));
		const answer = (await prompt(instance, method, fields.title, ask)) ?? {};
		return answer.cancelled ? {} : answer; // A client may also send what was selected when the user cancelled.
	}

	return {
		/** @param {string} title @param {string[]} options @param {DialogOptions} [limits] */
		select: async (title, options, limits) => (options.length > 0 ? (await dialog("select", { title, options }, limits)).value : undefined),
		/** @param {string} title @param {string} message @param {DialogOptions} [limits] */
		confirm: async (title, message, limits) => (await dialog("confirm", { title, message }, limits)).confirmed === true,
		/** @param {string} title @param {string} [placeholder] @param {DialogOptions} [limits] */
		input: async (title, placeholder, limits) => (await dialog("input", { title, placeholder }, limits)).value,
		/** @param {string} title @param {string} [prefill] */
		editor: async (title, prefill) => (await dialog("editor", { title, prefill })).value,
	};
}

/** @param {Instance} instance @param {string} path */
function panels(instance, path) {
	const { statuses, widgets } = stateOf(instance);

	/** Sends the lines of a component to a front end that is no terminal.
	 * @param {string} key @param {Function} factory @param {(lines: unknown[]) => void} show */
	function showAsLines(key, factory, show) {
		const draw = () => widgets.get(key) === component && show(component.render(NOMINAL_SIZE.columns));
		const component = factory({ requestRender: () => queueMicrotask(draw), terminal: NOMINAL_SIZE }, themeOf(instance));
		widgets.set(key, component);
		draw();
	}

	return {
		/** @param {string} key @param {unknown} [text] */
		setStatus(key, text) {
			if (text == null) statuses.delete(key);
			else statuses.set(key, String(text));
			instance.now("ui.panel", { key, lines: text == null ? undefined : [String(text)] });
			openCanvasOf(instance)?.requestFrame();
		},

		/** @param {string} key @param {any} content lines, or the factory of a component @param {{ placement?: string }} [options] */
		setWidget(key, content, options) {
			const place = options?.placement === "belowEditor" ? "belowEditor" : "aboveEditor";
			const show = (/** @type {unknown[] | undefined} */ lines) => instance.now("ui.panel", { key, lines: lines?.map(String), place });
			const factory = typeof content === "function" ? content : undefined;
			const canvas = factory ? canvasOf(instance) : openCanvasOf(instance);
			widgets.get(key)?.dispose?.();
			widgets.delete(key);
			canvas?.setPart(`widget ${key}`, { path, call: "ui.setWidget", place }, factory);
			if (!factory) show(content);
			else if (canvas) show(undefined);
			else if (instance.setup.mode !== "tui") showAsLines(key, factory, show);
		},
	};
}

/** @param {Instance} instance @param {string} path */
function editing(instance, path) {
	/** Returns the component that replaces the editor, if one does, and has it drawn again soon. */
	function replaced() {
		const canvas = openCanvasOf(instance);
		if (canvas?.editor.component) canvas.requestFrame();
		return canvas?.editor.component;
	}

	return {
		/** @param {string} text */
		setEditorText(text) {
			const editor = replaced();
			if (editor) editor.setText(text);
			else instance.now("ui.draft", { text });
		},
		/** @param {string} text */
		pasteToEditor(text) {
			const editor = replaced();
			if (editor) editor.handleInput(`\x1b[200~${text.replaceAll("\x1b", "")}\x1b[201~`);
			else instance.now("ui.paste", { text });
		},
		getEditorText() {
			const editor = openCanvasOf(instance)?.editor;
			return editor?.component ? editor.text() : instance.now("ui.readDraft");
		},
		setEditorComponent: (/** @type {Function} */ factory) => canvasOf(instance)?.editor.replace(path, factory),
		getEditorComponent: () => openCanvasOf(instance)?.editor.factory,
		addAutocompleteProvider: (/** @type {any} */ wrap) => canvasOf(instance)?.completions.add(wrap),
	};
}

/** @param {Canvas} canvas @param {string} path */
function footerData(canvas, path) {
	const { instance } = canvas;
	return {
		getGitBranch: () => canvas.state.branch || null,
		getExtensionStatuses: () => stateOf(instance).statuses,
		getAvailableProviderCount() {
			const models = modelRegistry(instance, path).getAvailable();
			return new Set(models.map((/** @type {any} */ model) => model.provider)).size;
		},
		/** @param {() => void} listener */
		onBranchChange(listener) {
			canvas.branchListeners.add(listener);
			return () => void canvas.branchListeners.delete(listener);
		},
	};
}

/** Returns the calls that need the terminal. Elsewhere they do nothing, as in Pi.
 * @param {Instance} instance @param {string} path @param {AbortSignal} [signal] */
function components(instance, path, signal) {
	/** @template {unknown[]} A @param {(canvas: Canvas, ...args: A) => void} change @returns {(...args: A) => void} */
	function setter(change) {
		return (...args) => {
			const canvas = canvasOf(instance);
			if (!canvas) return;
			change(canvas, ...args);
			canvas.requestFrame();
		};
	}

	return {
		/** @param {Function} factory @param {import("./canvas/dialogs.js").Options} [options] */
		async custom(factory, options) {
			const canvas = canvasOf(instance);
			if (!canvas) return undefined;
			return prompt(instance, "custom", undefined, () => canvas.dialogs.show(path, factory, options ?? {}, signal));
		},
		/** @param {import("./canvas/keyboard.js").Listener} listener */
		onTerminalInput: (listener) => canvasOf(instance)?.keyboard.listen(path, listener) ?? (() => {}),
		setHeader: setter((canvas, /** @type {Function | undefined} */ factory) => {
			canvas.headerId++;
			canvas.setPart("header", { path, call: "ui.setHeader", place: "header" }, factory);
		}),
		setFooter: setter((canvas, /** @type {Function | undefined} */ factory) => {
			canvas.setPart("footer", { path, call: "ui.setFooter", place: "footer" }, factory, footerData(canvas, path));
		}),
		setWorkingMessage: setter((canvas, /** @type {unknown} */ message) => {
			canvas.working.message = String(message ?? "");
		}),
		setWorkingVisible: setter((canvas, /** @type {boolean} */ visible) => {
			canvas.working.hidden = !visible;
		}),
		setWorkingIndicator: setter((canvas, /** @type {{ frames?: unknown[], intervalMs?: number } | undefined} */ options) => {
			canvas.working.frames = options?.frames?.map(String);
			canvas.working.interval = Number(options?.intervalMs) || INDICATOR_INTERVAL;
		}),
		setHiddenThinkingLabel: setter((canvas, /** @type {unknown} */ label) => {
			canvas.thoughtLabel = String(label ?? "");
		}),
		setToolsExpanded: setter((canvas, /** @type {boolean} */ expanded) => {
			canvas.expanded = Boolean(expanded);
		}),
		getToolsExpanded: () => openCanvasOf(instance)?.expanded ?? false,
	};
}

/** @param {Instance} instance @param {string} path @param {AbortSignal} [signal] */
export function createUI(instance, path, signal) {
	return {
		...dialogs(instance, signal),
		...panels(instance, path),
		...editing(instance, path),
		...components(instance, path, signal),
		...theming(instance, path),
		notify: (/** @type {unknown} */ text, level = "info") => instance.now("ui.notify", { text: String(text), level }),
		setTitle: (/** @type {string} */ text) => instance.now("ui.title", { text }),
		get theme() {
			return themeOf(instance);
		},
	};
}
