//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// countingFiles is an extension that loads first, and records each file that is loaded after it.
const countingFiles = `import { registerHooks } from "node:module";
globalThis.loadedFiles = [];
registerHooks({ load: (url, context, next) => (loadedFiles.push(url), next(url, context)) });
export default () => {};`

func TestPisPackagesLoadOnlyAsFarAsTheyAreUsed(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t).sharingCache().with("~/.pith/extensions/a.js", countingFiles)
	w.write("~/.pith/extensions/b.ts", `
import { AgentSession, DEFAULT_COMPACTION_SETTINGS, DEFAULT_MAX_LINES, parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { StringEnum, Type, complete } from "@earendil-works/pi-ai";
import { Container, Key, Text } from "@earendil-works/pi-tui";
import { Text as FormerText } from "@mariozechner/pi-tui";
import { Insert, Value } from "typebox/value";
import { TextOfDependency } from "dependency";

const schema = Type.Object({ colour: StringEnum(["red"], { description: "Which" }) });
class Titled extends Container {
	title = "mine";
}
const loaded = (name: string) => globalThis.loadedFiles.some((url: string) => url.endsWith(name));

export default (pi: any) => pi.registerCommand("show", { handler: (_: string, ctx: any) => ctx.ui.notify(JSON.stringify({
	unused: [typeof AgentSession, typeof complete, loaded("/agent-session.js"), loaded("/compat.js"), loaded("/markdown.js")],
	schema,
	checked: [Value.Check(schema, { colour: "red" }), Value.Check(schema, { colour: "blue" })],
	exportedSchema: [Type.IsObject(Insert), Object.keys(Insert).includes("~kind")],
	constants: [DEFAULT_MAX_LINES, Key.ctrl("c"), structuredClone(DEFAULT_COMPACTION_SETTINGS).enabled],
	called: parseFrontmatter("---\na: 1\n---\nb"),
	subclass: [new Titled() instanceof Container, new Titled().title, new Titled().render(9)],
	oneCopy: [new Text("a").constructor === Text, FormerText === Text, new TextOfDependency("a") instanceof Text],
	required: require("@earendil-works/pi-tui").visibleWidth("日本"),
	resolved: require("node:fs").existsSync(new URL(import.meta.resolve("@earendil-works/pi-coding-agent"))),
})) });`)
	// Some packages list Pi's as dependencies, and so bring an old copy.
	w.write("~/.pith/node_modules/@earendil-works/pi-tui/index.js", "throw new Error('the old copy is loaded')")
	w.write("~/.pith/node_modules/dependency/index.js", "exports.TextOfDependency = require('@earendil-works/pi-tui').Text")

	Contains(t, w.start("--offline", "--mode", "rpc").does("/show"),
		`"unused":["function","function",false,false,false]`,
		`"schema":{"type":"object","required":["colour"],"properties":{"colour":{"type":"string","enum":["red"],"description":"Which"}}}`,
		`"checked":[true,false]`,
		`"exportedSchema":[true,false]`,
		`"constants":[2000,"ctrl+c",true]`,
		`"called":{"frontmatter":{"a":1},"body":"b"}`,
		`"subclass":[true,"mine",[]]`,
		`"oneCopy":[true,true,true]`,
		`"required":4`,
		`"resolved":true`,
	)
}

func TestNamesThatLeadToPathsWithoutAnEnding(t *testing.T) {
	t.Parallel()
	needPi(t)
	const dir = "~/node_modules/mapped/"
	w := newWorld(t)
	w.write(dir+"package.json", `{"name":"mapped","imports":{"#src/*":"./src/*","#other":"other"},"exports":{"./*":"./src/*"}}`)
	w.write(dir+"src/state.ts", "export const state = { value: 'first' as string };")
	w.write(dir+"src/folder/index.ts", "export const inFolder = 'folder';")
	w.write("~/node_modules/other/index.js", "exports.other = 'other';")
	w.write("~/node_modules/other/lib/part.js", "exports.part = 'part';")
	w.write(dir+"index.ts", `
import { state } from "./src/state.ts";
import { state as bare } from "#src/state";
import { state as compiled } from "#src/state.js";
import { state as whole } from "#src/state.ts";
import { state as byOwnName } from "mapped/state";
import { inFolder } from "#src/folder";
import { other } from "#other";
import { part } from "other/lib/part";

const oneModule = [bare, compiled, whole, byOwnName].every((each) => each === state);
export default (pi: any) => pi.registerCommand("show", {
	handler: (_: string, ctx: any) => ctx.ui.notify([bare.value, oneModule, inFolder, other, part].join()),
});`)

	p := w.start("--offline", "--mode", "rpc", "-e", w.path(dir+"index.ts"))
	Equal(t, p.does("/show"), "first,true,folder,other,part")
	w.write(dir+"src/state.ts", "export const state = { value: 'second' };")
	p.does("/reload")
	Equal(t, p.does("/show"), "second,true,folder,other,part")
}

func TestEveryKindOfOwnFileLoadsAndIsReadAgain(t *testing.T) {
	t.Parallel()
	needPi(t)
	const dir = "~/own/"
	w := newWorld(t)
	write := func(word string) {
		w.write(dir+"named.json", `{"word":"`+word+`","default":1,"class":2,"a-b":3}`)
		w.write(dir+"script.js", "const text = `\nexport A=1`;\nmodule.exports = require('./inner.cjs');")
		w.write(dir+"inner.cjs", `module.exports = "`+word+`";`)
		w.write(dir+"required.json", `"`+word+`"`)
		w.write(dir+"state.ts", `export const state = { word: "`+word+`" as string };`)
		w.write(dir+"common.ts", `module.exports = "`+word+`" as string;`)
		w.write(dir+"listed.ts", "interface Shape {}\nconst listed = '"+word+"';\nexport { Shape, listed };")
	}
	write("a")
	w.write(dir+"index.ts", `
import { word } from "./named.json";
import script from "./script.js";
import { state } from "./state.ts";
import { listed } from "./listed.ts";

const required = require("./state").state;
const all = [word, script, require("./required.json"), required.word, require("./common.ts"), listed, required === state];
export default (pi: any) => pi.registerCommand("show", { handler: (_: string, ctx: any) => ctx.ui.notify(all.join()) });`)

	p := w.start("--offline", "--mode", "rpc", "-e", w.path(dir+"index.ts"))
	Equal(t, p.does("/show"), "a,a,a,a,a,a,true")
	write("b")
	p.does("/reload")
	Equal(t, p.does("/show"), "b,b,b,b,b,b,true")
}
