// The exports of @earendil-works/pi-coding-agent that extensions get from pith, and not from Pi.

/** The file of this folder that has each export, by the export's name. It is loaded when an extension first uses the name.
 * @type {Record<string, string>} */
export const overrides = {
	keyHint: "./canvas/hints.js",
	keyText: "./canvas/hints.js",
};
