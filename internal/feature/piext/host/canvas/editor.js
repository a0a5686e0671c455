// The editor, as extensions see it: pith's own, or a component that replaces it.
import { themeOf } from "../theme.js";
import { describe } from "../wire.js";
import { keybindings } from "./keybindings.js";

/** @typedef {import("./canvas.js").Canvas} Canvas */

/** The actions that a CustomEditor passes on through its actionHandlers. */
const ACTIONS = [
	"app.clear", "app.suspend", "app.editor.external", "app.tools.expand", "app.thinking.cycle", "app.thinking.toggle",
	"app.model.select", "app.model.cycleForward", "app.model.cycleBackward", "app.message.copy", "app.message.dequeue",
	"app.session.new", "app.session.tree", "app.session.fork", "app.session.resume",
];

/** @param {any} theme */
function editorTheme(theme) {
	const painter = (/** @type {string} */ role) => (/** @type {string} */ text) => theme.fg(role, text);
	const accent = painter("accent");
	const muted = painter("muted");
	return {
		borderColor: painter("borderMuted"),
		selectList: { selectedPrefix: accent, selectedText: accent, description: muted, scrollInfo: muted, noMatch: muted },
	};
}

export class ReplacedEditor {
	/** It is undefined while pith's own editor is in use.
	 * @type {any} */
	component;
	/** @type {Function | undefined} */
	factory;
	#path = "";
	#revision = 0;
	/** The last text that could be read from the component. */
	#text = "";
	/** A draft that starts with a "!" which the user has not typed there, such as one in a folded paste. */
	#seemingCommand = "";

	/** @param {Canvas} canvas */
	constructor(canvas) {
		this.canvas = canvas;
		/** This has the focus for pith's own editor. Extensions recognise an editor by these methods. */
		this.standIn = {
			render: () => [],
			invalidate() {},
			handleInput(/** @type {string} */ data) {
				canvas.keyboard.passed += data;
			},
			getText: () => canvas.instance.now("ui.readDraft"),
			setText: (/** @type {string} */ text) => canvas.instance.now("ui.draft", { text }),
		};
	}

	focusTarget() {
		return this.component ?? this.standIn;
	}

	/** @param {any} component */
	is(component) {
		return component === this.standIn || (component !== undefined && component === this.component);
	}

	/** Puts a factory's component in the editor's place, or without one, brings pith's own back. The draft stays.
	 * @param {string} path @param {Function | undefined} factory */
	replace(path, factory) {
		const { canvas } = this;
		if (!factory && !this.component) return;
		const next = factory?.(canvas.tui, editorTheme(themeOf(canvas.instance)), keybindings());
		if (factory && (typeof next?.getText !== "function" || typeof next.setText !== "function")) {
			throw new Error("the factory of setEditorComponent must return an editor, which has getText and setText");
		}
		const previous = this.focusTarget();
		if (this.component) this.#act("");
		this.dispose();
		this.component = next;
		this.factory = factory;
		this.#path = path;
		this.#handOverFocus(previous);
		const draft = canvas.instance.now("canvas.swapEditor", { replaced: Boolean(next) });
		this.#guard(() => this.#connect(next));
		this.update({ draft });
	}

	/** @param {any} previous */
	#handOverFocus(previous) {
		const { tui } = this.canvas;
		for (const overlay of tui.overlayStack) {
			if (overlay.preFocus === previous) overlay.preFocus = this.focusTarget();
		}
		if (tui.getFocusedComponent() === previous) tui.setFocus(this.focusTarget());
		this.canvas.requestFrame();
	}

	/** @param {any} editor */
	#connect(editor) {
		const { keyboard, completions, instance } = this.canvas;
		editor.onSubmit = (/** @type {string} */ text) => this.#submit("tui.input.submit", text);
		editor.setAutocompleteProvider?.(completions.provider);
		if (editor.borderColor) {
			editor.borderColor = (/** @type {string} */ text) => themeOf(instance).fg(this.#isCommand() ? "bashMode" : "borderMuted", text);
		}
		if (!(editor.actionHandlers instanceof Map)) return;
		for (const action of ACTIONS) editor.actionHandlers.set(action, () => this.#act(action));
		editor.actionHandlers.set("app.message.followUp", () => this.#submit("app.message.followUp", this.text()));
		editor.onEscape ??= () => this.#act("app.interrupt");
		editor.onCtrlD ??= () => this.#act("app.exit");
		editor.onPasteImage ??= () => this.#act("app.clipboard.pasteImage");
		editor.onExtensionShortcut ??= (/** @type {string} */ data) => {
			if (keyboard.isReserved) keyboard.passed += data;
			return keyboard.isReserved;
		};
	}

	#isCommand() {
		return this.component?.getText().startsWith("!");
	}

	/** Pi's editor trims and unfolds what it submits. That must not turn a prompt into a command for the shell. */
	beforeKey() {
		this.#guard(() => {
			this.#seemingCommand = this.#isCommand() ? "" : this.text().trim();
		});
	}

	/** @param {string} action @param {string} text */
	#submit(action, text) {
		const isProse = text.startsWith("!") && text.trim() === this.#seemingCommand;
		this.#act(action, isProse ? ` ${text}` : text);
		this.component?.addToHistory?.(text);
		this.component?.setText("");
		this.canvas.requestFrame();
	}

	/** @param {string} action @param {string} text */
	#act(action, text = this.text()) {
		const draft = { text, revision: this.#revision };
		this.canvas.instance.now("canvas.act", { action, draft, number: this.canvas.nextNumber() });
	}

	/** Returns the draft of the component, with its pastes unfolded. */
	text() {
		try {
			this.#text = String(this.component.getExpandedText?.() ?? this.component.getText());
		} catch {
			// The last text that it gave is better than none.
		}
		return this.#text;
	}

	/** @param {{ draft?: import("./canvas.js").Draft, history?: string[] }} state */
	update({ draft, history }) {
		this.#guard(() => {
			if (draft) {
				this.#revision = draft.revision;
				this.#text = draft.text;
				if (this.text() !== draft.text) this.component.setText(draft.text);
			}
			for (const prompt of history ?? []) this.component.addToHistory?.(prompt);
		});
	}

	/** Runs work if there is a component, and removes the component if that fails.
	 * @template T @param {() => T} work @returns {T | undefined} */
	#guard(work) {
		try {
			return this.component ? work() : undefined;
		} catch (error) {
			this.fail(error);
			return undefined;
		}
	}

	/** Brings pith's own editor back, with the draft that pith has last heard of.
	 * @param {unknown} error */
	fail(error) {
		const previous = this.component;
		this.canvas.instance.report(this.#path, "its editor", describe(error));
		this.dispose();
		this.#handOverFocus(previous);
		this.canvas.instance.now("canvas.swapEditor", { replaced: false });
	}

	render() {
		return this.#guard(() => this.canvas.linesOf(this.component));
	}

	draft() {
		return this.component && { text: this.text(), revision: this.#revision };
	}

	dispose() {
		const { component } = this;
		this.component = undefined;
		this.factory = undefined;
		this.canvas.attempt(this.#path, "its editor", () => component?.dispose?.());
	}
}
