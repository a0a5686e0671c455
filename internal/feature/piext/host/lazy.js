// Stand-ins for the exports of Pi's packages. Each loads the module that defines its export when it is first used.
import { createRequire } from "node:module";

/** Where a value is: a file, and the names that lead from that module to the value.
 * @typedef {string[]} Place */

const require = createRequire(import.meta.url);

/** @param {Place} place @returns {any} */
function valueAt([file, ...names]) {
	return names.reduce((value, name) => value[name], require(file));
}

/** Returns a stand-in for a function or a class.
 * @param {Place} place @param {(value: Function) => void} replace puts the real one in place of the stand-in, for all importers */
export function lazyFunction(place, replace) {
	/** @type {any} */
	let loaded;
	function real() {
		if (!loaded) {
			loaded = valueAt(place);
			replace(loaded);
		}
		return loaded;
	}
	/** @param {unknown} value */
	const unwrap = (value) => (value === standIn ? real() : value);
	// A bound function can be called with new, and has no fixed properties that the proxy would have to agree with.
	const target = function () {}.bind(undefined);
	/** @type {any} */
	const standIn = new Proxy(target, {
		apply: (_, self, args) => Reflect.apply(real(), self, args),
		construct: (_, args, subclass) => Reflect.construct(real(), args, unwrap(subclass)),
		get: (_, name, receiver) => Reflect.get(real(), name, unwrap(receiver)),
		set: (_, name, value, receiver) => Reflect.set(real(), name, value, unwrap(receiver)),
		has: (_, name) => name in real(),
	});
	return standIn;
}

/** Returns an object that loads each of its members when that is first read.
 * @param {Record<string, Place>} members @param {string[]} hidden those that are not enumerable, such as the kind of a schema */
export function lazyObject(members, hidden) {
	const object = {};
	for (const [name, place] of Object.entries(members)) {
		/** @param {unknown} value */
		function set(value) {
			Object.defineProperty(object, name, { value, writable: true });
			return value;
		}
		Object.defineProperty(object, name, { get: () => set(valueAt(place)), set, enumerable: !hidden.includes(name), configurable: true });
	}
	return object;
}
