// ctx.ui: what Pi offers over RPC.
import { lackingOthers } from "./api.js";
import { compose } from "./events.js";
import { themeOf, theming } from "./theme.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {{ signal?: AbortSignal, timeout?: number }} DialogOptions */

const WIDGET_COLUMNS = 80;

/** The components that are widgets now, by key.
 * @type {Map<string, any>} */
const components = new Map();

/** @param {Instance} instance @param {string} path @param {AbortSignal} [signal] */
export function createUI(instance, path, signal) {
	/** @param {string} method @param {{ title: string } & Record<string, unknown>} fields @param {DialogOptions} [options] */
	async function dialog(method, fields, { signal: own, timeout } = {}) {
		const tell = (/** @type {string} */ type) => void compose(instance, { type, reason: "ui_prompt", kind: method, title: fields.title });
		const signals = [signal, own, timeout ? AbortSignal.timeout(Math.ceil(timeout)) : undefined].filter((one) => one !== undefined);
		tell("ui_prompt_start");
		try {
			const answer = (await instance.ask("ui.dialog", { method, ...fields, timeout }, AbortSignal.any(signals))) ?? {};
			return answer.cancelled ? {} : answer; // a client may also send what was selected when the user cancelled
		} finally {
			tell("ui_prompt_end");
		}
	}

	/** @param {string} key @param {any} content lines, or the factory of a component @param {{ placement?: string }} [options] */
	function setWidget(key, content, options) {
		const show = (/** @type {unknown[] | undefined} */ lines) => instance.now("ui.panel", { key, lines: lines?.map(String), place: options?.placement ?? "aboveEditor" });
		components.get(key)?.dispose?.();
		components.delete(key);
		if (typeof content !== "function") return show(content);
		/** @type {any} */
		let component;
		const draw = () => components.get(key) === component && show(component.render(WIDGET_COLUMNS));
		component = content({ requestRender: () => queueMicrotask(draw), terminal: { columns: WIDGET_COLUMNS, rows: 24 } }, themeOf(instance));
		components.set(key, component);
		draw();
	}

	const setEditorText = (/** @type {string} */ text) => instance.now("ui.draft", { text });
	const ui = {
		/** @param {string} title @param {string[]} options @param {DialogOptions} [limits] */
		select: async (title, options, limits) => (options.length > 0 ? (await dialog("select", { title, options }, limits)).value : undefined),
		/** @param {string} title @param {string} message @param {DialogOptions} [limits] */
		confirm: async (title, message, limits) => (await dialog("confirm", { title, message }, limits)).confirmed === true,
		/** @param {string} title @param {string} [placeholder] @param {DialogOptions} [limits] */
		input: async (title, placeholder, limits) => (await dialog("input", { title, placeholder }, limits)).value,
		/** @param {string} title @param {string} [prefill] */
		editor: async (title, prefill) => (await dialog("editor", { title, prefill })).value,
		notify: (/** @type {unknown} */ text, level = "info") => instance.now("ui.notify", { text: String(text), level }),
		setStatus: (/** @type {string} */ key, /** @type {unknown} */ text) => instance.now("ui.panel", { key, lines: text == null ? undefined : [String(text)] }),
		setWidget,
		setTitle: (/** @type {string} */ text) => instance.now("ui.title", { text }),
		setEditorText,
		pasteToEditor: setEditorText,
		get theme() { return themeOf(instance); },
		...theming(instance, path),
		getEditorText: () => "",
		getEditorComponent: () => undefined,
		getToolsExpanded: () => false,
		custom: instance.lacking(path, "ui.custom", Promise.resolve()),
		onTerminalInput: instance.lacking(path, "ui.onTerminalInput", () => {}),
	};
	const terminalOnly = "setWorkingMessage setWorkingVisible setWorkingIndicator setHiddenThinkingLabel setFooter setHeader addAutocompleteProvider setEditorComponent setToolsExpanded";
	return lackingOthers(ui, instance, path, "ui.", terminalOnly);
}
