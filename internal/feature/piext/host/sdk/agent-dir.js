// Shows extensions one agent directory, as pith sees it: its own folder, with Pi's beneath. Packages read their
// configuration there by path, so this is done in node:fs. Nothing is copied, and what they write goes to pith's folder.
import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { readCard } from "./parent.js";

/** @typedef {{ name: string, own: string, pis: string | undefined }} Entry its path within the directory, in pith's folder and in Pi's */

/** The folders that list the files of both, and the files that have the keys of both. */
const JOINED = new Set(["agents", "chains", "prompts", "skills", "themes"]);
const MERGED = new Set(["mcp.json", "models.json", "settings.json"]);

/** What each program keeps for itself. Refreshing one of Pi's tokens would sign Pi out. */
const PRIVATE = /^(?:node|packages|sessions|npm|git|bin|tmp|trust\.json)(?:\/|$)|auth|token|credential|\.lock$/i;

const READERS = ["access", "createReadStream", "exists", "lstat", "opendir", "readlink", "realpath", "stat"];

const real = { ...fs };
const USUAL_DIR = join(homedir(), ".pi", "agent");
let agentDir = "";
let piDir = "";

/** Reports whether a folder stands for the user's agent directory.
 * @param {string} dir */
export function isAgentDir(dir) {
	return [agentDir, piDir, USUAL_DIR].includes(resolve(dir));
}

/** Returns the entry of the agent directory that a path names. A path that has Pi's usual folder
 * written into it counts only for the configuration that pith has too.
 * @param {unknown} path @returns {Entry | undefined} */
function entryAt(path) {
	if (typeof path !== "string") return undefined;
	const base = [agentDir, USUAL_DIR].find((dir) => path.startsWith(dir) && path[dir.length] === "/");
	if (!base) return undefined;
	const name = relative(base, path);
	const isShared = MERGED.has(name) || isJoined(name);
	if (!isShared && (base !== agentDir || name.startsWith("..") || PRIVATE.test(name))) return undefined;
	const beneath = piDir || (base === agentDir || MERGED.has(name) ? "" : base);
	return { name, own: join(agentDir, name), pis: beneath ? join(beneath, name) : undefined };
}

/** @param {string} name */
function isJoined(name) {
	return JOINED.has(name.split("/")[0]);
}

/** Reports whether Pi's folder has something to show for an entry. Any other folder of Pi's holds a package's state.
 * @param {Entry} entry @returns {entry is Entry & { pis: string }} */
function isLent(entry) {
	if (!entry.pis || !real.existsSync(entry.pis)) return false;
	return isJoined(entry.name) || real.statSync(entry.pis).isFile();
}

/** Returns the path at which a file really is.
 * @template T @param {T} path @returns {T | string} */
export function locate(path) {
	const entry = entryAt(path);
	if (!entry) return path;
	return !real.existsSync(entry.own) && isLent(entry) ? entry.pis : entry.own;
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

/** Returns the content of a merged file that both folders have, or nothing for any other path.
 * @param {unknown} path @param {any} options those of readFile */
function mergedContent(path, options) {
	const entry = entryAt(path);
	if (!entry || !MERGED.has(entry.name) || !real.existsSync(entry.own) || !isLent(entry)) return undefined;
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

/** Returns the entry that writing to a path changes. The folder for it is made if only Pi has that.
 * @param {unknown} path */
function entryToWrite(path) {
	const entry = entryAt(path);
	if (!entry || (path !== entry.own && !MERGED.has(entry.name))) return undefined;
	if (entry.pis && real.existsSync(dirname(entry.pis))) real.mkdirSync(dirname(entry.own), { recursive: true });
	return entry;
}

/** Takes out of a merged file that was written back what has come from Pi's, such as the keys of its servers.
 * @param {Entry | undefined} entry */
function dropLent(entry) {
	if (!entry || !MERGED.has(entry.name) || !isLent(entry)) return;
	const own = readJSON(entry.own);
	for (const [key, lent] of Object.entries(readJSON(entry.pis))) {
		if (isDeepStrictEqual(own[key], lent)) delete own[key];
		if (!isObject(own[key]) || !isObject(lent)) continue;
		for (const name of Object.keys(lent)) {
			if (isDeepStrictEqual(own[key][name], lent[name])) delete own[key][name];
		}
	}
	real.writeFileSync(entry.own, JSON.stringify(own, null, 2) + "\n");
}

/** Wraps the forms of a function of node:fs that return their result or a promise of it.
 * @param {string} name @param {(run: (...args: any[]) => any, args: any[]) => any} wrapper */
function wrap(name, wrapper) {
	const [blocking, promising] = /** @type {any[]} */ ([fs, fs.promises]);
	const syncName = `${name}Sync`;
	if (blocking[syncName]) blocking[syncName] = new Proxy(blocking[syncName], { apply: (run, _, args) => wrapper(run, args) });
	if (promising[name]) promising[name] = new Proxy(promising[name], { apply: async (run, _, args) => wrapper(run, args) });
}

/** Wraps the form of a function that takes a callback, or returns a stream. It gets one of the two files.
 * @param {string} name */
function wrapCallbackForm(name) {
	const functions = /** @type {any} */ (fs);
	functions[name] = new Proxy(functions[name], { apply: (run, _, [path, ...rest]) => run(locate(path), ...rest) });
}

/** Wraps a function that replaces a file.
 * @param {string} name @param {number} at the place of that file among the arguments */
function wrapWriter(name, at) {
	wrap(name, (run, args) => {
		const entry = entryToWrite(args[at]);
		const outcome = run(...(entry ? args.with(at, entry.own) : args));
		return outcome instanceof Promise ? outcome.then(() => dropLent(entry)) : dropLent(entry);
	});
}

/** Puts the view in force. The caller then updates the exports of Node's modules. */
export function showBothFolders() {
	const card = readCard();
	agentDir = card.agentDir;
	piDir = card.piDir && real.existsSync(card.piDir) ? card.piDir : "";
	for (const name of READERS) wrap(name, (run, [path, ...rest]) => run(locate(path), ...rest));
	for (const name of [...READERS, "readFile", "readdir"]) wrapCallbackForm(name);
	wrap("readFile", (run, [path, options]) => mergedContent(path, options) ?? run(locate(path), options));
	wrap("readdir", (run, [path, options]) => joinedListing(path, options) ?? run(locate(path), options));
	wrap("open", (run, [path, flags, mode]) => run((flags ?? "r") === "r" ? locate(path) : path, flags, mode));
	wrapWriter("writeFile", 0);
	wrapWriter("rename", 1);
	wrap("appendFile", (run, args) => {
		const entry = entryToWrite(args[0]);
		if (entry && !real.existsSync(entry.own) && isLent(entry)) real.copyFileSync(entry.pis, entry.own);
		return run(...args);
	});
}
