// ctx.ui.addAutocompleteProvider: the providers that extensions stack on pith's own completions.
import { describe } from "../wire.js";

/** @typedef {import("./canvas.js").Canvas} Canvas */
/** Only pith's own items have the last two members: their text, and the text before the cursor that they were found for.
 * @typedef {{ value: string, label: string, description?: string, insert?: string, foundFor?: string }} Item */
/** @typedef {{ items: Item[], prefix: string }} Suggestions */

/** As in Pi, a word with one of these is offered to the providers while it is typed. */
const TRIGGERS = "@#";
const MOST_ITEMS = 50;

/** @param {string[]} lines @param {number} line @param {number} column */
function textBefore(lines, line, column) {
	return [...lines.slice(0, line), (lines[line] ?? "").slice(0, column)].join("\n");
}

/** Returns the arguments that name the end of a text.
 * @param {string} text @returns {[string[], number, number]} */
function endOf(text) {
	const lines = text.split("\n");
	return [lines, lines.length - 1, lines[lines.length - 1].length];
}

/** Returns what replaces the prefix. Pi's items lack the slash of a command, and the space after a command or a file.
 * @param {Item} item @param {string} prefix @param {string} before the text up to the cursor */
function insertionOf(item, prefix, before) {
	if (item.insert?.trim().replace(/^\//, "") === item.value.replace(/^\//, "")) return item.insert;
	if (prefix === before && /^\/[^/\s]*$/.test(prefix)) return `/${item.value.replace(/^\//, "")} `;
	if (prefix.startsWith("@") && !item.label.endsWith("/")) return `${item.value} `;
	return item.value;
}

/** Reports whether the user has typed on since an item was found. Pi's editor keeps a list until pith has sent the next, and Enter
 * would run the selected command of that old list in place of the one that was typed.
 * @param {Item} item @param {string} before */
function isOvertaken({ foundFor }, before) {
	if (foundFor === undefined || foundFor === before) return false;
	return before.startsWith(foundFor) || foundFor.startsWith(before);
}

export class Completions {
	#isExtended = false;
	/** The results that pith's own provider has returned.
	 * @type {WeakMap<object, string>} */
	#own = new WeakMap();
	/** @type {AbortController | undefined} */
	#search;
	/** @type {{ before: string, found: Suggestions } | undefined} */
	#latest;

	/** @param {Canvas} canvas */
	constructor(canvas) {
		this.canvas = canvas;
		/** The topmost provider.
		 * @type {any} */
		this.provider = {
			getSuggestions: this.#ownSuggestions.bind(this),
			applyCompletion,
			shouldTriggerFileCompletion: () => true,
		};
	}

	/** @param {string[]} lines @param {number} line @param {number} column @param {{ signal?: AbortSignal, force?: boolean }} [options] */
	async #ownSuggestions(lines, line, column, options) {
		const before = textBefore(lines, line, column);
		const params = { before, forced: Boolean(options?.force) };
		const { items, prefix } = await this.canvas.instance.ask("canvas.suggest", params, options?.signal);
		if (!items?.length) return null;
		const isCommand = prefix === before && /^\/[^/\s]*$/.test(prefix) && items[0].label.startsWith("/");
		const valueOf = (/** @type {string} */ insert) => insert.trim().slice(isCommand ? 1 : 0);
		const asInPi = (/** @type {any} */ item) => ({ ...item, value: valueOf(item.insert), foundFor: before });
		const found = { prefix, items: items.map(asInPi) };
		this.#own.set(found, JSON.stringify(found));
		return found;
	}

	/** @param {(current: any) => any} wrap */
	add(wrap) {
		const next = wrap(this.provider);
		if (typeof next?.getSuggestions !== "function") throw new Error("the factory of addAutocompleteProvider must return a provider");
		next.triggerCharacters = [...new Set([...(this.provider.triggerCharacters ?? []), ...(next.triggerCharacters ?? [])])];
		this.provider = next;
		this.#isExtended = true;
		this.canvas.editor.component?.setAutocompleteProvider?.(next);
		this.canvas.requestFrame();
	}

	triggers() {
		return this.#isExtended ? TRIGGERS + this.provider.triggerCharacters.join("") : "";
	}

	/** Returns the suggestions for pith's own editor, or null if they are just pith's own.
	 * @param {string} before @param {boolean} force */
	async suggest(before, force) {
		this.#search?.abort();
		this.#search = new AbortController();
		const { signal } = this.#search;
		const overtaken = new Promise((resolve) => signal.addEventListener("abort", resolve));
		try {
			const found = await Promise.race([this.provider.getSuggestions(...endOf(before), { signal, force }), overtaken]);
			if (signal.aborted || !found?.items) return { items: [] };
			if (this.#own.get(found) === JSON.stringify(found)) return null;
			this.#latest = { before, found };
			const shown = (/** @type {Item} */ item) => ({ label: String(item.label ?? item.value), description: String(item.description ?? "") });
			return { items: found.items.slice(0, MOST_ITEMS).map(shown) };
		} catch (error) {
			if (!signal.aborted) this.canvas.instance.report("an extension", "its completions", describe(error));
			return null;
		}
	}

	/** Returns the text before the cursor as one of the latest suggestions changes it.
	 * @param {number} index */
	accept(index) {
		if (!this.#latest) throw new Error("there is nothing to complete");
		const { before, found } = this.#latest;
		return this.provider.applyCompletion(...endOf(before), found.items[index], found.prefix).lines.join("\n");
	}
}

/** @param {string[]} lines @param {number} line @param {number} column @param {Item} item @param {string} prefix */
function applyCompletion(lines, line, column, item, prefix) {
	const before = textBefore(lines, line, column);
	if (isOvertaken(item, before)) return { lines, cursorLine: line, cursorCol: column };
	const after = lines.join("\n").slice(before.length);
	const completed = before.slice(0, Math.max(before.length - prefix.length, 0)) + insertionOf(item, prefix, before);
	const [, cursorLine, cursorCol] = endOf(completed);
	return { lines: (completed + after).split("\n"), cursorLine, cursorCol };
}
