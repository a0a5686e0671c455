// The extensions of one session. pith calls the methods from load on.
import { EventEmitter } from "node:events";
import { createAPI } from "./api.js";
import { createContext, sandboxOf } from "./context.js";
import { compose, supportedEvents } from "./events.js";
import { runFactory } from "./factory.js";
import { importExtension } from "./imports.js";
import { describeProviders } from "./providers.js";
import { SessionView } from "./session.js";
import { call, callNow, describe } from "./wire.js";

/** @typedef {import("./wire.js").Call} Call */
/** @typedef {{ path: string } & Record<string, any>} Registered what an extension gave, and its file */
/** @typedef {{ paths: string[], generation: number, cwd: string, workDir: string, mode: string, flags: Record<string, string | boolean> }} Setup */

export class Instance {
	/** @type {Instance | undefined} */
	static latest;

	/** @type {Record<"tools" | "commands" | "shortcuts" | "flags" | "providers" | "virtualModels" | "servers", Map<string, Registered>>} */
	registered = {
		tools: new Map(), commands: new Map(), shortcuts: new Map(), flags: new Map(),
		providers: new Map(), virtualModels: new Map(), servers: new Map(),
	};
	/** @type {Registered[]} */
	handlers = [];
	bus = new EventEmitter().setMaxListeners(0);
	session = new SessionView(this);
	loaded = false;
	/** Events are handled one at a time; this settles after the last that has come. */
	queue = Promise.resolve();
	/** What handlers of events keep from one to the next.
	 * @type {{ reply?: any, systemPrompt?: string }} */
	state = {};

	/** @param {number} id @param {Setup} setup */
	constructor(id, setup) {
		this.id = id;
		this.setup = setup;
		Instance.latest = this;
	}

	/** @param {string} method @param {object} [params] */
	now(method, params) {
		return callNow(this.id, method, params);
	}

	/** @param {string} method @param {object} [params] @param {AbortSignal} [signal] */
	ask(method, params, signal) {
		return call(this.id, method, params, signal);
	}

	/** @param {string} path @param {string} event @param {string} error */
	report(path, event, error) {
		this.now("ui.fault", { path, event, error });
	}

	/** Returns a function that only tells the user, once, that pith lacks it.
	 * @param {string} path @param {string} name @param {unknown} [result] @returns {(...args: unknown[]) => any} */
	lacking(path, name, result) {
		return () => {
			this.now("ui.lacking", { path, name });
			return result;
		};
	}

	/** Runs what an extension gave, and reports a failure.
	 * @param {string} path @param {string} event @param {() => unknown} work @returns {Promise<any>} */
	async contain(path, event, work) {
		try {
			return await work();
		} catch (error) {
			this.report(path, event, describe(error));
		}
	}

	/** @param {() => unknown} work */
	enqueue(work) {
		this.queue = this.queue.then(() => this.contain("an extension", "an event", work));
	}

	/** Registers an entry for the extension at path. Without an entry, the name is taken out.
	 * @param {keyof Instance["registered"]} kind @param {string} name @param {string} path @param {object} [entry] */
	register(kind, name, path, entry) {
		if (typeof name !== "string" || name === "") throw new Error(`one of its ${kind} has no name`);
		if (entry) this.registered[kind].set(name, { ...entry, path });
		else this.registered[kind].delete(name);
		this.publish();
	}

	/** Tells pith all that is registered. */
	publish() {
		if (!this.loaded) return;
		const list = (/** @type {Map<string, Registered>} */ map) => [...map].map(([name, { path, description }]) => ({ name, path, description }));
		const { tools, commands, shortcuts, flags, servers } = this.registered;
		this.now("register", {
			events: [...new Set(this.handlers.map((handler) => handler.event))].filter((event) => supportedEvents.has(event)),
			tools: [...tools.values()].map((tool) => ({
				name: tool.name, path: tool.path, description: tool.description, parameters: tool.parameters,
				summary: [tool.promptSnippet, ...(tool.promptGuidelines ?? [])].filter(Boolean).join("\n  "),
				inactive: tool.defaultActive === false || tool.exposure === "hidden",
				sequential: tool.executionMode === "sequential", prepares: Boolean(tool.prepareArguments),
			})),
			commands: list(commands).map((command) => ({ ...command, completes: Boolean(commands.get(command.name)?.getArgumentCompletions) })),
			shortcuts: list(shortcuts),
			flags: list(flags).map((flag) => ({ ...flag, isSwitch: flags.get(flag.name)?.type === "boolean" })),
			providers: describeProviders(this),
			servers: Object.fromEntries([...servers].map(([name, { config }]) => [name, config])),
		});
	}

	/** @param {keyof Instance["registered"]} kind @param {string} name */
	find(kind, name) {
		const found = this.registered[kind].get(name);
		if (!found) throw new Error(`${name} is no longer registered`);
		return found;
	}

	/** Runs the factories, and returns why any of them has failed. */
	async load() {
		const failures = [];
		const session = { sandboxSession: sandboxOf(this), sessionWorkDir: this.setup.workDir, instructions: () => this.now("instructions") };
		process.chdir(this.setup.cwd);
		for (const path of this.setup.paths) {
			try {
				const module = await importExtension(path, this.setup.generation);
				await runFactory(module, path, createAPI(this, path), session);
			} catch (error) {
				failures.push({ path, error: describe(error) });
				this.handlers = this.handlers.filter((handler) => handler.path !== path);
				for (const map of Object.values(this.registered)) for (const [name, entry] of map) if (entry.path === path) map.delete(name);
			}
		}
		this.loaded = true;
		this.publish();
		return failures;
	}

	async drain() {
		for (let awaited; awaited !== this.queue; ) await (awaited = this.queue);
	}

	/** Takes an event whose outcome pith does not wait for.
	 * @param {any} event */
	notify(event) {
		this.enqueue(() => compose(this, event));
		return this.queue;
	}

	/** @param {any} event @param {Call} call */
	async emit(event, call) {
		await this.drain();
		return compose(this, event, call);
	}

	/** @param {any} event @param {Call} call */
	async close(event, call) {
		await this.emit(event, call);
		this.bus.removeAllListeners();
	}

	/** @param {{ name: string, args: unknown }} params */
	prepare({ name, args }) {
		return this.find("tools", name).prepareArguments(args);
	}

	/** @param {{ name: string, id: string, args: unknown }} params @param {Call} call */
	async tool({ name, id, args }, { signal, update }) {
		const tool = this.find("tools", name);
		await this.drain();
		return (await tool.execute(id, args, signal, update, createContext(this, tool.path, signal))) ?? {};
	}

	/** @param {{ name: string, args: string }} params @param {Call} call */
	async command({ name, args }, { signal }) {
		const { path, handler } = this.find("commands", name);
		await handler(args, createContext(this, path, signal, true));
	}

	/** @param {{ name: string, args: string }} params */
	async complete({ name, args }) {
		const items = await this.find("commands", name).getArgumentCompletions(args);
		return (items ?? []).map((/** @type {{ value: string }} */ item) => item.value);
	}

	/** @param {{ name: string }} params @param {Call} call */
	async shortcut({ name }, { signal }) {
		const { path, handler } = this.find("shortcuts", name);
		await handler(createContext(this, path, signal));
	}
}
