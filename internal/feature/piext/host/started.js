// What an extension starts while it loads. If its session never begins, nothing else would stop that.
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

/** @type {AsyncLocalStorage<Started>} */
const owners = new AsyncLocalStorage();

/** The timers, programs, servers and watchers that stem from the loading of one extension. */
export class Started {
	/** It is undefined once the extension has a session, and looks after them itself.
	 * @type {(() => void)[] | undefined} */
	#stops = [];
	#isStopped = false;

	/** @template T @param {() => T} load */
	during(load) {
		return owners.run(this, load);
	}

	/** @param {() => void} stop */
	add(stop) {
		if (this.#isStopped) queueMicrotask(stop);
		else this.#stops?.push(stop);
	}

	keep() {
		this.#stops = undefined;
	}

	/** Stops all, and what their callbacks may yet start. */
	stop() {
		this.#isStopped = true;
		for (const stop of this.#stops?.splice(0) ?? []) stop();
	}
}

/** @param {any} object @param {string} name of a function that starts something @param {(started: any) => void} stop */
function follow(object, name, stop) {
	object[name] = new Proxy(object[name], {
		apply(start, self, args) {
			const started = Reflect.apply(start, self, args);
			owners.getStore()?.add(() => stop(started));
			return started;
		},
	});
}

follow(globalThis, "setInterval", clearInterval);
// Libraries that all extensions share, such as fetch, keep their clocks on timeouts without a reference.
follow(globalThis, "setTimeout", (timeout) => timeout.hasRef() && clearTimeout(timeout));
follow(fs, "watch", (watcher) => watcher.close());
syncBuiltinESMExports();
subscribe("child_process", (/** @type {any} */ { process: child }) => owners.getStore()?.add(() => child.pid && child.kill()));
subscribe("tracing:net.server.listen:asyncStart", (/** @type {any} */ { server }) => owners.getStore()?.add(() => server.close()));
