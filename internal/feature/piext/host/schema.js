// A helper for the schemas of tools. Pi's own is in a module that loads all of its providers.
import { requirePi } from "./pi.js";

/** Returns the schema of a string that is one of the values.
 * @param {readonly string[]} values @param {{ description?: string, default?: string }} [options] */
export function StringEnum(values, options) {
	/** @type {Record<string, unknown>} */
	const schema = { type: "string", enum: values };
	if (options?.description) schema.description = options.description;
	if (options?.default) schema.default = options.default;
	return requirePi("typebox").Type.Unsafe(schema);
}
