// Leaves the state that an extension has in Pi's folder where it is. Pi may go on using it,
// and a copy of a token would sign one of them out.
import fs from "node:fs";
import { join } from "node:path";

/** What Pi and pith each keep for themselves. */
const PRIVATE = /^(?:node|packages|sessions|npm|git|bin|tmp|extensions|(?:trust|auth|mcp-auth|mcp-tokens)\.json|.*\.lock)$/;

/** What pith keeps under a name that an extension may also have chosen in Pi's folder. */
const PITHS = new Set([
	"approvals.json", "chat-templates", "checkpoints", "curated", "envs", "evals", "goals", "models", "permissions.json",
	"prompt-history.jsonl", "quarantine", "replaced", "servers", "servers.json", "slots", "tuning",
]);

const DATABASE = /\.(?:db|sqlite3?)$/;

const real = { ...fs };

/** The entries that were found in Pi's folder. One that is removed and written again stays there.
 * @type {Set<string>} */
const found = new Set();

/** Reports whether a path within the agent directory is, or lies in, something of an extension's that only Pi's folder has.
 * @param {string} name @param {string} agentDir @param {string} piDir */
export function isKeptInPis(name, agentDir, piDir) {
	const parts = name.split("/");
	const isBesideExtensions = parts[0] === "extensions" && parts.length > 1;
	const top = isBesideExtensions ? join(parts[0], parts[1]) : parts[0];
	if (found.has(top)) return true;
	if (!piDir || PRIVATE.test(top)) return false;
	const own = join(agentDir, top);
	const pis = join(piDir, top);
	if (!real.existsSync(pis)) {
		removeLink(own, pis);
		return false;
	}
	if (!PITHS.has(top)) {
		if (real.existsSync(own) && !isLink(own, pis)) return isFileOnlyInPis(name, agentDir, piDir);
		// pith would load a linked extension twice.
		if (!isBesideExtensions) link(own, pis);
	}
	found.add(top);
	return true;
}

/** Decides for a path in a folder that both have. An extension may have made pith's for its logs, before the user
 * put a configuration into Pi's, as the extension's docs say.
 * @param {string} name @param {string} agentDir @param {string} piDir */
function isFileOnlyInPis(name, agentDir, piDir) {
	if (name.endsWith(".lock") || real.existsSync(join(agentDir, name))) return false;
	const pis = join(piDir, name);
	return real.existsSync(pis) && real.statSync(pis).isFile();
}

/** Links the databases at the top of Pi's folder, which are opened without any call to node:fs.
 * @param {string} agentDir @param {string} piDir */
export function linkDatabases(agentDir, piDir) {
	for (const name of real.readdirSync(piDir)) {
		if (DATABASE.test(name)) isKeptInPis(name, agentDir, piDir);
	}
}

/** Lets databases and other programs find a folder or a database by its path in pith's folder.
 * @param {string} own @param {string} pis */
function link(own, pis) {
	try {
		if (DATABASE.test(pis) || real.statSync(pis).isDirectory()) real.symlinkSync(pis, own);
	} catch {
		// The link is there already, or else node:fs does without it.
	}
}

/** @param {string} own @param {string} pis */
function isLink(own, pis) {
	try {
		return real.readlinkSync(own) === pis;
	} catch {
		return false;
	}
}

/** Removes a link to what the user has since deleted, since no folder could be made in its place.
 * @param {string} own @param {string} pis */
function removeLink(own, pis) {
	try {
		if (isLink(own, pis)) real.unlinkSync(own);
	} catch {
		// Another process has removed it.
	}
}
