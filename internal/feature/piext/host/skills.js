// Some extensions find the skills by reading Pi's list of them in the system prompt, such as to deny one.
// pith's list is shorter and has another form, so those extensions are shown Pi's in its place.

/** Matches the lines of pith's list, which follow its first sentence and end at a blank line. */
const OWN_LIST = /(?<=^Skills\. When one fits the task, .*\n).+(?:\n.+)*/m;

let isWanted = false;

/** Takes note of an extension's file that is being loaded.
 * @param {string} source */
export function noteSource(source) {
	isWanted ||= source.includes("available_skills");
}

/** @param {string} name @param {string} text */
function element(name, text) {
	const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
	return `    <${name}>${escaped}</${name}>`;
}

/** @typedef {{name: string, description: string, filePath: string, disableModelInvocation: boolean}} Skill */

/** @param {Skill[]} skills */
function listAsPiDoes(skills) {
	const lines = ["<available_skills>"];
	for (const { name, description, filePath, disableModelInvocation } of skills) {
		if (disableModelInvocation) continue;
		lines.push("  <skill>", element("name", name), element("description", description), element("location", filePath), "  </skill>");
	}
	lines.push("</available_skills>");
	return lines.join("\n");
}

/** Returns the prompt that handlers are shown, and a function that puts pith's list back if they have left the skills alone.
 * @param {string} prompt @param {Skill[] | null} skills */
export function showSkills(prompt, skills) {
	const own = isWanted ? OWN_LIST.exec(prompt)?.[0] : undefined;
	if (!own || !skills) return { shown: prompt, restore: (/** @type {string} */ text) => text };
	const list = listAsPiDoes(skills);
	return {
		shown: prompt.replace(OWN_LIST, () => list),
		restore: (/** @type {string} */ text) => text.replace(list, () => own),
	};
}
