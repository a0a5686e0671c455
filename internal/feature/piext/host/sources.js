// Looks into the source of an extension without running it.
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isFile } from "./imports.js";

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}\/[^"']*)["']/g;

/** @param {string} importer @param {string} specifier */
function importedFile(importer, specifier) {
	const path = resolve(dirname(importer), specifier);
	const asTypeScript = path.replace(/\.([cm]?)js$/, ".$1ts");
	const candidates = [path, asTypeScript, `${path}.ts`, `${path}.js`, `${path}/index.ts`, `${path}/index.js`];
	return candidates.find(isFile);
}

/** Reports whether a file, or one that it imports by a relative path, has a match for the pattern.
 * @param {string} entry @param {RegExp} pattern */
export function mentions(entry, pattern) {
	const files = new Set([entry].filter(isFile));
	for (const file of files) {
		const source = readFileSync(file, "utf8");
		if (pattern.test(source)) return true;
		for (const [, specifier] of source.matchAll(RELATIVE_IMPORT)) {
			const imported = importedFile(file, specifier);
			if (imported) files.add(imported);
		}
	}
	return false;
}
