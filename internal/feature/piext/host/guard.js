// Keeps a renderer that throws, dawdles or never returns from costing more than its own drawing.
import { Script, createContext } from "node:vm";
import { describe, isInBlockingCall } from "./wire.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {{ path: string, name: string }} Renderer its extension, and what it draws */
/** @typedef {{ reported: boolean, delays: number }} Faults */

/** pith's deadline for a drawing. pith tells the user when it passes. */
export const DEADLINE_MS = 3000;
/** After this time a renderer is interrupted. It is generous, since the first drawing may load modules. */
const HUNG_MS = 6000;
/** A renderer that has missed the deadline this often is no longer used. */
const MAX_DELAYS = 2;

/** @type {WeakMap<Instance, Map<string, Faults>>} */
const faultsOf = new WeakMap();
/** @type {{ script: Script, context: import("node:vm").Context } | undefined} */
let runner;

/** Runs work, and interrupts it if it hangs. Only a script can be given a time limit.
 * @param {() => unknown} work */
function runWithLimit(work) {
	runner ??= { script: new Script("work()"), context: createContext({}) };
	runner.context.work = work;
	return runner.script.runInContext(runner.context, { timeout: HUNG_MS, displayErrors: false });
}

/** @param {Instance} instance @param {Renderer} renderer @returns {Faults} */
function faultsFor(instance, { path, name }) {
	const all = faultsOf.get(instance) ?? new Map();
	faultsOf.set(instance, all);
	const key = `${path} ${name}`;
	const faults = all.get(key) ?? { reported: false, delays: 0 };
	all.set(key, faults);
	return faults;
}

/** Returns what a renderer's work returns, or undefined if it fails. Only its first failure is reported.
 * @param {Instance} instance @param {Renderer} renderer @param {() => unknown} work @returns {any} */
export function guarded(instance, renderer, work) {
	const faults = faultsFor(instance, renderer);
	if (faults.delays >= MAX_DELAYS) return undefined;
	const start = performance.now();
	try {
		return runWithLimit(work);
	} catch (error) {
		if (/** @type {any} */ (error)?.code === "ERR_SCRIPT_EXECUTION_TIMEOUT") {
			if (isInBlockingCall()) process.exit(1); // The next call would get this one's answer. pith starts the host again.
			faults.delays = MAX_DELAYS;
		} else if (!faults.reported) {
			faults.reported = true;
			instance.report(renderer.path, `its renderer for ${renderer.name}`, describe(error));
		}
		return undefined;
	} finally {
		if (performance.now() - start > DEADLINE_MS) faults.delays++;
	}
}
