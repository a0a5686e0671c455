// ctx.sessionManager: a copy of the session's entries, which fetches only the new ones at each use.

/** @typedef {{ type: string, id: string, parentId: string | null } & Record<string, any>} Entry */

export class SessionView {
	#instance;
	/** @type {Map<string, Entry>} */
	#entries = new Map();
	/** @type {Map<string, string | undefined>} */
	#labelled = new Map();
	#last = "";
	/** @type {string | null} */
	#leaf = null;

	/** @param {import("./instance.js").Instance} instance */
	constructor(instance) {
		this.#instance = instance;
	}

	#current() {
		const { entries, leafId } = this.#instance.now("entries", { text: this.#last });
		for (const entry of entries) {
			this.#entries.set((this.#last = entry.id), entry);
			if (entry.type === "label") this.#labelled.set(entry.targetId, entry.label);
		}
		this.#leaf = leafId || null;
		return this.#entries;
	}

	#about = () => this.#instance.now("session");

	getHeader = () => this.#about().header;
	getCwd = () => this.#instance.setup.cwd;
	getSessionId = () => this.getHeader().id;
	getSessionFile = () => this.#about().file;
	getSessionDir = () => this.#about().dir;
	getSessionName = () => this.#about().name;
	getEntries = () => [...this.#current().values()];
	getEntry = (/** @type {string} */ id) => this.#current().get(id);
	getLeafEntry = () => this.#current().get(this.#leaf ?? "");
	getLeafId = () => this.getLeafEntry()?.id ?? null;
	getLabel = (/** @type {string} */ id) => this.#labels().get(id);
	buildSessionContext = () => ({ messages: this.#instance.now("messages") });
	buildSessionProjection = () => ({ ...this.buildSessionContext(), entries: this.buildContextEntries().map((sourceEntry) => ({ sourceEntry, messages: sourceEntry.message ? [sourceEntry.message] : [] })) });

	// These two are for the setup of a new session.
	appendMessage = (/** @type {unknown} */ message) => this.#instance.now("append", { type: "message", message });
	appendCustomEntry = (/** @type {string} */ customType, /** @type {unknown} */ data) => this.#instance.now("append", { type: "custom", customType, data });

	#labels() {
		this.#current();
		return this.#labelled;
	}

	getBranch = (/** @type {string | undefined} */ tip = undefined) => {
		const entries = this.#current();
		const branch = [];
		for (let entry = entries.get(tip ?? this.#leaf ?? ""); entry && branch.length < entries.size; entry = entries.get(entry.parentId ?? "")) branch.push(entry);
		return branch.reverse();
	};

	buildContextEntries = () => {
		const branch = this.getBranch();
		const at = branch.findLastIndex((entry) => entry.type === "compaction");
		if (at < 0) return branch;
		const kept = branch.findIndex((entry) => entry.id === branch[at].firstKeptEntryId);
		return [branch[at], ...branch.slice(kept < 0 ? at : kept, at), ...branch.slice(at + 1)];
	};

	getTree = () => {
		const labels = this.#labels();
		const nodes = new Map(this.getEntries().map((entry) => [entry.id, { entry, label: labels.get(entry.id), children: /** @type {object[]} */ ([]) }]));
		/** @type {object[]} */
		const roots = [];
		for (const node of nodes.values()) (nodes.get(node.entry.parentId ?? "")?.children ?? roots).push(node);
		return roots;
	};
}
