// Prepares a process in which extensions or Pi's SDK run: the host, or one below it.
import childProcess from "node:child_process";
import { existsSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { delimiter, join } from "node:path";
import { showBothFolders } from "./agent-dir.js";
import { isTrusted, parentFolder } from "./parent.js";
import { patchPi } from "./patches.js";

const PRELOAD = `--require ${JSON.stringify(join(import.meta.dirname, "preload.cjs"))}`;
const PROGRAM = process.env.PITH_PROGRAM;

/** The files of a project from which pi-mcp-adapter takes servers, whether the project is trusted or not. */
const MCP_FILES = [".mcp.json", ".pi/mcp.json", ".pi/settings.json"];
const MCP_MODE = "PI_MCP_CONFIG_MODE";
const usersMcpMode = process.env[MCP_MODE];

let prepared = false;

/** Has pi-mcp-adapter read only the user's mcp.json, if a directory that is not trusted has servers for it.
 * @param {string} dir */
export function distrust(dir) {
	if (MCP_FILES.some((name) => existsSync(join(dir, name)))) process.env[MCP_MODE] = "exclusive";
}

/** Is called before the extensions of a session are loaded.
 * @param {string} dir */
export function enterProject(dir) {
	if (usersMcpMode === undefined) delete process.env[MCP_MODE];
	if (!isTrusted(dir)) distrust(dir);
}

/** Returns the variables of a program with those that lead it to pith, which an extension may have left out.
 * @param {NodeJS.ProcessEnv} env */
export function withParent(env) {
	const bin = join(parentFolder, "bin");
	const options = env.NODE_OPTIONS ?? "";
	// Without a PATH of its own, a program is looked for in these folders.
	const dirs = (env.PATH ?? "/usr/bin:/bin").split(delimiter).filter((dir) => dir !== bin);
	return {
		...env,
		PITH_PARENT: parentFolder,
		PITH_PROGRAM: PROGRAM,
		PATH: [bin, ...dirs].join(delimiter),
		NODE_OPTIONS: options.includes(PRELOAD) ? options : `${PRELOAD} ${options}`.trim(),
	};
}

/** All of spawn, exec, execFile and fork end in this method. */
function leadProgramsToParent() {
	const prototype = /** @type {any} */ (childProcess.ChildProcess.prototype);
	const { spawn } = prototype;
	prototype.spawn = function (/** @type {{ envPairs?: string[] }} */ options) {
		const given = Object.fromEntries((options.envPairs ?? []).map((pair) => pair.split(/=(.*)/s)));
		const envPairs = Object.entries(withParent(given)).map(([name, value]) => `${name}=${value}`);
		return spawn.call(this, { ...options, envPairs });
	};
}

function leadBlockingProgramsToParent() {
	const functions = /** @type {any} */ (childProcess);
	/** @param {any} arg */
	const complete = (arg) => (arg?.env ? { ...arg, env: withParent(arg.env) } : arg);
	for (const name of ["spawnSync", "execSync", "execFileSync"]) {
		functions[name] = new Proxy(functions[name], { apply: (run, self, args) => run.apply(self, args.map(complete)) });
	}
}

export function prepareProcess() {
	if (prepared) return;
	prepared = true;
	showBothFolders();
	leadProgramsToParent();
	leadBlockingProgramsToParent();
	syncBuiltinESMExports();
}

/** Is for the host, after it has set its own hooks on imports. */
export function prepareHost() {
	prepareProcess();
	patchPi();
	// Extensions start another agent by running this script, as they would Pi's.
	process.argv[1] = join(parentFolder, "cli.cjs");
}
