// What the entries of a branch amount to for the model, in the form of Pi's session format.

/** @typedef {import("./session.js").Entry} Entry */

/** Returns the entries of a branch that count: the latest compaction, what it has kept, and all after it.
 * @param {Entry[]} branch */
export function contextEntries(branch) {
	const at = branch.findLastIndex((entry) => entry.type === "compaction");
	if (at < 0) return branch;
	const firstKept = branch.findIndex((entry) => entry.id === branch[at].firstKeptEntryId);
	const kept = firstKept < 0 ? [] : branch.slice(firstKept, at);
	return [branch[at], ...kept.filter((entry) => entry.message?.role !== "system"), ...branch.slice(at + 1)];
}

/** @param {Entry} entry @returns {any[]} */
function messagesOf(entry) {
	const { customType, content, display, details, summary, fromId, tokensBefore, systemMessage } = entry;
	const timestamp = Date.parse(entry.timestamp);
	switch (entry.type) {
		case "message":
			return [entry.message];
		case "custom_message":
			return [{ role: "custom", customType, content: content ?? [], display, details, timestamp }];
		case "branch_summary":
			return summary ? [{ role: "branchSummary", summary, fromId, timestamp }] : [];
		case "compaction":
			return [systemMessage, { role: "compactionSummary", summary, tokensBefore, timestamp }].filter(Boolean);
	}
	return [];
}

/** @param {any[]} messages @param {{ content: unknown } | null} replacement null takes the messages out */
function edited(messages, replacement) {
	if (!replacement) return [];
	const { content } = replacement;
	const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
	return messages.map((message) => ({ ...message, content: blocks }));
}

/** Returns the model and the thinking level that a branch has last chosen.
 * @param {Entry[]} branch */
function selectionOf(branch) {
	let thinkingLevel = "off";
	let model = null;
	for (const entry of branch) {
		if (entry.type === "thinking_level_change") thinkingLevel = entry.thinkingLevel;
		if (entry.type === "model_change") model = { provider: entry.provider, modelId: entry.modelId };
		if (entry.message?.role === "assistant") model = { provider: entry.message.provider, modelId: entry.message.model };
	}
	return { thinkingLevel, model };
}

/** Returns the messages of a branch with its edits applied, both in one list and by their entries.
 * @param {Entry[]} branch */
export function project(branch) {
	const counted = contextEntries(branch);
	const edits = new Map(counted.filter((entry) => entry.type === "context_edit").map((edit) => [edit.targetId, edit]));
	const entries = counted.map((sourceEntry, index) => {
		const isOlderCompaction = sourceEntry.type === "compaction" && index > 0;
		const messages = isOlderCompaction ? [] : messagesOf(sourceEntry);
		const edit = edits.get(sourceEntry.id);
		return { sourceEntry, messages: edit ? edited(messages, edit.replacement) : messages };
	});
	return { entries, messages: entries.flatMap((entry) => entry.messages), ...selectionOf(branch) };
}
