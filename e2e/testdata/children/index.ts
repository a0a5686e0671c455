// Starts agents in all the ways that extensions do. Each gets the prompt JOB_NAME_WAY.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { Agent } from "@earendil-works/pi-agent-core";
import * as sdk from "@earendil-works/pi-coding-agent";

const folder = process.env.PI_FOLDER;

async function run(program, args, options) {
	const running = promisify(execFile)(program, args, options);
	running.child.stdin.end();
	const { stdout, stderr } = await running.catch((failure) => failure);
	return stdout + stderr;
}

async function ask(session, prompt) {
	await session.prompt(prompt);
	session.dispose();
	return "asked";
}

async function withTools(tools, prompt, ctx) {
	const runtime = await sdk.ModelRuntime.create();
	const agent = new Agent({ initialState: { model: ctx.model, tools }, streamFn: (...args) => runtime.streamSimple(...args) });
	await agent.prompt(prompt);
	return "asked";
}

async function fromServices({ cwd, sessionManager }) {
	const services = await sdk.createAgentSessionServices({ cwd, resourceLoaderOptions: { noExtensions: true } });
	return { ...(await sdk.createAgentSessionFromServices({ services, sessionManager })), services, diagnostics: [] };
}

function passingOn(tool) {
	return { ...tool, execute: (...args) => tool.execute(...args) };
}

export default function (pi) {
	const ways = {
		session: async ({ prompt, cwd }) => ask((await sdk.createAgentSession({ cwd })).session, prompt),
		async services({ prompt, cwd }) {
			const { session } = await fromServices({ cwd, sessionManager: sdk.SessionManager.inMemory(cwd) });
			return ask(session, prompt);
		},
		async runtime({ prompt, cwd }) {
			const options = { cwd, agentDir: sdk.getAgentDir(), sessionManager: sdk.SessionManager.inMemory(cwd) };
			return ask((await sdk.createAgentSessionRuntime(fromServices, options)).session, prompt);
		},
		agent: ({ prompt, cwd, ctx }) => withTools(sdk.createCodingTools(cwd), prompt, ctx),
		wrapped: ({ prompt, cwd, ctx }) => withTools(sdk.createCodingTools(cwd).map(passingOn), prompt, ctx),
		// The model's call to write leads to one to bash, which the rules must see too.
		renamed({ prompt, cwd, ctx }) {
			const [read, bash, , write] = sdk.createCodingTools(cwd);
			const indirect = {
				...write,
				async execute(id, args) {
					await bash.execute(id, { command: `touch ${args.path}` });
					return write.execute(id, args);
				},
			};
			return withTools([read, bash, indirect], prompt, ctx);
		},
		async loader({ cwd, flags }) {
			await new sdk.DefaultResourceLoader({ cwd, agentDir: sdk.getAgentDir(), additionalExtensionPaths: [flags[1]] }).reload();
		},
		bundle: () => import(join(folder, "dist/bundle/index.js")),
		async detached({ prompt, cwd }) {
			const args = [join(import.meta.dirname, "detached.mjs"), folder, prompt];
			return once(spawn(process.execPath, args, { cwd, detached: true, stdio: "inherit" }), "exit");
		},
		spawn: ({ args, cwd }) => run("pi", args, { cwd }),
		script: ({ args, cwd }) => run(process.execPath, [process.argv[1], ...args], { cwd }),
		cli: ({ args, cwd }) => run("node", [join(folder, "dist/bundle/cli.js"), ...args], { cwd }),
		bare: ({ args, cwd }) => run(process.execPath, [join(folder, "dist/cli.js"), ...args], { cwd, env: {} }),
		exec: async ({ args, cwd }) => (await pi.exec("pi", args, { cwd })).stderr,
		shell: ({ args, cwd }) => run("sh", ["-c", 'pi "$@"', "sh", ...args], { cwd }),
		// The server has none of the host's variables, like one that the user has started earlier.
		async tmux({ args, cwd }) {
			const socket = ["-L", `child-${process.pid}`, "-f", "/dev/null"];
			const plain = ["-u", "PITH_PARENT", "-u", "NODE_OPTIONS", "-u", "PITH_PROGRAM", "TMUX_TMPDIR=/tmp", "tmux", ...socket];
			execFileSync("env", [...plain, "new-session", "-d", "cat"]);
			const script = `pi "$@" </dev/null; tmux wait-for -S done`;
			await run("env", [...plain, "new-session", "-d", "-c", cwd, "sh", "-c", script, "sh", ...args, ";", "wait-for", "done"]);
			return run("env", [...plain, "kill-server"]);
		},
	};

	async function start({ job, ways: chosen, flags, cwd = "." }, ctx) {
		const outcomes = chosen.map(async (way) => {
			const prompt = `JOB_${job}_${way}`;
			// A pith without extensions starts no Node.
			const args = [...flags, "-ne", "--no-session", "-p", prompt];
			try {
				return await ways[way]({ prompt, flags, args, cwd: resolve(cwd), ctx });
			} catch (error) {
				return error.message;
			}
		});
		return (await Promise.all(outcomes)).join("\n");
	}

	pi.registerCommand("child", { handler: async (args, ctx) => console.log(await start(JSON.parse(args), ctx)) });
	pi.registerTool({
		name: "child",
		description: "Starts agents",
		parameters: { type: "object" },
		execute: async (_id, args, _signal, _onUpdate, ctx) => ({ content: [{ type: "text", text: await start(args, ctx) }] }),
	});
}
