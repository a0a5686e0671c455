//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestOnlyAFactoryThatUsesTheSessionGetsIt(t *testing.T) {
	t.Parallel()
	needPi(t)
	w := newWorld(t, Say("ok")).with("~/.pith/lib/helper.ts", `export const folderOf = (given: any) => typeof given.sessionWorkDir;`)
	for name, source := range map[string]string{
		"default":  `export default function (pi: any, load: () => string = () => "kept") { console.log("default:" + load()) }`,
		"optional": `export default (pi: any, deps?: string) => console.log("optional:" + (deps ?? "kept"))`,
		"pattern":  `export default ({on, exec}: any, {instructions}: any = {}) => console.log("pattern:" + typeof instructions())`,
		"passed":   `import {folderOf} from "../lib/helper.js"; export default (...args: any[]) => console.log("passed:" + folderOf(args[1]))`,
		"named":    `export default (pi: any, session: any) => console.log("named:" + typeof session)`,
	} {
		w.write("~/.pith/extensions/"+name+".ts", source)
	}
	Contains(t, w.pith("-p", "hi").stderr, "default:kept", "optional:kept", "pattern:string", "passed:string", "named:object")
}

func TestAHandlerAtTheEndOfATurnCanReplaceTheReply(t *testing.T) {
	t.Parallel()
	w := newWorld(t, bashCall("true"), Say("ROUGH"), Say("Polished.")).withExtension("a", `
		pi.on("turn_end", (e: any) => e.message.content[0].text !== "ROUGH" ? undefined : {continue: true, entries: [
			{type: "context_edit", targetId: e.messageEntryId, replacement: null},
			{type: "custom_message", customType: "again", content: "AGAIN", display: false}]});
		pi.on("turn_end", (e: any, {sessionManager}: any) => {
			const roles = [e.messageEntryId, ...e.toolResultEntryIds].map((id: string) => sessionManager.getEntry(id).message.role);
			console.log(roles.join("+"), e.context.contextMessages.at(-1).role, e.context.llmMessages.at(-1).role, e.context.canContinue);
		});
		pi.on("agent_before_settle", (e: any) => ({entries: [{type: "custom", customType: "HALF"}, {type: "context_edit", targetId: "none"}]}));`)
	o := w.pith("-p", "go")
	Equal(t, o.stdout, "Polished.\n")
	Contains(t, o.stderr, "assistant+toolResult toolResult toolResult true", "assistant custom user true", "assistant assistant assistant false")
	Contains(t, w.model.Last().Chat(), "AGAIN")
	Lacks(t, w.model.Last().Chat(), "ROUGH")
	Contains(t, o.stderr, "the active branch has no entry none")
	Lacks(t, ReadFile(t, w.session()), "HALF")
}
