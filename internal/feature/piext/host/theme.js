// The theme, as extensions see it.

/** @typedef {import("./instance.js").Instance} Instance */

/** Each of its functions returns the text that it is given, which comes last.
 * @type {any} */
const theme = new Proxy({ name: "plain" }, {
	get(known, name) {
		if (name in known || typeof name === "symbol" || name === "then" || name === "toJSON") return Reflect.get(known, name);
		if (name.endsWith("Color")) return () => (/** @type {string} */ text) => text;
		return (/** @type {string[]} */ ...args) => (name.endsWith("Ansi") ? "" : args.at(-1));
	},
});

/** Returns the theme in force, for ctx.ui.theme and for components.
 * @param {Instance} _instance @returns {any} */
export function themeOf(_instance) {
	return theme;
}

/** Returns the part of ctx.ui that lists and sets themes.
 * @param {Instance} instance @param {string} path */
export function theming(instance, path) {
	return {
		getTheme: () => undefined,
		getAllThemes: () => [],
		setTheme: instance.lacking(path, "ui.setTheme", { success: false, error: "pith does not let extensions change the theme" }),
	};
}
