// The extensions of one session. pith calls the methods from load on.
import { EventEmitter } from "node:events";
import { createAPI } from "./api.js";
import { inForeground } from "./canvas/foreground.js";
import { createContext, sandboxOf } from "./context.js";
import { compose } from "./events.js";
import { runFactory } from "./factory.js";
import { importExtension } from "./imports.js";
import { describeProviders, restoreProviders } from "./providers.js";
import { withCalls } from "./nested.js";
import { drawable } from "./renderers.js";
import { SessionView } from "./session.js";
import { mentions } from "./sources.js";
import { Started } from "./started.js";
import { definitionOf, presentTools } from "./tools.js";
import { call, callNow, describe } from "./wire.js";

/** @typedef {import("./wire.js").Call} Call */
/** @typedef {{ path: string } & Record<string, any>} Registered what an extension gave, and its file */
/**
 * @typedef {object} Setup
 * @property {string[]} paths
 * @property {string} [mentioning] if set, only the extensions whose source has this word are loaded
 * @property {number} generation
 * @property {string} cwd
 * @property {string} workDir
 * @property {string} mode
 * @property {Record<string, string | boolean>} flags
 */

/** The events that come only during a run. Their handlers get a signal that ends if the user aborts while they work. */
const OF_A_RUN = /^(turn_|message_|tool_execution_|agent_(start|end|before_settle)$)/;

export class Instance {
	/** @type {Instance | undefined} */
	static latest;

	/** @type {Record<"tools" | "commands" | "shortcuts" | "flags" | "providers" | "virtualModels" | "servers" | "pending" | "renderers",
	 *   Map<string, Registered>>} */
	registered = {
		tools: new Map(), commands: new Map(), shortcuts: new Map(), flags: new Map(),
		providers: new Map(), virtualModels: new Map(), servers: new Map(), pending: new Map(), renderers: new Map(),
	};
	/** @type {Registered[]} */
	handlers = [];
	bus = new EventEmitter().setMaxListeners(0);
	session = new SessionView(this);
	loaded = false;
	/** It is true once the extensions have a session. */
	begun = false;
	/** Events are handled one at a time; this settles after the last that has come. */
	queue = Promise.resolve();
	/** Lets the queue go on without the work in hand. */
	#skip = () => {};
	/** The event of the queue that is being handled, and the means to tell its handlers that pith waits no longer.
	 * @type {{ type: string, controller: AbortController } | undefined} */
	#inHand;
	/** The handlers that have not returned yet.
	 * @type {Set<{ path: string, event: string }>} */
	running = new Set();
	/** The names of the tools that several extensions have registered.
	 * @type {Set<string>} */
	contested = new Set();
	/** What each extension has started while it loaded.
	 * @type {Started[]} */
	#started = [];
	/** The instance that was the latest before this one, until this one has a session.
	 * @type {Instance | undefined} */
	#previous = Instance.latest;
	/** What handlers of events keep from one to the next.
	 * @type {{ reply?: any, systemPrompt?: () => string, sending?: Promise<void> }} */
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
		this.queue = this.queue.then(() => new Promise((resolve) => {
			this.#skip = resolve;
			this.contain("an extension", "an event", work).finally(resolve);
		}));
	}

	/** @param {string} event */
	listens(event) {
		return this.handlers.some((handler) => handler.event === event);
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
			events: [...new Set(this.handlers.map((handler) => handler.event))],
			tools: [...tools.values()].map(definitionOf),
			pending: [...this.registered.pending.values()].map(({ namespace }) => namespace),
			commands: list(commands).map((command) => ({ ...command, completes: Boolean(commands.get(command.name)?.getArgumentCompletions) })),
			shortcuts: list(shortcuts),
			drawable: drawable(this),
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
		const { paths, mentioning, generation } = this.setup;
		for (const path of paths) {
			if (mentioning && !mentions(path, new RegExp(mentioning))) continue;
			const started = new Started();
			this.#started.push(started);
			try {
				await started.during(async () => {
					const module = await importExtension(path, generation);
					await runFactory(module, path, createAPI(this, path), session);
				});
			} catch (error) {
				started.stop();
				failures.push({ path, error: describe(error) });
				this.handlers = this.handlers.filter((handler) => handler.path !== path);
				for (const map of Object.values(this.registered)) for (const [name, entry] of map) if (entry.path === path) map.delete(name);
			}
		}
		await restoreProviders(this);
		this.loaded = true;
		this.publish();
		return failures;
	}

	/** The session has begun, so the extensions stop what they have started themselves, on session_shutdown. */
	begin() {
		this.begun = true;
		for (const started of this.#started) started.keep();
		this.#previous = undefined;
		presentTools(this);
	}

	/** Ends an instance whose session will never begin, and reports whether it has run any extension.
	 * @param {{ reason?: string }} params without a reason, there is no session_shutdown */
	async abandon({ reason }) {
		if (Instance.latest === this) Instance.latest = this.#previous ?? this;
		this.bus.removeAllListeners();
		try {
			if (reason) await compose(this, { type: "session_shutdown", reason });
		} finally {
			for (const started of this.#started) started.stop();
		}
		return this.#started.length > 0;
	}

	/** Returns once the events so far are handled.
	 * @param {unknown} [_] @param {Call} [call] */
	async drain(_, call) {
		const abort = () => this.#inHand?.controller.abort();
		call?.signal.addEventListener("abort", abort);
		let awaited;
		while (awaited !== this.queue) {
			awaited = this.queue;
			await awaited;
		}
		call?.signal.removeEventListener("abort", abort);
	}

	/** pith has waited too long for a call. This names the handlers that are to blame, and lets later events pass them.
	 * @param {{ event?: string, cause: string }} params */
	giveUp({ event, cause }) {
		for (const handler of this.running) {
			if (handler.event === event || handler.event === this.#inHand?.type) this.report(handler.path, handler.event, cause);
		}
		this.#inHand = undefined;
		this.#skip();
	}

	/** Takes an event whose outcome pith does not wait for.
	 * @param {any} event */
	notify(event) {
		this.enqueue(async () => {
			const inHand = { type: event.type, controller: new AbortController() };
			const call = OF_A_RUN.test(event.type) ? { signal: inHand.controller.signal, update() {} } : undefined;
			this.#inHand = inHand;
			try {
				await compose(this, event, call);
			} finally {
				if (this.#inHand === inHand) this.#inHand = undefined;
			}
		});
		return this.queue;
	}

	/** @param {any} event @param {Call} call */
	async emit(event, call) {
		if (!event.fromChild) await this.drain(undefined, call); // An earlier handler may be waiting for that child.
		if (event.type !== "session_shutdown") call.signal.throwIfAborted();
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

	/** @param {{ name: string, id: string, args: unknown, caller: number, fromChild: boolean }} params @param {Call} call */
	async tool({ name, id, args, caller, fromChild }, { signal, update }) {
		const tool = this.find("tools", name);
		if (!fromChild) await this.drain();
		const context = withCalls(createContext(this, tool.path, signal), this, caller);
		return (await tool.execute(id, args, signal, update, context)) ?? {};
	}

	/** @param {{ name: string, args: string }} params @param {Call} call */
	async command({ name, args }, { signal }) {
		const { path, handler } = this.find("commands", name);
		await inForeground(this, path, signal, () => handler(args, createContext(this, path, signal, true)));
	}

	/** @param {{ name: string, args: string }} params */
	async complete({ name, args }) {
		const items = await this.find("commands", name).getArgumentCompletions(args);
		return (items ?? []).map((/** @type {{ value: string }} */ item) => item.value);
	}

	/** @param {{ name: string }} params @param {Call} call */
	async shortcut({ name }, { signal }) {
		const { path, handler } = this.find("shortcuts", name);
		await inForeground(this, path, signal, () => handler(createContext(this, path, signal)));
	}
}
