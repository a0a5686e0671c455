//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestTheRealACPXCompletesATurnWithAPermissionRequest(t *testing.T) {
	t.Parallel()
	NeedIsolation(t)
	needProgram(t, "acpx")
	for flag, want := range map[string]string{"--approve-all": "new", "--deny-all": "old"} {
		w := newWorld(t, readCall("a"), writeCall("a"), Say("Written.")).with("a", "old")
		o := w.finish(w.command("acpx", "--agent", binary+" acp --permission-mode default", flag, "--format", "json", "exec", "write a"))
		Contains(t, o.stdout+o.stderr, "session/request_permission", `"oldText":"old"`, `"newText":"new"`, "Written.", `"stopReason":"end_turn"`)
		Equal(t, w.read("a"), want)
	}
}

func (p *process) notify(method, params string) {
	_, err := fmt.Fprintf(p.stdin, `{"jsonrpc":"2.0",%s"params":{%s}}`+"\n", method, params)
	NoError(p.t, err)
}

// ask makes a JSON-RPC call, and returns its response with all that came before.
func (p *process) ask(method, params string) (response record, all string) {
	p.t.Helper()
	from, id := len(p.seen), fmt.Sprint("c", len(p.seen))
	p.notify(fmt.Sprintf(`"id":%q,"method":%q,`, id, method), params)
	return p.until("id", id), JSON(p.seen[from:])
}

func TestAnEditorsSessions(t *testing.T) {
	t.Parallel()
	server := StartMCP(t, MCPTool{Name: "dig"})
	w := newWorld(t, Stream(Thought("Hm."), Call(0, "tool_call", `{"name":"mcp__my_shed__dig"}`)), Say("Dug."), Hang(Text("Once")), Fail(400, "bad")).with("~/.pith/prompts/sow.md", "Sow $1")
	place := `"cwd":` + JSON(w.dir) + `,"mcpServers":[{"type":"http","name":"my shed","url":"` + server.URL + `","headers":[{"name":"X-Key","value":"$HOME"}]}]`
	p := w.start("acp")
	r, _ := p.ask("initialize", `"protocolVersion":1`)
	Equal(t, r.get("result.agentCapabilities.loadSession"), "true")
	r, before := p.ask("session/new", place)
	Lacks(t, before, "session/update")
	session := `"sessionId":"` + r.get("result.sessionId") + `"`
	Contains(t, JSON(p.until("params.update.sessionUpdate", "available_commands_update")), `"name":"sow"`, `"name":"compact"`, `"name":"status"`)
	prompt := func(blocks string) (record, string) { return p.ask("session/prompt", session+`,"prompt":[`+blocks+`]`) }

	r, _ = p.ask("session/load", session+","+place)
	Equal(t, r.get("result.configOptions.0.currentValue"), "local/m1")
	r, _ = prompt(`{"type":"text","text":"/new"}`)
	Contains(t, r.get("error.message"), "the editor chooses the session")
	r, all := prompt(`{"type":"text","text":"/sow "},{"type":"resource","resource":{"uri":"file:///a%20b","text":"PEAS"}}`)
	Equal(t, r.get("result.stopReason"), "end_turn")
	Contains(t, all, "agent_thought_chunk", `"status":"in_progress"`, `"status":"completed"`, "Dug.")
	Contains(t, w.model.Last().Chat(), "user: Sow @/a", "<file name=\"/a b\">\nPEAS", "dig {}")
	Equal(t, server.Requests("initialize")[0].Header.Get("X-Key"), "$HOME")

	p.notify(`"id":"slow","method":"session/prompt",`, session+`,"prompt":[{"type":"text","text":"go"}]`)
	p.until("params.update.content.text", "Once")
	r, _ = p.ask("session/set_config_option", session+`,"configId":"mode","value":"acceptEdits"`)
	Equal(t, r.get("result.configOptions.2.currentValue"), "acceptEdits")
	p.notify(`"method":"session/cancel",`, session)
	Equal(t, p.until("id", "slow").get("result.stopReason"), "cancelled")
	p.ask("session/set_config_option", session+`,"configId":"model","value":"local/m2"`)
	r, _ = prompt(`{"type":"text","text":"go"}`)
	Contains(t, r.get("error.message")+w.model.Last().Model, "bad", "m2")
	_, all = prompt(`{"type":"text","text":"/mcp"}`)
	Contains(t, all, "my_shed")
	_, all = prompt(`{"type":"text","text":"/model local/m1"}`)
	Contains(t, all, "config_option_update", `"currentValue":"local/m1"`)
	prompt(`{"type":"text","text":"/model local/m2"}`)
	p.ask("session/set_mode", session+`,"modeId":"plan"`)
	_, all = prompt(`{"type":"text","text":"/name Beds"}`)
	Contains(t, all, `"currentModeId":"plan"`)
	NoError(t, p.stdin.Close())
	Equal(t, p.wait(), 0)

	w.fails("do not go with pith acp", "acp", "-p")
	p = w.start("acp")
	r, _ = p.ask("session/list", `"cwd":`+JSON(w.dir))
	Equal(t, r.get("result.sessions.0.title"), "Beds")
	r, all = p.ask("session/load", session+","+place)
	Contains(t, all, "user_message_chunk", "Hm.", "dig {}", "Dug.")
	Equal(t, r.get("result.configOptions.0.currentValue"), "local/m2")
	p.ask("session/delete", session)
	r, _ = p.ask("session/load", session+","+place)
	Equal(t, strings.HasPrefix(r.get("error.message"), "Session not found") && len(w.sessions()) == 0, true)
}

func TestAnEditorHasAModelSetUpInATerminal(t *testing.T) {
	t.Parallel()
	NeedIsolation(t)
	w := emptyWorld(t)
	w.model = StartScript(t, Say("Hello."))
	w.model.Handle("/v1/models", func(out http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(out, `{"data":[{"id":"m"}]}`) })
	place := `"cwd":` + JSON(w.dir) + `,"mcpServers":[]`
	p := w.start("acp")
	r, _ := p.ask("initialize", `"protocolVersion":1,"clientCapabilities":{"auth":{"terminal":true}}`)
	flag := r.get("result.authMethods.0.args.0")
	r, _ = p.ask("session/new", place)
	Equal(t, r.get("error.code"), "-32000")

	keyless := w.start("acp", "--model", "deepseek/deepseek-chat")
	r, _ = keyless.ask("session/new", place)
	Contains(t, JSON(r), "-32000", "there are no credentials for deepseek")

	s := w.shell(80, 30)
	s.enter("pith acp " + flag + "; echo status=$?")
	s.shows("Point at a server")
	s.enter("2")
	s.shows("The server's address")
	s.enter(w.model.URL)
	s.shows("status=0")

	r, _ = p.ask("session/new", place)
	_, all := p.ask("session/prompt", `"sessionId":"`+r.get("result.sessionId")+`","prompt":[{"type":"text","text":"hi"}]`)
	Contains(t, all, "Hello.")

	s.enter("pith acp --login; echo login=$?")
	s.shows("DeepSeek")
	s.enter("DeepSeek")
	s.shows("API key for DeepSeek")
	s.enter("sk-typed-in-the-terminal")
	Lacks(t, s.shows("login=0"), "sk-typed")
	Contains(t, w.read("~/.pith/auth.json"), "sk-typed-in-the-terminal")
}

func TestAnEditorAnswersAQuestionThatWantsText(t *testing.T) {
	t.Parallel()
	w := newWorld(t, Use("question", `{"questions":[{"question":"Which name?"}]}`), Say("Named."))
	p := w.start("acp", "--tools", "+question")
	p.ask("initialize", `"protocolVersion":1,"clientCapabilities":{"elicitation":{"form":{}}}`)
	r, _ := p.ask("session/new", `"cwd":`+JSON(w.dir)+`,"mcpServers":[]`)
	p.notify(`"id":"go","method":"session/prompt",`, `"sessionId":"`+r.get("result.sessionId")+`","prompt":[{"type":"text","text":"go"}]`)

	form := p.until("method", "elicitation/create")
	Contains(t, form.get("params.message"), "Which name?")
	_, err := fmt.Fprintf(p.stdin, `{"jsonrpc":"2.0","id":%s,"result":{"action":"accept","content":{"answer":"Oak"}}}`+"\n", form.get("id"))
	NoError(t, err)
	Equal(t, p.until("id", "go").get("result.stopReason"), "end_turn")
	Contains(t, w.model.Last().Latest(), "Answer: Oak")
}
