// The renderers with which extensions draw messages, entries and calls in the transcript.
import { keyHint, keyText } from "./canvas/hints.js";
import { shareKeys, useKeys } from "./canvas/keybindings.js";
import { DEADLINE_MS, guarded } from "./guard.js";
import { hasLoadedHints } from "./imports.js";
import { requireFromAgent } from "./pi.js";
import { themeOf, themeWithoutBands } from "./theme.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {{ kind: "call" | "message" | "entry" | "markdown", name: string } & Record<string, any>} Piece */
/** @typedef {{ pieces: Piece[], serial: number, width: number, live: boolean, expanded: boolean, backgrounds: boolean,
 *   keys?: Record<string, string[]> }} Sheet */
/** What the renderers of one call keep between drawings.
 * @typedef {{ serial: number, state: object, head?: any, body?: any, ended: boolean, stale: boolean, drawing: boolean }} Row */

const DEFAULT_MARKDOWN_TYPES = ["user", "assistant", "assistant-thinking"];
const BUILT_IN_TOOLS = new Set(["read", "bash", "edit", "write", "grep", "find", "ls"]);
const MAX_LINES = 20000;
const MAX_ROWS = 100;
/** pith puts a sign of this width before a call that has no frame of its own. */
const SIGN_WIDTH = 2;

/** The latest calls of each session, oldest first.
 * @type {WeakMap<Instance, Map<string, Row>>} */
const rowsOf = new WeakMap();

/** Returns the part of the API that registers renderers.
 * @param {Instance} instance @param {string} path */
export function rendering(instance, path) {
	let resolvers = 0;
	/** @param {string} kind @param {string} name @param {unknown} draw @param {string[]} names what it draws */
	function register(kind, name, draw, names) {
		if (typeof draw !== "function") throw new Error(`its renderer for ${name} is not a function`);
		instance.register("renderers", `${kind} ${name} ${path}`, path, { kind, names, draw });
	}
	return {
		registerMessageRenderer: (/** @type {string} */ type, /** @type {unknown} */ draw) => register("message", type, draw, [type]),
		registerEntryRenderer: (/** @type {string} */ type, /** @type {unknown} */ draw) => register("entry", type, draw, [type]),
		/** @param {unknown} resolve */
		registerToolRenderer(resolve) {
			resolvers++;
			register("call", `tools (${resolvers})`, resolve, ["*"]);
		},
		/** @param {unknown} transform @param {{ messageTypes?: string[] }} [options] */
		registerMarkdownTransformer(transform, options) {
			register("markdown", "Markdown", transform, [...(options?.messageTypes ?? DEFAULT_MARKDOWN_TYPES)]);
		},
	};
}

/** Returns the names that have a renderer, by the kind of piece. pith sends no other piece.
 * @param {Instance} instance */
export function drawable({ registered }) {
	const tools = [...registered.tools.values()].filter((tool) => tool.renderCall || tool.renderResult);
	/** @type {Record<string, string[]>} */
	const names = { call: tools.map((tool) => tool.name), message: [], entry: [], markdown: [] };
	for (const renderer of registered.renderers.values()) names[renderer.kind].push(...renderer.names.map(String));
	return names;
}

/** Returns the renderers for a piece, in the order in which their extensions were loaded.
 * @param {Instance} instance @param {string} kind @param {string} name */
function renderersFor(instance, kind, name) {
	const all = [...instance.registered.renderers.values()];
	return all.filter((renderer) => renderer.kind === kind && renderer.names.includes(name));
}

/** @param {Instance} instance @param {Sheet} sheet */
function themeFor(instance, sheet) {
	return sheet.backgrounds ? themeOf(instance) : themeWithoutBands;
}

/** What every renderer is told. pith pads lines itself, if the user wants that.
 * @param {Sheet} sheet */
function optionsFor(sheet) {
	return { expanded: sheet.expanded, outputPad: 0, keyText, keyHint };
}

/** @param {any} component @param {number} width @returns {string[] | undefined} */
function linesOf(component, width) {
	if (!component) return undefined;
	if (typeof component.render !== "function") throw new Error("it has not returned a component");
	const lines = component.render(Math.max(width, 1)).slice(0, MAX_LINES);
	return lines.flatMap((/** @type {unknown} */ line) => String(line).toWellFormed().split("\n"));
}

/** Draws a custom message or a custom entry.
 * @param {Instance} instance @param {Piece} piece @param {Sheet} sheet @param {object} subject */
function drawCustom(instance, piece, sheet, subject) {
	const [found] = renderersFor(instance, piece.kind, piece.name);
	if (!found) return {};
	const draw = () => linesOf(found.draw(subject, optionsFor(sheet), themeFor(instance, sheet)), sheet.width);
	return { body: guarded(instance, { path: found.path, name: piece.name }, draw) };
}

/** @param {Instance} instance @param {Piece} piece @param {Sheet} sheet */
function drawMessage(instance, piece, sheet) {
	const blocks = piece.message.content ?? [];
	// pith stores a text as one block, and renderers expect the text that their extension has sent.
	const isText = blocks.every((/** @type {any} */ block) => block.type === "text") && blocks.length <= 1;
	const content = isText ? (blocks[0]?.text ?? "") : blocks;
	return drawCustom(instance, piece, sheet, { ...piece.message, content });
}

/** @param {Instance} instance @param {Piece} piece @param {Sheet} sheet */
function drawMarkdown(instance, piece, sheet) {
	const context = {
		messageType: piece.name,
		isStreaming: sheet.live,
		availableWidth: sheet.width,
		messageId: piece.id,
		timestamp: piece.id && piece.timestamp ? new Date(piece.timestamp).toISOString() : undefined,
	};
	let text = piece.text ?? "";
	for (const { path, draw } of renderersFor(instance, "markdown", piece.name)) {
		const transformed = guarded(instance, { path, name: "Markdown" }, () => draw(text, context));
		if (typeof transformed === "string") text = transformed.toWellFormed();
	}
	return { text };
}

/** Returns a function of Pi's that draws a built-in tool, for a resolver to build on. Unless it does, pith draws the tool.
 * @param {string} name @param {"renderCall" | "renderResult"} slot */
function builtIn(name, slot) {
	/** @param {unknown[]} args */
	function draw(...args) {
		shareKeys();
		return requireFromAgent("core/tools/renderers/index.js").createAllToolRenderers()[name][slot](...args);
	}
	return Object.assign(draw, { isBuiltIn: true });
}

/** Returns the functions that draw a tool's calls, and the extension that has decided on them.
 * @param {Instance} instance @param {string} name @returns {{ path: string, chosen: any }} */
function resolveTool(instance, name) {
	const resolvers = renderersFor(instance, "call", "*");
	const tool = instance.registered.tools.get(name);
	let path = tool?.path ?? "";
	/** @param {number} index @returns {any} */
	function resolve(index) {
		if (index < resolvers.length) {
			/** @type {unknown} */
			let offered;
			const chosen = resolvers[index].draw(name, () => {
				offered = resolve(index + 1);
				return offered;
			});
			if (chosen !== offered) path = resolvers[index].path;
			return chosen;
		}
		if (!BUILT_IN_TOOLS.has(name)) return tool;
		const renderCall = tool?.renderCall ?? builtIn(name, "renderCall");
		return { ...tool, renderCall, renderResult: tool?.renderResult ?? builtIn(name, "renderResult") };
	}
	if (resolvers.length === 0) return { path, chosen: tool };
	const chosen = guarded(instance, { path: resolvers[0].path, name: "tools" }, () => resolve(0));
	return { path, chosen };
}

/** Returns the row of a call. Some servers use an id again, so the arguments are part of its key.
 * @param {Instance} instance @param {Piece} piece @param {Sheet} sheet @returns {Row} */
function rowFor(instance, piece, sheet) {
	const rows = rowsOf.get(instance) ?? new Map();
	rowsOf.set(instance, rows);
	const key = JSON.stringify([piece.id, piece.name, piece.arguments]);
	const known = rows.get(key);
	const startsAgain = known?.ended && piece.running && sheet.serial > known.serial;
	if (known && !startsAgain) return known;
	const row = { serial: 0, state: {}, ended: false, stale: false, drawing: false };
	if (sheet.expanded && !sheet.live) return row; // The pager's rows must not push out those that are running.
	rows.set(key, row);
	for (const [oldKey, old] of rows) {
		if (rows.size <= MAX_ROWS) break;
		if (old.ended) rows.delete(oldKey);
	}
	return row;
}

/** @param {Instance} instance @param {Piece} piece @param {Sheet} sheet @param {Row} row */
function contextFor(instance, piece, sheet, row) {
	return {
		...optionsFor(sheet),
		args: piece.arguments ?? {},
		toolCallId: piece.id ?? "",
		state: row.state,
		cwd: instance.setup.cwd,
		executionStarted: true,
		argsComplete: true,
		isPartial: Boolean(piece.running),
		isError: Boolean(piece.message?.isError),
		durationMs: piece.running ? undefined : piece.message?.durationMs,
		showImages: false,
		invalidate() {
			const tellsPith = !row.stale && !row.drawing && !row.ended;
			row.stale = true;
			if (tellsPith) instance.ask("ui.redraw", { text: piece.id }).catch(() => {}); // The session may have ended.
		},
	};
}

/** @param {Instance} instance @param {Piece} piece @param {Sheet} sheet */
function drawCall(instance, piece, sheet) {
	const { path, chosen } = resolveTool(instance, piece.name);
	const own = (/** @type {any} */ draw) => (draw?.isBuiltIn ? undefined : draw);
	const renderCall = own(chosen?.renderCall);
	const renderResult = piece.message && own(chosen?.renderResult);
	if (!renderCall && !renderResult) return {};
	const row = rowFor(instance, piece, sheet);
	if (sheet.live && sheet.serial < row.serial) return {};
	row.serial = sheet.serial;
	row.ended = !piece.running;

	const theme = themeFor(instance, sheet);
	const context = contextFor(instance, piece, sheet, row);
	const result = { content: piece.message?.content ?? [], details: piece.message?.details };
	const options = { expanded: sheet.expanded, isPartial: context.isPartial };
	/** @param {() => any} work */
	const attempt = (work) => guarded(instance, { path, name: piece.name }, work);
	function build() {
		row.stale = false;
		row.head = renderCall && attempt(() => renderCall(context.args, theme, { ...context, lastComponent: row.head }));
		row.body = renderResult && attempt(() => renderResult(result, options, theme, { ...context, lastComponent: row.body }));
	}
	row.drawing = true;
	build();
	if (row.stale) build(); // One of the two has changed what the other shows.
	const framed = chosen.renderShell === "self";
	const head = row.head && attempt(() => linesOf(row.head, framed ? sheet.width : sheet.width - SIGN_WIDTH));
	const body = row.body && attempt(() => linesOf(row.body, sheet.width));
	row.stale = false;
	row.drawing = false;
	return { head, body, framed };
}

/** @type {Record<Piece["kind"], (instance: Instance, piece: Piece, sheet: Sheet) => object>} */
const drawers = {
	call: drawCall,
	message: drawMessage,
	entry: (instance, piece, sheet) => drawCustom(instance, piece, sheet, piece.entry),
	markdown: drawMarkdown,
};

/** Sends a drawing for each piece, from the last to the first. It does not wait for handlers, which may wait for the user.
 * @param {Instance} instance @param {Sheet} sheet @param {import("./wire.js").Call} call */
async function draw(instance, sheet, { update }) {
	useKeys(sheet.keys ?? {});
	if (hasLoadedHints()) shareKeys();
	const deadline = performance.now() + DEADLINE_MS;
	for (const [count, piece] of sheet.pieces.toReversed().entries()) {
		if (count > 0) await new Promise(setImmediate); // Keys and events get their turn during a long sheet.
		if (performance.now() > deadline) return; // pith has drawn the rest itself.
		update(drawers[piece.kind](instance, piece, sheet));
	}
}

export const methods = { draw };
