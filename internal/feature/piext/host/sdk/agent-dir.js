// Shows extensions one agent directory, as pith sees it: its own folder, with Pi's beneath. Packages read their
// configuration there by path, so this is done in node:fs. What they write goes to pith's folder, except as kept.js says.
import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { callbackify, isDeepStrictEqual } from "node:util";
import { isKeptInPis, linkDatabases } from "./kept.js";
import { readCard } from "./parent.js";

/** @typedef {{ name: string, own: string, pis: string | undefined }} Entry its path within the directory, in pith's folder and in Pi's */

/** The folders that list the files of both, and the files that have the keys of both. */
const JOINED = new Set(["agents", "chains", "prompts", "skills", "themes"]);
const MERGED = new Set(["mcp.json", "models.json", "settings.json"]);

/** The functions of node:fs that only look at a path, those that change one, and those that take a source and a target. */
const READERS = ["access", "createReadStream", "exists", "lstat", "opendir", "readlink", "realpath", "stat", "watch"];
const WRITERS = ["chmod", "createWriteStream", "mkdir", "rm", "rmdir", "truncate", "unlink", "utimes"];
const COPIERS = ["copyFile", "cp"];

const real = { ...fs };
const USUAL_DIR = join(homedir(), ".pi", "agent");
let agentDir = "";
let piDir = "";

/** Reports whether a folder stands for the user's agent directory.
 * @param {string} dir */
export function isAgentDir(dir) {
	return [agentDir, piDir, USUAL_DIR].includes(resolve(dir));
}

/** Returns the part of a path below a folder, or nothing if it is not there.
 * @param {string} dir @param {unknown} path */
function nameIn(dir, path) {
	if (typeof path !== "string" || !path.startsWith(dir) || path[dir.length] !== "/") return undefined;
	const name = relative(dir, path);
	return name.split("/")[0] === ".." ? undefined : name;
}

/** Returns the entry that a path names, if that is configuration which pith has too. The path may have Pi's usual folder written into it.
 * @param {unknown} path @returns {Entry | undefined} */
function entryAt(path) {
	const inOwn = nameIn(agentDir, path);
	const name = inOwn ?? nameIn(USUAL_DIR, path);
	// A package that looks for sessions in the usual folder finds pith's there too, such as those of its own children.
	if (!inOwn && name?.split("/")[0] === "sessions") return { name, own: join(agentDir, name), pis: join(USUAL_DIR, name) };
	if (!name || !(MERGED.has(name) || JOINED.has(name.split("/")[0]))) return undefined;
	const beneath = piDir || (inOwn || MERGED.has(name) ? "" : USUAL_DIR);
	return { name, own: join(agentDir, name), pis: beneath ? join(beneath, name) : undefined };
}

/** Reports whether Pi's folder has something to show for an entry.
 * @param {Entry} entry @returns {entry is Entry & { pis: string }} */
function isLent(entry) {
	return entry.pis !== undefined && real.existsSync(entry.pis);
}

/** Returns the path at which an extension's own state is, for a path that names no entry.
 * @template T @param {T} path @returns {T | string} */
function locateState(path) {
	const name = nameIn(agentDir, path);
	return name && isKeptInPis(name, agentDir, piDir) ? join(piDir, name) : path;
}

/** Returns the path at which a file really is.
 * @template T @param {T} path @returns {T | string} */
export function locate(path) {
	const entry = entryAt(path);
	if (!entry) return locateState(path);
	return !real.existsSync(entry.own) && isLent(entry) ? entry.pis : entry.own;
}

/** Returns the path at which a file is changed. The folder for it is made if only Pi has that.
 * @template T @param {T} path @returns {T | string} */
function locateTarget(path) {
	const entry = entryAt(path);
	if (entry && MERGED.has(entry.name)) return entry.own;
	const target = entry ? path : locateState(path);
	const name = nameIn(agentDir, target);
	if (name && piDir && real.existsSync(dirname(join(piDir, name)))) real.mkdirSync(dirname(join(agentDir, name)), { recursive: true });
	return target;
}

/** Is like {@link locateTarget}, and first copies a prompt or the like that only Pi has.
 * @template T @param {T} path @returns {T | string} */
function locateToAppend(path) {
	const target = locateTarget(path);
	const entry = entryAt(target);
	if (entry && entry.own === target && !real.existsSync(entry.own) && isLent(entry)) real.copyFileSync(entry.pis, entry.own);
	return target;
}

/** Reads a file of JSON, in which pith allows comments and trailing commas.
 * @param {string} path @returns {any} */
function readJSON(path) {
	const keepStrings = (/** @type {string} */ match) => (match.startsWith('"') ? match : "");
	const text = real.readFileSync(path, "utf8").replace(/^\uFEFF/, "");
	const withoutComments = text.replace(/"(?:[^"\\]|\\.)*"|\/\/.*|\/\*[^]*?\*\//g, keepStrings);
	return JSON.parse(withoutComments.replace(/"(?:[^"\\]|\\.)*"|,(?=\s*[\]}])/g, keepStrings).trim() || "{}");
}

/** @param {unknown} value */
function isObject(value) {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns one of the merged files as an object. A server, a provider or a setting of pith's hides Pi's of the same name.
 * @param {string} name @returns {any} */
export function readMerged(name) {
	const [own, pis] = [agentDir, piDir].map((dir) => (dir && real.existsSync(join(dir, name)) ? readJSON(join(dir, name)) : {}));
	const merged = { ...pis, ...own };
	for (const key of Object.keys(own)) {
		if (isObject(own[key]) && isObject(pis[key])) merged[key] = { ...pis[key], ...own[key] };
	}
	return merged;
}

/** Returns the content of a merged file that pith's folder has, or nothing for any other path. That is plain JSON, since
 * a package that cannot parse the file may take it for empty, and write it back so.
 * @param {unknown} path @param {any} options those of readFile */
function mergedContent(path, options) {
	const entry = entryAt(path);
	if (!entry || !MERGED.has(entry.name) || !real.existsSync(entry.own)) return undefined;
	const data = Buffer.from(JSON.stringify(readMerged(entry.name), null, 2));
	const encoding = typeof options === "string" ? options : options?.encoding;
	return encoding ? data.toString(encoding) : data;
}

/** Lists a folder that both have, or returns nothing for any other path.
 * @param {unknown} path @param {any} options those of readdir */
function joinedListing(path, options) {
	const entry = entryAt(path);
	if (!entry || !real.existsSync(entry.own) || !isLent(entry)) return undefined;
	const found = new Map();
	for (const dir of [entry.pis, entry.own]) {
		for (const item of /** @type {any[]} */ (real.readdirSync(dir, options))) {
			found.set(item.parentPath ? relative(dir, join(item.parentPath, item.name)) : String(item), item);
		}
	}
	return [...found.keys()].sort().map((name) => found.get(name));
}

/** Returns what pith's own file has before a package replaces it. A file with comments is saved first, since those would be lost.
 * @param {Entry} entry @returns {any} */
function rememberOwn(entry) {
	if (!real.existsSync(entry.own)) return {};
	try {
		return JSON.parse(real.readFileSync(entry.own, "utf8"));
	} catch {
		real.copyFileSync(entry.own, `${entry.own}.bak`);
		return readJSON(entry.own);
	}
}

/** Takes out of a merged file that was written back what has come only from Pi's, such as the keys of its servers.
 * @param {Entry} entry @param {any} before the result of {@link rememberOwn} */
function dropLent(entry, before) {
	if (!isLent(entry)) return;
	const own = readJSON(entry.own);
	for (const [key, lent] of Object.entries(readJSON(entry.pis))) {
		if (before[key] === undefined && isDeepStrictEqual(own[key], lent)) delete own[key];
		if (!isObject(own[key]) || !isObject(lent)) continue;
		for (const name of Object.keys(lent)) {
			if (before[key]?.[name] === undefined && isDeepStrictEqual(own[key][name], lent[name])) delete own[key][name];
		}
	}
	real.writeFileSync(entry.own, JSON.stringify(own, null, 2) + "\n");
}

/** Calls write, which replaces the file at a path, and returns its result or its promise.
 * @param {unknown} path @param {(target: unknown) => unknown} write */
function replace(path, write) {
	const entry = entryAt(path);
	if (!entry || !MERGED.has(entry.name)) return write(locateTarget(path));
	const before = rememberOwn(entry);
	const outcome = write(entry.own);
	return outcome instanceof Promise ? outcome.then(() => dropLent(entry, before)) : dropLent(entry, before);
}

/** @typedef {(run: (...args: any[]) => any, args: any[]) => any} Wrapper */

/** Wraps the forms of a function of node:fs that return their result or a promise of it.
 * @param {string} name @param {Wrapper} wrapper */
function wrapReturning(name, wrapper) {
	const [blocking, promising] = /** @type {any[]} */ ([fs, fs.promises]);
	const syncName = `${name}Sync`;
	if (blocking[syncName]) blocking[syncName] = new Proxy(blocking[syncName], { apply: (run, _, args) => wrapper(run, args) });
	// The function watch returns an iterator.
	if (promising[name] && name !== "watch") {
		promising[name] = new Proxy(promising[name], { apply: async (run, _, args) => wrapper(run, args) });
	}
}

/** Wraps all forms of a function, with a wrapper that changes only its paths.
 * @param {string} name @param {Wrapper} wrapper */
function wrapPaths(name, wrapper) {
	const functions = /** @type {any} */ (fs);
	wrapReturning(name, wrapper);
	functions[name] = new Proxy(functions[name], { apply: (run, _, args) => wrapper(run, args) });
}

/** Wraps all forms of a function, with a wrapper that makes or awaits its result.
 * @param {string} name @param {Wrapper} wrapper @param {number} [at] the place among the arguments of the path that may name an entry */
function wrapWhole(name, wrapper, at = 0) {
	const [functions, promising] = /** @type {any[]} */ ([fs, fs.promises]);
	wrapReturning(name, wrapper);
	/** @param {(...args: any[]) => any} run @param {unknown} _ @param {any[]} args */
	function apply(run, _, args) {
		if (!entryAt(args[at])) return wrapper(run, args);
		return Reflect.apply(callbackify(promising[name]), undefined, args);
	}
	functions[name] = new Proxy(functions[name], { apply });
}

/** @param {unknown} flags those of open, in whose place a callback may be */
function onlyReads(flags) {
	return !flags || flags === "r" || flags === "rs" || typeof flags === "function";
}

/** Puts the view in force. The caller then updates the exports of Node's modules. */
export function showBothFolders() {
	const card = readCard();
	agentDir = card.agentDir;
	piDir = card.piDir && real.existsSync(card.piDir) ? card.piDir : "";
	if (piDir) linkDatabases(agentDir, piDir);
	for (const name of READERS) wrapPaths(name, (run, [path, ...rest]) => run(locate(path), ...rest));
	for (const name of WRITERS) wrapPaths(name, (run, [path, ...rest]) => run(locateTarget(path), ...rest));
	for (const name of COPIERS) wrapPaths(name, (run, [from, to, ...rest]) => run(locate(from), locateTarget(to), ...rest));
	wrapPaths("open", (run, [path, ...rest]) => run(onlyReads(rest[0]) ? locate(path) : locateTarget(path), ...rest));
	wrapPaths("appendFile", (run, [path, ...rest]) => run(locateToAppend(path), ...rest));
	wrapWhole("readFile", (run, [path, ...rest]) => mergedContent(path, rest[0]) ?? run(locate(path), ...rest));
	wrapWhole("readdir", (run, [path, ...rest]) => joinedListing(path, rest[0]) ?? run(locate(path), ...rest));
	wrapWhole("writeFile", (run, [path, ...rest]) => replace(path, (target) => run(target, ...rest)));
	wrapWhole("rename", (run, [from, to, ...rest]) => replace(to, (target) => run(locateState(from), target, ...rest)), 1);
}
