// Interactive programs. This process has no terminal, so between tui.stop and tui.start, pith runs those that would inherit it.
import childProcess from "node:child_process";
import { EventEmitter } from "node:events";
import { existsSync, statSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { delimiter, resolve } from "node:path";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { withParent } from "../sdk/process.js";

/** @typedef {import("../instance.js").Instance} Instance */
/** @typedef {{ code: number, stdout?: string, stderr?: string }} Result the output is in base64 */

/** Reads the arguments of spawn and its like, whose list of arguments may be left out.
 * @param {any[]} given @returns {{ argv: string[], options: any }} */
function parse([file, ...rest]) {
	const args = Array.isArray(rest[0]) ? rest[0] : [];
	const options = rest.find((one) => one && !Array.isArray(one)) ?? {};
	if (!options.shell) return { argv: [file, ...args], options };
	const shell = typeof options.shell === "string" ? options.shell : "/bin/sh";
	return { argv: [shell, "-c", [file, ...args].join(" ")], options };
}

/** Returns the path of a program. It is sought in the PATH that the extension has given, since pith's own may lead to another.
 * @param {string} name @param {string} dir @param {string} path */
function locate(name, dir, path) {
	const isProgram = (/** @type {string} */ file) => {
		const stat = existsSync(file) ? statSync(file) : undefined;
		return stat?.isFile() && (stat.mode & 0o111) !== 0;
	};
	const candidates = name.includes("/") ? [] : path.split(delimiter).map((folder) => resolve(dir, folder, name));
	// For a program that is missing, any path that has been tried makes the error.
	return candidates.find(isProgram) ?? candidates.at(-1) ?? resolve(dir, name);
}

/** Returns what pith needs to run a program, or nothing if the program does not inherit the terminal.
 * @param {any[]} given */
function programOf(given) {
	const { argv, options } = parse(given);
	const streams = [0, 1, 2].map((fd) => (Array.isArray(options.stdio) ? options.stdio[fd] : options.stdio));
	const piped = streams.map((stream, fd) => stream !== "inherit" && (stream?.fd ?? stream) !== fd);
	if (piped.every(Boolean)) return undefined;
	const env = withParent(options.env ?? process.env);
	const dir = options.cwd instanceof URL ? fileURLToPath(options.cwd) : resolve(options.cwd ?? ".");
	const [name, ...args] = argv.map(String);
	const variables = Object.entries(env).filter(([, value]) => value !== undefined);
	return {
		argv: [locate(name, dir, env.PATH), ...args],
		dir,
		env: variables.map((variable) => variable.join("=")),
		piped,
		input: Buffer.from(options.input ?? "").toString("base64"),
	};
}

/** @param {Result} result */
function endOf({ code }) {
	return code < 0 ? { status: null, signal: "SIGINT" } : { status: code, signal: null };
}

/** @param {Instance} instance @param {object} program @param {BufferEncoding | "buffer"} [encoding] */
function runSync(instance, program, encoding) {
	/** @param {string} [data] */
	function output(data) {
		const bytes = Buffer.from(data ?? "", "base64");
		return encoding && encoding !== "buffer" ? bytes.toString(encoding) : bytes;
	}
	try {
		const result = instance.now("canvas.run", program);
		const stdout = output(result.stdout);
		const stderr = output(result.stderr);
		return { ...endOf(result), pid: 0, stdout, stderr, output: [null, stdout, stderr] };
	} catch (error) {
		return { status: null, signal: null, pid: 0, stdout: null, stderr: null, output: null, error };
	}
}

/** Returns as much of a ChildProcess as it takes to wait for a program, to read its output, and to end it.
 * @param {Instance} instance @param {{ piped: boolean[] }} program */
function run(instance, program) {
	const killed = new AbortController();
	const pipe = (/** @type {number} */ fd) => (program.piped[fd] ? new Readable({ read() {} }) : null);
	const members = { stdin: null, stdout: pipe(1), stderr: pipe(2), kill: () => killed.abort(), ref() {}, unref() {} };
	const child = Object.assign(new EventEmitter(), members);
	/** @param {Result} result */
	function finish(result) {
		for (const name of /** @type {const} */ (["stdout", "stderr"])) {
			child[name]?.push(Buffer.from(result[name] ?? "", "base64"));
			child[name]?.push(null);
		}
		const { status, signal } = endOf(result);
		child.emit("exit", status, signal);
		setImmediate(() => child.emit("close", status, signal));
	}
	instance.ask("canvas.run", program, killed.signal).then(finish, (error) => child.emit("error", error));
	return child;
}

/** Has pith run the programs that inherit the terminal, until the function that it returns is called.
 * @param {Instance} instance */
export function lendTerminal(instance) {
	/** @type {any} */
	const { spawn, spawnSync, execSync, execFileSync } = childProcess;

	/** Does what execSync and execFileSync do with a result.
	 * @param {any[]} given @param {() => unknown} otherwise */
	function execute(given, otherwise) {
		const program = programOf(given);
		if (!program) return otherwise();
		const result = runSync(instance, program, parse(given).options.encoding);
		if (result.status !== 0) throw Object.assign(new Error(`Command failed: ${given[0]}`), result);
		return result.stdout;
	}

	Object.assign(childProcess, {
		spawn(/** @type {any[]} */ ...given) {
			const program = programOf(given);
			return program ? run(instance, program) : spawn(...given);
		},
		spawnSync(/** @type {any[]} */ ...given) {
			const program = programOf(given);
			return program ? runSync(instance, program, parse(given).options.encoding) : spawnSync(...given);
		},
		execSync(/** @type {string} */ command, /** @type {any} */ options) {
			return execute([command, { ...options, shell: options?.shell ?? true }], () => execSync(command, options));
		},
		execFileSync: (/** @type {any[]} */ ...given) => execute(given, () => execFileSync(...given)),
	});
	syncBuiltinESMExports();
	return () => {
		Object.assign(childProcess, { spawn, spawnSync, execSync, execFileSync });
		syncBuiltinESMExports();
	};
}
