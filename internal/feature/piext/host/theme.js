// The theme, as extensions see it. Colouring text needs none of Pi's code. The rest of Pi's Theme is loaded when it is used.
import { Instance } from "./instance.js";
import { requireFromAgent } from "./pi.js";
import { describe } from "./wire.js";

/** @typedef {{ value: string, on?: string, off?: string }} Colour */
/** A theme as pith describes it. Outside the terminal it has no roles, and changes no text.
 * @typedef {{ name: string, path?: string, appearance?: string, trueColour?: boolean, roles?: Record<string, Colour> }} Description */

const THEME_MODULE = "modes/interactive/theme/theme.js";
const TOKENS_MODULE = "modes/interactive/theme/theme-tokens.js";
const FAINT = "faint";

/** The codes that start and end each attribute. */
const ATTRIBUTES = { bold: [1, 22], italic: [3, 23], underline: [4, 24], inverse: [7, 27], strikethrough: [9, 29] };

/** The backgrounds that pith's transcript shows only with the setting messageBackground. */
const BANDS = new Set(["userMessageBg", "customMessageBg", "toolPendingBg", "toolSuccessBg", "toolErrorBg"]);

/** @type {WeakMap<object, Description>} */
const descriptions = new WeakMap();
/** @type {Set<() => void>} */
const listeners = new Set();
/** The theme in force. It is fetched when it is first used after a change.
 * @type {any} */
let inForce;

/** Puts text into a style, which goes on after an inner style of the same kind has ended.
 * @param {unknown} text @param {string} [on] @param {string} [off] */
function styled(text, on, off) {
	if (!on || !off) return `${text}`;
	return on + `${text}`.replaceAll(off, off + on) + off;
}

/** @returns {string[]} */
function allRoles() {
	return Object.keys(requireFromAgent(TOKENS_MODULE).THEME_TOKENS);
}

/** Builds Pi's own Theme with the colours of one of pith's.
 * @param {Description} description */
function buildPiTheme({ name, path, appearance, trueColour, roles }) {
	const { Theme } = requireFromAgent(THEME_MODULE);
	/** @type {Record<string, string | number>} */
	const colours = {};
	const dim = [];
	for (const role of allRoles()) {
		const value = roles?.[role]?.value ?? "";
		if (value === FAINT) {
			dim.push(role);
			colours[role] = "";
		} else {
			colours[role] = /^\d+$/.test(value) ? Number(value) : value;
		}
	}
	// The constructor sorts the roles into foregrounds and backgrounds itself.
	return new Theme(colours, {}, trueColour ? "truecolor" : "256color", { name, sourcePath: path, appearance, dim });
}

/** Returns the members of a Theme that draw. They write the very sequences that pith writes.
 * @param {Description} description */
function drawingWith({ name, path, appearance, trueColour, roles }) {
	/** @param {string} role @returns {Partial<Colour>} */
	function colour(role) {
		if (roles && !Object.hasOwn(roles, role)) throw new Error(`the theme has no colour named ${role}`);
		return roles?.[role] ?? {};
	}
	/** @param {string} role @param {unknown} text */
	function paint(role, text) {
		const { on, off } = colour(role);
		return styled(text, on, off);
	}
	/** @param {string} role @param {string} reset */
	const opening = (role, reset) => colour(role).on ?? (roles ? reset : "");
	/** @type {Record<string, unknown>} */
	const members = {
		name,
		sourcePath: path,
		sourceInfo: undefined,
		appearance: appearance ?? "dark",
		fg: paint,
		bg: paint,
		getFgAnsi: (/** @type {string} */ role) => opening(role, "\x1b[39m"),
		getBgAnsi: (/** @type {string} */ role) => opening(role, "\x1b[49m"),
		getColorMode: () => (trueColour ? "truecolor" : "256color"),
	};
	for (const [attribute, [on, off]] of Object.entries(ATTRIBUTES)) {
		members[attribute] = (/** @type {unknown} */ text) => (roles ? styled(text, `\x1b[${on}m`, `\x1b[${off}m`) : `${text}`);
	}
	if (!roles) members.style = (/** @type {string} */ text) => text;
	return members;
}

/** Returns an instance of Pi's Theme, whose code is loaded only for a member that [drawingWith] lacks.
 * @param {Description} description @returns {any} */
function createTheme(description) {
	/** @type {any} */
	let full;
	const load = () => (full ??= buildPiTheme(description));
	const theme = new Proxy(drawingWith(description), {
		get(members, key) {
			const isProbe = typeof key === "symbol" || key === "then" || key === "toJSON";
			return isProbe || key in members ? Reflect.get(members, key) : load()[key];
		},
		has: (members, key) => key in members || key in load(),
		getPrototypeOf: () => Object.getPrototypeOf(load()),
	});
	descriptions.set(theme, description);
	return theme;
}

function current() {
	inForce ??= createTheme(Instance.latest?.now("ui.theme") ?? { name: "system" });
	return inForce;
}

/** This stands for whichever theme is in force, so a component that keeps it follows a change.
 * @type {any} */
const live = new Proxy({}, {
	get: (_, key) => current()[key],
	has: (_, key) => key in current(),
	getPrototypeOf: () => Object.getPrototypeOf(current()),
	ownKeys: () => Reflect.ownKeys(current()),
	getOwnPropertyDescriptor: (_, key) => Reflect.getOwnPropertyDescriptor(current(), key),
});

/** The theme in force, without the backgrounds of messages and tool calls.
 * @type {any} */
export const themeWithoutBands = new Proxy(live, {
	get(theme, key) {
		if (key === "bg") {
			return (/** @type {string} */ role, /** @type {string} */ text) => (BANDS.has(role) ? text : theme.bg(role, text));
		}
		if (key === "getBgAnsi") return (/** @type {string} */ role) => (BANDS.has(role) ? "" : theme.getBgAnsi(role));
		return theme[key];
	},
});

// Pi's own components read the theme from here. Pi's initTheme writes here, and must not replace pith's theme.
for (const scope of ["@earendil-works", "@mariozechner"]) {
	Object.defineProperty(globalThis, Symbol.for(`${scope}/pi-coding-agent:theme`), { get: current, set() {} });
}

/** Returns the theme in force, for ctx.ui.theme and for components.
 * @param {Instance} _instance @returns {any} */
export function themeOf(_instance) {
	return live;
}

/** Has a function called whenever another theme has come into force. It returns the function that ends this.
 * @param {() => void} listener */
export function onThemeChange(listener) {
	listeners.add(listener);
	return () => void listeners.delete(listener);
}

function themeChanged() {
	inForce = undefined;
	for (const listener of listeners) listener();
}

export const methods = { themeChanged };

/** Returns the colour that one of Pi's opening sequences sets.
 * @param {string} sequence */
function valueOf(sequence) {
	const [, index, ...channels] = /[34]8;(?:5;(\d+)|2;(\d+);(\d+);(\d+))m/.exec(sequence) ?? [];
	if (index !== undefined) return index;
	if (channels.length > 0) return `#${Buffer.from(channels.map(Number)).toString("hex")}`;
	return sequence.includes("\x1b[2m") ? FAINT : "";
}

/** Describes a Theme for pith, also one that an extension has built.
 * @param {any} theme @returns {Description} */
function describeTheme(theme) {
	const known = descriptions.get(theme === live ? current() : theme);
	if (known) return known;
	if (typeof theme?.getFgAnsi !== "function") throw new Error("setTheme needs the name of a theme, or a Theme");
	/** @type {Record<string, Colour>} */
	const roles = {};
	for (const role of allRoles()) {
		const sequence = role.endsWith("Bg") ? theme.getBgAnsi(role) : theme.getFgAnsi(role);
		roles[role] = { value: valueOf(sequence) };
	}
	return { name: theme.name ?? "", path: theme.sourcePath, appearance: theme.appearance, roles };
}

/** Returns the part of ctx.ui that lists and sets themes.
 * @param {Instance} instance @param {string} _path */
export function theming(instance, _path) {
	return {
		/** @param {string} name */
		getTheme(name) {
			try {
				return createTheme(instance.now("ui.findTheme", { text: name }));
			} catch {
				return undefined;
			}
		},
		getAllThemes: () => instance.now("ui.themes").map((/** @type {Description} */ { name, path }) => ({ name, path })),
		/** @param {any} theme a name, or a Theme */
		setTheme(theme) {
			try {
				instance.now("ui.useTheme", typeof theme === "string" ? { name: theme } : describeTheme(theme));
			} catch (error) {
				return { success: false, error: describe(error) };
			}
			inForce = undefined; // The caller may draw before pith's word of the change has been read.
			return { success: true };
		},
	};
}
