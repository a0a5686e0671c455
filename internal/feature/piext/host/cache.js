// Keeps what is costly to work out from one run to the next.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export class Cache {
	#folder;
	#version;

	/** @param {string} folder @param {string} version names the code that fills the cache */
	constructor(folder, version) {
		this.#folder = folder;
		this.#version = version;
	}

	/** Returns the text that is stored for a key. If there is none, it stores what make returns.
	 * @param {string} key @param {() => string} make */
	get(key, make) {
		const digest = createHash("sha256").update(this.#version).update(key).digest("hex");
		const path = join(this.#folder, digest);
		try {
			return readFileSync(path, "utf8");
		} catch {
			const text = make();
			this.#store(path, text);
			return text;
		}
	}

	/** @param {string} path @param {string} text */
	#store(path, text) {
		const scratch = `${path}.${process.pid}`;
		try {
			mkdirSync(this.#folder, { recursive: true });
			writeFileSync(scratch, text);
			renameSync(scratch, path);
		} catch {
			// A folder that is full or read-only costs only time.
		}
	}
}
