// before_agent_start, and the options from which its handlers build the system prompt.
import { showSkills } from "./skills.js";
import { activeTools, setActiveTools } from "./tools.js";

/** @typedef {import("./instance.js").Instance} Instance */

/** @param {Instance} instance */
export function promptOptions(instance) {
	/** @type {Record<string, string>} */
	const toolSnippets = {};
	/** @type {Record<string, string[]>} */
	const toolGuidelines = {};
	for (const { name, summary } of instance.now("tools")) {
		const own = instance.registered.tools.get(name);
		const snippet = own ? own.promptSnippet : summary;
		if (snippet) toolSnippets[name] = snippet;
		if (own?.promptGuidelines) toolGuidelines[name] = [...own.promptGuidelines];
	}
	const { id, name, provider } = instance.now("state").model;
	return {
		model: { id, name, provider },
		cwd: instance.setup.cwd,
		selectedTools: activeTools(instance),
		hiddenTools: [],
		toolSnippets,
		toolGuidelines,
		promptGuidelines: [],
		sections: {},
		...instance.now("promptOptions"),
	};
}

/** Returns pith's system prompt with what the handlers have added to its options.
 * @param {string} usual @param {string} appended what the options had to append at first @param {any} options */
function extended(usual, appended, options) {
	const sections = Object.entries(options.sections).map(([tag, text]) => text && `<${tag}>\n${text}\n</${tag}>`);
	const parts = [options.appendSystemPrompt?.replace(appended, ""), ...options.promptGuidelines, ...sections];
	const added = parts.map((part) => part?.trim()).filter(Boolean);
	return added.length === 0 ? usual : [usual.trim(), ...added].join("\n\n");
}

/** Takes pith's lines about some tools out of a prompt. The next run's prompt lacks them too, and so can use this one's cache.
 * @param {string} prompt @param {string[]} names @param {Record<string, string>} snippets */
function withoutTools(prompt, names, snippets) {
	return names.reduce((text, name) => text.replace(`\n- ${name}: ${snippets[name]}\n`, "\n"), prompt);
}

/** Its outcome has the messages to add, and the system prompt for the run, which is "" for the usual one.
 * @type {import("./events.js").Rule} */
export async function beforeAgentStart(event, results, instance) {
	const options = promptOptions(instance);
	const toolsBefore = [...options.selectedTools];
	const appended = options.appendSystemPrompt;
	const usual = event.systemPrompt;
	const { shown, restore } = showSkills(usual, options.skills);
	const current = () => options.forceSystemPrompt ?? extended(shown, appended, options);
	event.systemPromptOptions = options;
	Object.defineProperty(event, "systemPrompt", { get: current });

	const messages = [];
	instance.state.systemPrompt = current;
	for await (const result of results) {
		options.forceSystemPrompt = result.systemPrompt ?? options.forceSystemPrompt;
		if (result.message) messages.push(result.message);
	}
	instance.state.systemPrompt = undefined;
	if (String(options.selectedTools) !== String(toolsBefore)) setActiveTools(instance, options.selectedTools);
	const systemPrompt = restore(current());
	if (systemPrompt === usual) return { systemPrompt: "", messages };
	const toolsAfter = activeTools(instance);
	const turnedOff = toolsBefore.filter((name) => !toolsAfter.includes(name));
	return { systemPrompt: withoutTools(systemPrompt, turnedOff, options.toolSnippets), messages };
}
