//go:build linux

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// probed is what testdata/probe.js has met in one agent.
type probed struct {
	// order has the events of each step, by the step's name.
	order  map[string]string
	shapes []string
}

// probe holds one conversation with an agent, which is pith or Pi.
func probe(t *testing.T, program string) probed {
	w := newWorld(t).with("a", "one\n").with("~/.pith/skills/s/SKILL.md", "---\nname: s\ndescription: A skill\n---\n").with("AGENTS.md", "Be brief.")
	w.write("~/.pith/settings.json", `{"compaction":{"keepRecentTokens":1},"enabledModels":["local/m1:low","local/m2"]}`)
	w.env = append(w.env, "PI_CODING_AGENT_DIR="+w.path("~/.pith"), "PI_OFFLINE=1")
	w.model.Always(Say("ok"))
	extension, err := filepath.Abs("testdata/probe.js")
	NoError(t, err)
	p := w.startProgram(program, "--mode", "rpc", "-e", extension)

	met := probed{order: map[string]string{}}
	step := func(name string, do func()) {
		do()
		p.converse("", "/look")
		met.order[name] = strings.Join(strings.Split(strings.TrimSpace(w.read("order")), "\n"), ", ")
		w.write("order", "")
	}
	prompt := func(name, text string, replies ...Reply) {
		step(name, func() {
			w.model.Then(replies...)
			p.send("prompt", `"message":`+JSON(text))
			p.until("type", "agent_settled")
		})
	}
	command := func(name string) { step(name, func() { p.converse("Yes", "/"+name) }) }
	step("start", func() {})
	prompt("a reply", "hi", Stream(Thought("Hm."), Text("Hello.")))
	prompt("a nested call", "go", Use("outer", `{}`))
	prompt("the built-in tools", "go", readCall("a"), Use("edit", `{"path":"a","edits":[{"oldText":"one","newText":"two"}]}`), writeCall("b"), bashCall("echo hi"))
	prompt("an unknown tool", "go", Use("nothing", `{}`))
	prompt("a failure", "go", Fail(400, "bad"))
	step("an abort", func() {
		w.model.Then(Hang(Text("Once")))
		p.send("prompt", `"message":"go"`)
		p.until("assistantMessageEvent.type", "text_delta")
		p.call("abort", "")
	})
	step("a follow-up", func() {
		reply, arrived, open := Gate(Say("ok"))
		w.model.Then(reply)
		p.call("prompt", `"message":"go"`)
		<-arrived
		p.call("prompt", `"message":"more","streamingBehavior":"followUp"`)
		w.write("order", "") // The input races with the start of the turn.
		open()
		p.until("type", "agent_settled")
	})
	step("a command of the user's", func() { p.call("bash", `"command":"true"`) })
	for _, name := range list("change", "ask", "choose", "serve", "tell") {
		command(name)
	}
	prompt("wake", "/wake")
	prompt("say", "/say")
	step("compact", func() { p.call("compact", "") })
	for _, name := range list("back", "split", "again", "fresh") {
		command(name)
	}
	NoError(t, p.stdin.Close())
	p.wait()
	met.order["end"] = strings.TrimSpace(w.read("order"))
	met.shapes = strings.Split(w.read("shapes"), "\n")
	slices.Sort(met.shapes)
	met.shapes = slices.Compact(met.shapes)
	return met
}

// otherOrders has, for each step in which pith's events differ, the part of Pi's and what stands in its place.
func otherOrders() map[string][2]string {
	// A summary passes the handlers, so that one which redacts misses nothing.
	const summary = "context, context_with_system, before_provider_headers, before_provider_request, after_provider_response"
	return map[string][2]string{
		"compact": {"before_provider_headers, before_provider_headers", summary},
		"back":    {"before_provider_headers", summary},
		// Pi's manual promises these events for a message that starts no run, and Pi 1.11 does not fire them.
		"tell": {"", "message_start custom, message_end custom"},
		// Pi's system prompt names the model, and pith's does not, so that it keeps the cache.
		"wake": {"message_start system, message_end system, ", ""},
	}
}

// lackedShapes are the starts of the shapes that only Pi has.
func lackedShapes() []string {
	return []string{
		// These are optional in Pi's types, and are about its own summaries, providers and tools.
		"<assistant message>.usage.cost.totalFromProvider", "<assistant message>.usage.reasoning",
		"<branch_summary entry>.usage.cost.totalFromProvider", "<branch_summary entry>.usage.reasoning",
		"<compaction entry>.usage.cost.totalFromProvider", "<compaction entry>.usage.reasoning",
		"<branch_summary entry>.details", "<branch_summary entry>.fromHook", "<compaction entry>.details", "<compaction entry>.fromHook",
		"<system message>.toolsAdded[].constrainedSampling", "pi.getAllTools()[].reachesTools", "pi.getAllTools()[].outputSchema",
		// pith's tools work out a structured result only for a tool that calls them, and none is kept after tool_result.
		"tool_result(bash).structuredContent", "tool_result(read).structuredContent", "ctx.executeTool().result.structuredContent",
		"tool_execution_end(bash).result.structuredContent", "tool_execution_end(read).result.structuredContent",
		"tool_execution_end(outer).result.structuredContent",
		// pith has an estimate after a compaction, and summarizes the start of a turn together with what is before it.
		"ctx.getContextUsage().percent: null", "ctx.getContextUsage().tokens: null", "session_before_compact.preparation.turnPrefixMessages[]",
		// These are outside the type of ctx.sessionManager. Most would change the session behind its back.
		"sessionManager.appendCompaction", "sessionManager.branch", "sessionManager.createBranchedSession", "sessionManager.newSession",
		"sessionManager.resetLeaf", "sessionManager.setSessionFile", "sessionManager.getCustomSessionDir", "sessionManager.usesDefaultSessionDir",
	}
}

func TestAnExtensionMeetsInPithWhatItMeetsInPi(t *testing.T) {
	t.Parallel()
	pi, _ := needPi(t)
	theirs := probe(t, pi)
	ours := probe(t, binary)
	for step, order := range theirs.order {
		difference := otherOrders()[step]
		Contains(t, order, difference[0])
		if want := strings.Replace(order, difference[0], difference[1], 1); ours.order[step] != want {
			t.Errorf("the events of %q are\n%s\nand should be\n%s", step, ours.order[step], want)
		}
	}

	Contains(t, strings.Join(theirs.shapes, "\n"), "turn_end.context.llmMessages: array", "ctx(tool).executeTool: function")
	lacked := slices.DeleteFunc(theirs.shapes, func(shape string) bool { return slices.Contains(ours.shapes, shape) })
	for _, start := range lackedShapes() {
		count := len(lacked)
		lacked = slices.DeleteFunc(lacked, func(shape string) bool { return strings.HasPrefix(shape, start) })
		if len(lacked) == count {
			t.Errorf("%s no longer differs, so take it off the list", start)
		}
	}
	Equal(t, strings.Join(lacked, "\n"), "")
}
