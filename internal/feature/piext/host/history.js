// The events about compactions, moves in the tree, and the replacing of the session.

/** @typedef {import("./instance.js").Instance} Instance */
/** @typedef {import("./events.js").Rule} Rule */

/** Its outcome is the result of the last handler, or of the first that cancels.
 * @param {unknown} _ @param {AsyncIterable<any>} results */
export async function cancellable(_, results) {
	let outcome = {};
	for await (const result of results) {
		if (result.cancel) return { cancel: true };
		outcome = result;
	}
	return outcome;
}

/** Returns the paths that the calls in these messages have read, written and edited.
 * @param {any[]} messages */
function fileOpsOf(messages) {
	const fileOps = { read: new Set(), written: new Set(), edited: new Set() };
	const byTool = new Map([["read", fileOps.read], ["write", fileOps.written], ["edit", fileOps.edited]]);
	for (const block of messages.flatMap((message) => message.content)) {
		if (block.type === "toolCall" && typeof block.arguments?.path === "string") byTool.get(block.name)?.add(block.arguments.path);
	}
	return fileOps;
}

/** Pi lets a compaction keep the context from any entry on, and pith only from a message. Like an unknown entry, "" keeps nothing.
 * @param {Instance} instance @param {string | null} entryId */
export function firstMessageFrom(instance, entryId) {
	const branch = instance.session.getBranch();
	const at = branch.findIndex((entry) => entry.id === entryId);
	if (at < 0) return "";
	const kept = new Set(branch.slice(at));
	const first = instance.session.buildSessionProjection().entries.find(({ sourceEntry, messages }) => {
		const [message] = messages;
		const isEmptyReply = message?.role === "assistant" && message.content.length === 0;
		return kept.has(sourceEntry) && sourceEntry.type !== "compaction" && message && message.role !== "system" && !isEmptyReply;
	});
	return first?.sourceEntry.id ?? "";
}

/** @type {Rule} */
export async function beforeCompact(event, results, instance, call) {
	event.signal = call?.signal;
	event.branchEntries = instance.session.getBranch();
	event.preparation.fileOps = fileOpsOf(event.preparation.messagesToSummarize);
	const { cancel, compaction } = /** @type {any} */ (await cancellable(event, results));
	if (!compaction) return { cancel };
	const { summary, details, firstKeptEntryId = event.preparation.firstKeptEntryId } = compaction;
	return { summary, details, firstKeptEntryId: firstMessageFrom(instance, firstKeptEntryId) };
}

/** @type {Rule} */
export async function afterCompact(event, results, instance) {
	event.compactionEntry = instance.session.getBranch().findLast((entry) => entry.type === "compaction");
	await Array.fromAsync(results);
}

/** @type {Rule} */
export async function beforeTree(event, results, instance, call) {
	const { preparation } = event;
	const left = instance.session.getBranch();
	const entered = new Set(instance.session.getBranch(preparation.targetId));
	const lastShared = left.findLastIndex((entry) => entered.has(entry));
	preparation.commonAncestorId = left[lastShared]?.id ?? null;
	preparation.entriesToSummarize = left.slice(lastShared + 1);
	event.signal = call?.signal;
	return cancellable(event, results);
}

/** @type {Rule} */
export async function afterTree(event, results, instance) {
	if (event.summaryEntry) event.summaryEntry = instance.session.getEntry(event.summaryEntry); // pith sends only its id.
	await Array.fromAsync(results);
}
