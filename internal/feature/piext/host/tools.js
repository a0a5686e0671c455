// The tools that extensions register, and what they can learn of all tools.

/** @typedef {import("./instance.js").Instance} Instance */

/** How long a call waits for a namespace whose tools are still coming, in milliseconds. */
const NAMESPACE_WAIT = 60_000;

/** @param {Instance} instance @returns {string[]} */
export function activeTools(instance) {
	return instance.now("tools").flatMap((/** @type {any} */ tool) => (tool.active ? tool.name : []));
}

/** Returns a registered tool as pith takes it.
 * @param {import("./instance.js").Registered} tool */
export function definitionOf(tool) {
	return {
		name: tool.name,
		path: tool.path,
		description: tool.description,
		parameters: tool.parameters,
		outputSchema: tool.outputSchema,
		namespace: tool.namespace,
		exposure: tool.exposure ?? "direct",
		summary: [tool.promptSnippet, ...(tool.promptGuidelines ?? [])].filter(Boolean).join("\n  "),
		inactive: tool.defaultActive === false,
		sequential: tool.executionMode === "sequential",
		prepares: Boolean(tool.prepareArguments),
		explains: Boolean(tool.directCallError),
		reaches: Boolean(tool.reachesTools || tool.prepareLoadout || tool.directCallError),
	};
}

/** Returns what pith knows of each tool, and the extension's own definition if it has one.
 * @param {Instance} instance @returns {any[]} */
function allTools(instance) {
	return instance.now("allTools").map((/** @type {any} */ tool) => {
		const own = tool.path ? instance.registered.tools.get(tool.name) : undefined;
		return { ...tool, own };
	});
}

/** @param {any} tool one of allTools */
function infoOf({ name, description, parameters, outputSchema, exposure, namespace, readOnly, sourceInfo, own }) {
	const isOfServer = name.startsWith("mcp__");
	const annotations = own?.annotations ?? (isOfServer && readOnly ? { readOnlyHint: true } : undefined);
	return {
		name,
		description,
		parameters: own?.parameters ?? parameters,
		outputSchema,
		promptGuidelines: own?.promptGuidelines,
		exposure,
		...(namespace && { namespace }),
		...(annotations && { annotations: { ...annotations } }),
		...(own?.reachesTools && { reachesTools: own.reachesTools }),
		sourceInfo: sourceInfo ?? { path: `builtin:${name}`, source: "builtin", scope: "temporary", origin: "top-level" },
	};
}

/** Returns the active tools' definitions that have a hook, and the loadout that such hooks get.
 * @param {Instance} instance @param {string} hook */
function loadoutFor(instance, hook) {
	const all = allTools(instance);
	const find = (/** @type {string} */ name) => all.find((tool) => tool.name === name);
	const asTool = (/** @type {any} */ { name, description, parameters, outputSchema, own }) => {
		return { name, label: own?.label ?? name, description, parameters, outputSchema };
	};
	const loadout = {
		declared: all.filter((tool) => tool.active).map(asTool),
		callable: all.filter((tool) => tool.callable).map(asTool),
		registered: all.map(asTool),
		getExposure: (/** @type {string} */ name) => find(name)?.exposure ?? "direct",
		getNamespace: (/** @type {string} */ name) => find(name)?.namespace,
		getPromptGuidelines: (/** @type {string} */ name) => find(name)?.own?.promptGuidelines ?? [],
	};
	return { owners: all.filter((tool) => tool.active && tool.own?.[hook]).map((tool) => tool.own), loadout };
}

/** Lets each active tool with prepareLoadout change what the model is told of the tools. It follows each change of them.
 * @param {Instance} instance */
export function presentTools(instance) {
	const isWanted = [...instance.registered.tools.values()].some((tool) => tool.prepareLoadout);
	if (!instance.begun || !isWanted) return;
	const { owners, loadout } = loadoutFor(instance, "prepareLoadout");
	const descriptions = {};
	const undeclared = [];
	for (const tool of owners) {
		try {
			const changes = tool.prepareLoadout(loadout);
			Object.assign(descriptions, changes?.descriptions);
			undeclared.push(...(changes?.hiddenDeclarations ?? []));
		} catch (error) {
			instance.report(tool.path, "prepareLoadout", String(error));
		}
	}
	instance.now("present", { descriptions, undeclared });
}

/** @param {Instance} instance @param {string[]} names */
export function setActiveTools(instance, names) {
	instance.now("activate", { names });
	presentTools(instance);
}

/** @param {Instance} instance @param {string} path @param {{ name: string }} namespace @param {Promise<unknown>} coming */
function registerPendingNamespace(instance, path, namespace, coming) {
	const ready = coming.then(() => undefined);
	instance.register("pending", namespace.name, path, { namespace, ready });
	const end = () => {
		if (instance.registered.pending.get(namespace.name)?.ready === ready) instance.register("pending", namespace.name, path);
	};
	ready.then(end, end).catch(() => {}); // The session may be over by then.
}

/** Reports whether the extension at path may have the tool of this name. Of two that want it, the one that was loaded later
 * gets it, whenever they register it, and the user is told once.
 * @param {Instance} instance @param {string} path @param {string} name */
function claim(instance, path, name) {
	const owner = instance.registered.tools.get(name)?.path ?? path;
	if (owner === path) return true;
	const { paths } = instance.setup;
	const [loser, winner] = paths.indexOf(path) < paths.indexOf(owner) ? [path, owner] : [owner, path];
	if (!instance.contested.has(name)) {
		instance.contested.add(name);
		const text = `Two extensions have a tool named ${name}; remove one of them. The model gets that of ${winner}, not of ${loser}.`;
		instance.now("ui.notify", { text, level: "warning" });
	}
	return winner === path;
}

/** Returns the part of the API that is about tools.
 * @param {Instance} instance @param {string} path */
export function tooling(instance, path) {
	return {
		/** @param {any} tool */
		registerTool(tool) {
			if (!claim(instance, path, tool.name)) return;
			instance.register("tools", tool.name, path, { ...tool, execute: tool.execute.bind(tool) });
			presentTools(instance);
		},
		getAllTools: () => allTools(instance).map(infoOf),
		getActiveTools: () => activeTools(instance),
		setActiveTools: (/** @type {string[]} */ names) => setActiveTools(instance, names),
		/** @param {{ name: string }} namespace @param {Promise<unknown>} ready */
		registerPendingNamespace: (namespace, ready) => registerPendingNamespace(instance, path, namespace, ready),
		getPendingNamespaces: () => [...instance.registered.pending.values()].map(({ namespace, ready }) => ({ namespace, ready })),
	};
}

/** What pith may call. */
export const methods = {
	/** Returns the error for the model's call to a tool that it lacks, if a tool has one.
	 * @param {Instance} instance @param {{ name: string }} params */
	directCallError(instance, { name }) {
		const { owners, loadout } = loadoutFor(instance, "directCallError");
		for (const tool of owners) {
			const text = tool.directCallError(name, loadout);
			if (text) return text;
		}
	},

	/** Returns once a namespace has its tools, and throws if they do not come.
	 * @param {Instance} instance @param {{ name: string }} params */
	async awaitNamespace(instance, { name }) {
		const { promise: tooLate, reject } = Promise.withResolvers();
		const timer = setTimeout(reject, NAMESPACE_WAIT, new Error(`the tools of ${name} are still not there`));
		try {
			await Promise.race([instance.registered.pending.get(name)?.ready, tooLate]);
		} finally {
			clearTimeout(timer);
		}
	},
};
