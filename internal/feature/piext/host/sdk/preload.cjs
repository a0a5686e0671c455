// Runs first in every Node process below the host, through NODE_OPTIONS. Most of those have nothing to do with Pi and
// may be of any version, so this file is CommonJS, and only watches for Pi's modules.
const { spawnSync } = require("child_process");
const { realpathSync } = require("fs");
const { join } = require("path");

/** The scripts that are the program pi. */
const PROGRAM = /\/pi-coding-agent\/dist\/(?:bundle\/)?(cli|rpc-entry)\.js$/;

/** Replaces this process with a pith that has the same arguments, and that finds its parent through the environment.
 * @param {string[]} [leading] arguments to put before those @returns {never} */
function becomePith(leading = []) {
	const program = process.env.PITH_PROGRAM || "pith";
	const args = [...leading, ...process.argv.slice(2)];
	if (process.execve && program.startsWith("/")) process.execve(program, [program, ...args]);
	const { status, error } = spawnSync(program, args, { stdio: "inherit" });
	if (error) console.error(`pith cannot be started in the place of pi: ${error.message}`);
	process.exit(status === null ? 1 : status);
}

/** Becomes pith if a file is the program pi.
 * @param {string} file a path or a URL */
function standInFor(file) {
	const match = PROGRAM.exec(file);
	if (match) becomePith(match[1] === "rpc-entry" ? ["--mode", "rpc"] : []);
}

function mainScript() {
	try {
		return realpathSync(process.argv[1]);
	} catch {
		return "";
	}
}

/** Refuses Pi's agent in a process whose permissions keep it from reading the files that would guard that agent.
 * @type {import("node:module").LoadHookSync} */
function refuseAgent(url, context, next) {
	if (!url.includes("/pi-agent-core/dist/") && !url.includes("/pi-coding-agent/dist/")) return next(url, context);
	throw new Error(`pith cannot keep an agent under the session's rules here; add --allow-fs-read=${join(__dirname, "..")}`);
}

function watchImports() {
	// The thread of a program's loaders runs this file too, and on Node.js 22 it cannot require a module.
	if (require("worker_threads").isInternalThread) return;
	const confined = process.permission && !process.permission.has("fs.read", join(__dirname, "patches.js"));
	if (confined) require("module").registerHooks({ load: refuseAgent });
	else require("./watch.js").watchForPi();
}

module.exports = { becomePith, standInFor };

// The host sets the same hooks itself, after its own.
const script = mainScript();
if (process.env.PITH_PARENT && script !== join(__dirname, "..", "main.js")) {
	standInFor(script);
	// A Node that lacks these features is too old for Pi.
	if ("registerHooks" in require("module") && process.features.require_module) watchImports();
}
