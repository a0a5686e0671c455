// Turns TypeScript into JavaScript that links. Node strips the types, but keeps their names in imports and exports.
import module from "node:module";

const LITERAL = /\/\/.*|\/\*[^]*?\*\/|"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'/;
const PATTERN = /\/(?<=(?:[(,=:[!&|?{;>]|\breturn)\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\//;
const IMPORT = /^[ \t]*import\s+(?:([\w$]+)\s*,?\s*)?(?:\{([^}]*)\}|\*\s*as\s+([\w$]+))?\s*from(?=\s*["'])/gm;

/** Returns code of the same length, with blanks for its comments and for the text in its literals.
 * @param {string} code */
function skeleton(code) {
	const tokens = new RegExp(`${LITERAL.source}|${PATTERN.source}|[\`{}]`, "g");
	const templateText = /(?:\\[^]|\$(?!\{)|[^`\\$])*(?:`|\$\{)?/y;
	const blank = (/** @type {string} */ text) => text.replace(/[^\n]/g, " ");
	/** @type {boolean[]} for each open brace, whether it is a template's */
	const braces = [];
	let [result, done] = ["", 0];
	for (let match; (match = tokens.exec(code)); done = tokens.lastIndex) {
		const [token] = match;
		result += code.slice(done, match.index) + (/^["'{}]/.test(token) ? token[0] + blank(token.slice(1)) : blank(token));
		if (token === "{") braces.push(false);
		if (token === "`" || (token === "}" && braces.pop())) {
			templateText.lastIndex = tokens.lastIndex;
			const text = templateText.exec(code)?.[0] ?? "";
			if (text.endsWith("{")) braces.push(true);
			result += blank(text);
			tokens.lastIndex += text.length;
		}
	}
	return result + code.slice(done);
}

/** @param {string} code */
function dropUnusedImports(code) {
	const bare = skeleton(code);
	const used = new Set(bare.replace(IMPORT, "").match(/(?<![\w$]|[^.]\.)[\w$]+/g));
	let [result, done] = ["", 0];
	for (const { 0: head, 1: single, 2: list = "", 3: all, index } of bare.matchAll(IMPORT)) {
		const kept = list.split(",").map((name) => name.trim().replace(/\s+/g, " ")).filter((name) => used.has(name.split(" ").at(-1) ?? ""));
		const clauses = [used.has(single) && single, used.has(all) && `* as ${all}`, kept.length > 0 && `{ ${kept.join(", ")} }`].filter(Boolean);
		// Without a clause, the module's name is left as a statement that does nothing.
		result += code.slice(done, index) + (clauses.length > 0 ? `import ${clauses.join(", ")} from` : ";") + head.replace(/[^\n]/g, "");
		done = index + head.length;
	}
	return result + code.slice(done);
}

/** Exports a value for each type, since another module may pass its name on.
 * @param {string} source @param {string} code */
function exportTypeNames(source, code) {
	const values = new Set(skeleton(code).match(/[\w$]+/g));
	const types = [...skeleton(source).matchAll(/^export\s+(?:interface|type)\s+([\w$]+)/gm)].map((match) => match[1]);
	return [...new Set(types)].filter((name) => !values.has(name)).map((name) => `\nexport let ${name};`).join("");
}

/** Declares the names that only a list of exports still has. Those were types.
 * @param {string} code */
function declareListedTypes(code) {
	const lists = /^export\s*\{([^}]*)\}(?!\s*from\b)/gm;
	const bare = skeleton(code);
	const values = new Set(bare.replace(lists, "").match(/[\w$]+/g));
	const entries = [...bare.matchAll(lists)].flatMap((list) => list[1].split(","));
	const names = new Set(entries.map((entry) => entry.trim().split(/\s/)[0]));
	const types = [...names].filter((name) => /^[\w$]+$/.test(name) && !values.has(name));
	return types.map((name) => `\nlet ${name};`).join("");
}

/** @param {string} source */
function stripTypes(source) {
	try {
		return module.stripTypeScriptTypes(source);
	} catch (error) {
		if (/** @type {any} */ (error).code !== "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX") throw error;
		return module.stripTypeScriptTypes(source, /** @type {any} */ ({ mode: "transform" })); // for enums and the like; it moves the lines
	}
}

/** @param {string} source */
export function toJavaScript(source) {
	const code = dropUnusedImports(stripTypes(source));
	return code + exportTypeNames(source, code) + declareListedTypes(code);
}
