// pith runs one command at a time, so a prompt waits for it. But a command may keep an overlay open while the user goes on working.
import { describe } from "../wire.js";

/** The functions that let pith go on without a command or a shortcut, by the signal of its context.
 * @type {WeakMap<AbortSignal, () => void>} */
const releases = new WeakMap();

/** Runs a handler until it has returned, or until [moveToBackground] is called with its signal.
 * @param {import("../instance.js").Instance} instance @param {string} path @param {AbortSignal} signal @param {() => unknown} handle */
export async function inForeground(instance, path, signal, handle) {
	const { promise, resolve, reject } = Promise.withResolvers();
	let fail = reject;
	releases.set(signal, () => {
		fail = (error) => instance.report(path, "a command", describe(error));
		resolve(undefined);
	});
	const run = async () => handle();
	run().then(resolve, (error) => fail(error));
	await promise;
}

/** @param {AbortSignal} signal */
export function moveToBackground(signal) {
	releases.get(signal)?.();
}
