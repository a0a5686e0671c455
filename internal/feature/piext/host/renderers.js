// The renderers with which extensions draw messages, entries and calls in the transcript.

/** Returns the part of the API that registers renderers.
 * @param {import("./instance.js").Instance} _instance @param {string} _path */
export function rendering(_instance, _path) {
	const ownRendering = () => {}; // pith draws every message and call itself
	return {
		registerMessageRenderer: ownRendering,
		registerEntryRenderer: ownRendering,
		registerToolRenderer: ownRendering,
		registerMarkdownTransformer: ownRendering,
	};
}
