// A program that prints the module which extensions get in place of the index of one of Pi's packages. An index imports up to 1,700
// files, of which an extension uses few. This facade has the same exports, and imports nothing of Pi's until one of them is used.
import { readFileSync } from "node:fs";
import { createRequire, registerHooks } from "node:module";
import { fileURLToPath } from "node:url";

/** @typedef {import("./lazy.js").Place} Place */

const require = createRequire(import.meta.url);

const PI_MODULE = /\/node_modules\/(?:@earendil-works\/[^/]+\/dist|typebox\/build)\/.*\.m?js$/;
const DEFINITION = /^export (?:async )?(?:function\*?|class|const) ([\w$]+)/gm;

/** These files of pi-ai work only after its index has registered the providers. Those of typebox
 * are part of a cycle of imports, which fails if it is entered through them. */
const NEEDS_INDEX = /\/pi-ai\/dist\/(?!utils\/)|\/typebox\/build\/type\/types\/(?:call|record)\.mjs$/;

/** Returns the place at which each value that the files export is defined.
 * @param {Iterable<string>} files modules that are loaded */
function findDefinitions(files) {
	/** @type {Map<unknown, Place>} */
	const places = new Map();
	for (const file of files) {
		if (NEEDS_INDEX.test(file)) continue;
		for (const [, name] of readFileSync(file, "utf8").matchAll(DEFINITION)) {
			const value = require(file)[name];
			if (Object(value) === value && !places.has(value)) places.set(value, [file, name]);
		}
	}
	return places;
}

/** Returns the statements that export a function, which the real one replaces once it is loaded.
 * @param {string} name @param {Place} place */
function exportFunction(name, place) {
	return `let $${name} = lazyFunction(${JSON.stringify(place)}, (real) => { $${name} = real; }); export { $${name} as ${name} };`;
}

/** @param {string} name @param {any} value @param {string} index @param {Map<unknown, Place>} places */
function exportValue(name, value, index, places) {
	const place = places.get(value) ?? [index, name];
	if (typeof value === "function") return exportFunction(name, place);
	if (["string", "number", "boolean"].includes(typeof value)) {
		return `const $${name} = ${JSON.stringify(value)}; export { $${name} as ${name} };`;
	}
	if (value && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
		const keys = Object.getOwnPropertyNames(value);
		const members = Object.fromEntries(keys.map((key) => [key, places.get(value[key]) ?? [...place, key]]));
		const hidden = keys.filter((key) => !Object.getOwnPropertyDescriptor(value, key)?.enumerable);
		return `const $${name} = lazyObject(${JSON.stringify(members)}, ${JSON.stringify(hidden)}); export { $${name} as ${name} };`;
	}
	return `export { ${name} } from ${JSON.stringify(index)};`;
}

/** Loads a package whole, and returns the source of its facade.
 * @param {object} request
 * @param {string} request.index the package's index
 * @param {string} request.realIndex the path by which the host loads that index, and not its facade
 * @param {Record<string, string>} request.replaced the file of the host that has each export which pith replaces */
function facadeOf({ index, realIndex, replaced }) {
	/** @type {string[]} */
	const loaded = [];
	registerHooks({
		load(url, context, next) {
			if (PI_MODULE.test(url)) loaded.push(fileURLToPath(url));
			return next(url, context);
		},
	});
	const exported = require(index);
	const places = findDefinitions(loaded.filter((file) => file !== index));
	const lines = [`import { lazyFunction, lazyObject } from "#pith-lazy";`];
	for (const [name, value] of Object.entries(exported)) {
		if (name !== "__esModule" && !Object.hasOwn(replaced, name)) lines.push(exportValue(name, value, realIndex, places));
	}
	for (const [name, file] of Object.entries(replaced)) lines.push(exportFunction(name, [file, name]));
	return lines.join("\n");
}

process.stdout.write(facadeOf(JSON.parse(process.argv[2])));
