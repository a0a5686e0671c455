package e2e

import (
	"io"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestRPCQueues(t *testing.T) {
	gated, asked, open := Gate(Use("bash", `{"command":"echo hi"}`))
	w := newWorld(t, gated, Say("steered"), Say("followed"))
	p := w.start("--mode", "rpc")
	Equal(t, p.call("prompt", `"message":"go"`).get("data.disposition"), "started")
	Equal(t, len(p.seen), 1)
	<-asked
	p.refuses("prompt", `"message":"too early"`, "streamingBehavior")
	p.call("steer", `"message":"dropped"`)
	Equal(t, p.call("clear_queue", "").get("data"), `{"followUp":[],"steering":["dropped"]}`)
	p.call("follow_up", `"message":"later"`)
	Equal(t, p.call("prompt", `"message":"now","streamingBehavior":"steer"`).get("data.disposition"), "queued")
	state := p.call("get_state", "")
	Equal(t, state.get("data.isStreaming")+" "+state.get("data.pendingMessageCount"), "true 2")
	open()
	Equal(t, p.until("type", "agent_settled").get("aborted"), "false")
	Contains(t, w.model.Last().Chat(), "tool call_0: hi\n\nuser: now\nassistant: steered\nuser: later\n")
	Equal(t, p.call("get_last_assistant_text", "").get("data.text"), "followed")
	stats := p.call("get_session_stats", "")
	Equal(t, stats.get("data.tokens"), `{"cacheRead":120,"cacheWrite":0,"input":240,"output":36,"total":396}`)
	Equal(t, stats.get("data.userMessages")+stats.get("data.toolCalls")+stats.get("data.totalMessages")+" "+stats.get("data.contextUsage.tokens"), "318 132")
}

func TestRPCAbort(t *testing.T) {
	w := newWorld(t, Hang(Text("Once")), Use("bash", `{"command":"echo started; sleep 600"}`), Fail(503, "busy"), Hang(Text("Twice")))
	w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":600000,"maxBackoffMs":600000}}`)
	p := w.start("--mode", "rpc")
	for _, step := range [][3]string{
		{"assistantMessageEvent.type", "text_delta", "abort"},
		{"partialResult.content.0.text", "started\n", "abort"},
		{"type", "auto_retry_start", "abort_retry"},
	} {
		p.call("prompt", `"message":"go"`)
		p.until(step[0], step[1])
		p.call(step[2], "")
		Equal(t, p.seen[len(p.seen)-2].get("aborted"), "true")
	}
	messages := p.call("get_messages", "")
	Equal(t, messages.get("data.messages.2.content.0.text")+" "+messages.get("data.messages.2.stopReason"), "Once aborted")
	Contains(t, messages.get("data.messages.5.content.0.text"), "started")

	p.call("prompt", `"message":"go"`)
	p.until("assistantMessageEvent.type", "text_delta")
	NoError(t, p.stdin.Close())
	Equal(t, p.wait(), 0)
	Contains(t, ReadFile(t, w.session()), "Twice")
	Contains(t, w.model.Last().Chat(), "assistant: Once\n\n[The user interrupted this reply here.]\n")
}

func TestRPCBash(t *testing.T) {
	gated, asked, open := Gate(Use("read", `{"path":"x"}`))
	w := newWorld(t, gated, Say("ok"), Say("ok"))
	p := w.start("--mode", "rpc")
	Equal(t, p.call("bash", `"command":"echo hi; exit 3"`).get("data"), `{"cancelled":false,"exitCode":3,"output":"hi\n","truncated":false}`)
	Equal(t, p.seen[0].get("type")+" "+p.seen[0].get("delta"), "bash_execution_update hi\n")
	p.call("bash", `"command":"echo private","excludeFromContext":true`)
	Equal(t, len(w.sessions()), 0)

	slow := p.send("bash", `"command":"printf '\\303'; sleep 0.05; printf '\\251'; sleep 600"`)
	Equal(t, p.until("type", "bash_execution_update").get("delta"), "é")
	p.send("abort_bash", "")
	Equal(t, p.response(slow).get("data"), `{"cancelled":true,"output":"é","truncated":false}`)

	p.call("prompt", `"message":"go"`)
	<-asked
	p.call("bash", `"command":"echo meanwhile"`)
	open()
	p.until("type", "agent_settled")
	p.prompt("next")
	Contains(t, w.model.Last().Chat(), "hi\n```\nIt exited with code 3", "I cancelled it", "assistant: ok\nuser: I ran `echo meanwhile`")
	Lacks(t, w.model.Last().Chat(), "private")
}

func TestRPCModelsAndSettings(t *testing.T) {
	w := newWorld(t, Say("ok"))
	w.write("~/.pith/prompts/review.md", "Review $1.")
	p := w.start("--mode", "rpc", "--no-session")
	state := p.call("get_state", "")
	Equal(t, strings.Replace(state.get("data.model"), w.model.URL, "", 1), `{"api":"openai-completions","baseUrl":"/v1","contextWindow":128000,`+
		`"cost":{"cacheRead":0,"cacheWrite":0,"input":0,"output":0},"id":"m1","input":["text","image"],"maxTokens":16384,"name":"m1","provider":"local","reasoning":true}`)
	Equal(t, state.get("data.sessionFile"), "null")
	Equal(t, p.call("get_available_models", "").get("data.models.#"), "2")
	Equal(t, p.call("get_available_thinking_levels", "").get("data.levels"), `["off","minimal","low","medium","high"]`)
	Equal(t, p.call("cycle_thinking_level", "").get("data.level"), "high")
	p.refuses("set_thinking_level", `"level":"hard"`, "unknown thinking level")
	p.refuses("set_model", `"provider":"local","modelId":"nope"`, "Model not found: local/nope")
	Equal(t, p.call("set_model", `"provider":"local","modelId":"m2"`).get("data.id"), "m2")
	Equal(t, JSON(p.seen[len(p.seen)-2]), `{"level":"off","type":"thinking_level_changed"}`)
	Contains(t, JSON(p.call("cycle_thinking_level", "")), `"data":null`)
	cycled := p.call("cycle_model", "")
	Equal(t, cycled.get("data.model.id")+" "+cycled.get("data.thinkingLevel"), "m1 medium")

	p.call("set_steering_mode", `"mode":"all"`)
	p.refuses("set_follow_up_mode", `"mode":"some"`, "one-at-a-time")
	p.call("set_auto_retry", `"enabled":false`)
	Equal(t, p.call("get_state", "").get("data.steeringMode"), "all")
	Contains(t, w.read("~/.pith/settings.json"), `"all"`, "false", "baseDelayMs")

	Equal(t, p.call("get_commands", "").get("data.commands.0.source"), "prompt")
	p.prompt("/review a\u2028b")
	Equal(t, w.model.Last().Latest(), "Review a.")
}

func TestRPCSessions(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	p := w.start("--mode", "rpc")
	p.prompt("one")
	cursor := p.call("get_entries", "").get("data.leafId")
	p.prompt("two")
	p.call("set_session_name", `"name":"demo"`)
	Equal(t, p.call("get_entries", `"since":`+JSON(cursor)).get("data.entries.#"), "3")
	p.refuses("get_entries", `"since":"nope"`, "no entry")
	state := p.call("get_state", "")
	original := state.get("data.sessionFile")
	Equal(t, state.get("data.sessionName"), "demo")

	p.call("clone", "")
	p.prompt("three")
	Contains(t, w.model.Last().Chat(), "one", "two", "three")
	second := p.call("get_fork_messages", "").get("data.messages.1.entryId")
	p.refuses("fork", `"entryId":"none"`, "no message")
	Equal(t, p.call("fork", `"entryId":`+JSON(second)).get("data"), `{"cancelled":false,"text":"two"}`)
	p.prompt("other")
	Equal(t, w.model.Last().Chat(), "user: one\nassistant: ok\nuser: other\n")
	p.call("new_session", "")
	Equal(t, p.call("get_state", "").get("data.messageCount"), "0")
	p.refuses("switch_session", `"sessionPath":"gone.jsonl"`, "cannot open")
	for range 2 {
		p.call("switch_session", `"sessionPath":`+JSON(original))
	}
	p.prompt("back")
	Equal(t, w.model.Last().Chat(), "user: one\nassistant: ok\nuser: two\nassistant: ok\nuser: back\n")
	Equal(t, len(w.sessions()), 3)

	w.write("branch.jsonl", w.fixture("branch"))
	p.call("switch_session", `"sessionPath":"branch.jsonl"`)
	answer := "data.tree.0" + strings.Repeat(".children.0", 4)
	tree := p.call("get_tree", "")
	Equal(t, tree.get(answer+".label")+" "+tree.get(answer+".children.#")+" "+tree.get("data.leafId"), "decision 2 bcb28c9d")
}

func TestRPCOutlivesBadInput(t *testing.T) {
	w := newWorld(t, Fail(400, "bad"))
	p := w.start("--mode", "rpc")
	_, err := io.WriteString(p.stdin, "\r\n{bad\r\n")
	NoError(t, err)
	Contains(t, p.until("command", "parse").get("error"), "Failed to parse command")
	p.refuses("navigate_tree", "", "Unknown command: navigate_tree")
	p.refuses("prompt", `"message":7`, "Failed to parse command")
	p.refuses("prompt", "", "empty")
	p.refuses("compact", "", "nothing to compact")
	Equal(t, p.prompt(strings.Repeat("long ", 1<<20)).get("errorMessage"), "400: bad")
	p.says("400: bad")
}
