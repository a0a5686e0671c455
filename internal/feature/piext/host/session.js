// ctx.sessionManager: a copy of the session's entries, which fetches only the new ones at each use.
import { contextEntries, project } from "./projection.js";

/** @typedef {{ type: string, id: string, parentId: string | null } & Record<string, any>} Entry */

export class SessionView {
	#instance;
	/** @type {Map<string, Entry>} */
	#entries = new Map();
	/** The latest label entry for each entry that has had a label.
	 * @type {Map<string, Entry>} */
	#labels = new Map();
	#lastId = "";
	#leafId = "";

	/** @param {import("./instance.js").Instance} instance */
	constructor(instance) {
		this.#instance = instance;
	}

	#current() {
		const { entries, leafId } = this.#instance.now("entries", { text: this.#lastId });
		for (const entry of entries) {
			this.#entries.set(entry.id, entry);
			this.#lastId = entry.id;
			if (entry.type === "label") this.#labels.set(entry.targetId, entry);
		}
		this.#leafId = leafId;
		return this.#entries;
	}

	#about = () => this.#instance.now("session");

	/** @param {object} entry @returns {string} its id */
	#append = (entry) => this.#instance.now("append", entry);

	getHeader = () => this.#about().header;
	getCwd = () => this.#instance.setup.cwd;
	getSessionId = () => this.getHeader().id;
	getSessionFile = () => this.#about().file;
	getSessionDir = () => this.#about().dir;
	getSessionName = () => this.#about().name;
	isPersisted = () => this.getSessionFile() !== undefined;
	getEntries = () => [...this.#current().values()];
	getEntryCount = () => this.#current().size;
	getEntry = (/** @type {string} */ id) => this.#current().get(id);
	getChildren = (/** @type {string} */ id) => this.getEntries().filter((entry) => entry.parentId === id);
	getLeafEntry = () => this.#current().get(this.#leafId);
	getLeafId = () => this.getLeafEntry()?.id ?? null;
	buildContextEntries = () => contextEntries(this.getBranch());
	buildSessionProjection = () => project(this.getBranch());

	buildSessionContext = () => {
		const { messages, thinkingLevel, model } = this.buildSessionProjection();
		return { messages, thinkingLevel, model };
	};

	getLabel = (/** @type {string} */ id) => {
		this.#current();
		return this.#labels.get(id)?.label;
	};

	getBranch = (/** @type {string | undefined} */ tipId = undefined) => {
		const entries = this.#current();
		const branch = [];
		let entry = entries.get(tipId ?? this.#leafId);
		// A damaged file may have a cycle.
		while (entry && branch.length < entries.size) {
			branch.push(entry);
			entry = entries.get(entry.parentId ?? "");
		}
		return branch.reverse();
	};

	getTree = () => {
		/** @type {Map<string, { entry: Entry, children: object[], label?: string, labelTimestamp?: string }>} */
		const nodes = new Map();
		for (const entry of this.getEntries()) {
			const { label, timestamp } = this.#labels.get(entry.id) ?? /** @type {any} */ ({});
			nodes.set(entry.id, { entry, children: [], label, labelTimestamp: label && timestamp });
		}
		/** @type {object[]} */
		const roots = [];
		for (const node of nodes.values()) {
			const siblings = nodes.get(node.entry.parentId ?? "")?.children ?? roots;
			siblings.push(node);
		}
		return roots;
	};

	// The rest is for the setup of a new session.

	/** @param {unknown} message */
	appendMessage = (message) => this.#append({ type: "message", message });
	/** @param {string} customType @param {unknown} data */
	appendCustomEntry = (customType, data) => this.#append({ type: "custom", customType, data });
	/** @param {string} targetId @param {string | undefined} label */
	appendLabelChange = (targetId, label) => this.#append({ type: "label", targetId, label });
	/** @param {string} targetId @param {object | null} replacement */
	appendContextEdit = (targetId, replacement) => this.#append({ type: "context_edit", targetId, replacement });

	/** @param {string} customType @param {unknown} content @param {boolean} display @param {unknown} [details] */
	appendCustomMessageEntry = (customType, content, display, details) => {
		this.#instance.now("sendMessage", { customType, content, display, details, triggerTurn: false });
		return this.getLeafId();
	};

	/** @param {string} kind @param {string} provider @param {string} model @param {object} usage @param {string} [note] */
	appendUsage = (kind, provider, model, usage, note) => this.getEntry(this.#append({ type: "usage", kind, provider, model, usage, note }));

	/** @param {string} level */
	appendThinkingLevelChange = (level) => {
		this.#instance.now("setThinking", { text: level });
		return this.getLeafId();
	};

	/** The session records the change itself, a moment later.
	 * @param {string} provider @param {string} id */
	appendModelChange = (provider, id) => {
		this.#instance.enqueue(() => this.#instance.ask("setModel", { provider, id }));
		return this.getLeafId();
	};

	/** @param {string} name */
	appendSessionInfo = (name) => {
		this.#instance.now("setName", { text: name });
		return this.getLeafId();
	};
}
