// turn_end and agent_before_settle, whose handlers may add entries to the session and have the run go on.
import { firstMessageFrom } from "./history.js";
import { project } from "./projection.js";

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {import("./session.js").Entry} Entry */

const DRAFT_TYPES = ["custom", "custom_message", "context_edit", "compaction"];

/** Returns the branch as it would be with the drafts. It throws if one of them could not be stored.
 * @param {Entry[]} branch @param {any[]} drafts */
function withDrafts(branch, drafts) {
	const entries = [...branch];
	for (const [index, draft] of drafts.entries()) {
		if (!DRAFT_TYPES.includes(draft?.type)) throw new Error(`an entry's type must be one of ${DRAFT_TYPES.join(", ")}`);
		const target = draft.type === "compaction" ? draft.firstKeptEntryId : draft.targetId;
		const needsTarget = draft.type === "context_edit" || Boolean(target);
		if (needsTarget && !branch.some((entry) => entry.id === target)) throw new Error(`the active branch has no entry ${target}`);
		entries.push({ ...draft, id: `draft-${index}`, parentId: entries.at(-1)?.id ?? null, timestamp: new Date().toISOString() });
	}
	return entries;
}

/** Returns what the model would get with the drafts.
 * @param {Instance} instance @param {any[]} drafts @param {unknown[]} pendingMessages */
function preview(instance, drafts, pendingMessages) {
	const { entries, messages } = project(withDrafts(instance.session.getBranch(), drafts));
	const isHeard = (/** @type {any} */ message) => message.role !== "system" && !message.excludeFromContext;
	const last = messages.findLast(isHeard);
	return {
		contextEntries: entries,
		contextMessages: messages,
		get llmMessages() {
			const conversation = instance.now("transcribe", { messages }) ?? [];
			return [...messages.filter((message) => message.role === "system"), ...conversation];
		},
		pendingMessages,
		canContinue: pendingMessages.length > 0 || (last !== undefined && last.role !== "assistant"),
	};
}

/** @param {Instance} instance @param {any} event */
function commit(instance, event) {
	const goesOn = Boolean(event.continue) && event.outcome === "completed";
	for (const draft of event.entries) {
		if (draft.type === "custom_message") {
			instance.now("sendMessage", { ...draft, triggerTurn: goesOn });
		} else if (draft.type === "compaction") {
			instance.now("append", { ...draft, firstKeptEntryId: firstMessageFrom(instance, draft.firstKeptEntryId) });
		} else {
			instance.now("append", draft);
		}
	}
	const speaks = event.entries.some((/** @type {any} */ draft) => draft.type === "custom_message");
	if (goesOn && !speaks && !event.toolResults?.length) {
		instance.now("sendMessage", { customType: "continue", content: "Go on.", triggerTurn: true });
	}
}

/** Each handler sees what those before it have proposed. Nothing is stored unless all of the last proposal can be.
 * @type {import("./events.js").Rule} */
export async function boundary(event, results, instance) {
	const { pendingMessages } = event; // For turn_end, pith sends them as they were then.
	delete event.pendingMessages;
	event.entries = [];
	event.continue = false;
	/** The preview needs the whole session, so it is made only for a handler that looks at it.
	 * @type {object | undefined} */
	let context;
	const getContext = () => {
		context ??= preview(instance, event.entries, pendingMessages ?? instance.now("pendingMessages"));
		return context;
	};
	Object.defineProperty(event, "context", { enumerable: true, get: getContext });
	for await (const result of results) {
		event.entries = result.entries ?? event.entries;
		event.continue = result.continue ?? event.continue;
		context = undefined;
	}
	if (event.entries.length > 0) withDrafts(instance.session.getBranch(), event.entries);
	commit(instance, event);
}
