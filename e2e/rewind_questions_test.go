//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// bothChange has the model and then the user change the file a, and the model alone make the file b. Prompt sends a prompt, and waits for "Over.".
func (w *world) bothChange(prompt func()) {
	w.write("a", "old")
	w.model.Then(bashCall("printf agent >a; touch b"), Say("Over."))
	prompt()
	w.write("a", "user")
}

// checkRewound wants the agent's own file gone after any answer, and the shared one taken back only after a yes.
func (w *world) checkRewound(answer string, yes bool) {
	w.t.Helper()
	want := "user"
	if yes {
		want = "old"
	}
	if w.read("a") != want || w.has("b") {
		w.t.Fatalf("after the answer %s, the files are %s", answer, w.everything())
	}
}

func TestRewindQuestionInTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.terminal(120, 40)
	for _, answer := range []typedAnswer{
		{text: "no", key: "Enter"},
		{text: "yes but wait", key: "Enter", again: `"yes but wait" is not a choice.`},
		{key: "Enter"},
		{key: "Escape"},
		{text: "y", key: "Enter", yes: true},
	} {
		w.bothChange(func() {
			requests := len(w.model.Requests())
			s.enter("go")
			s.await("the call's result", func() bool { return len(w.model.Requests()) == requests+2 })
			s.clears("esc stops")
		})
		s.enter("/rewind 1")
		s.shows(bothChangedTitle, "restore a")
		s.give(answer, "Escape")
		s.await("the prompt is back in the editor", func() bool { return !w.has("b") && strings.Contains(s.all(), "❯ go") })
		w.checkRewound(answer.String(), answer.yes)
		s.press("C-u")
	}
}

func TestRewindMenuSelectsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, writeCall("a"), Say("Written."))
	s := w.terminal(120, 40)
	s.enter("go")
	s.shows("Written.")
	for _, answer := range []typedAnswer{
		{key: "Enter", again: "Nothing is selected."},
		{text: "maybe", key: "Enter", again: `"maybe" is not a choice.`},
		{text: "no", key: "Enter"},
		{key: "Escape"},
	} {
		s.enter("/rewind")
		s.shows("Go back to before which prompt?")
		s.press("Enter")
		s.shows("Take what back?")
		s.give(answer, "Escape")
		Lacks(t, s.clears("Take what back?"), "Rewound")
		Equal(t, w.read("a"), "new")
	}
}

func TestRewindQuestionInPrintMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	prepare := func() {
		r := w.rewinder()
		w.bothChange(func() { r.p.prompt("go") })
		r.quit()
	}
	prepare()
	o := w.pith("-c", "-p", "/rewind 1")
	Contains(t, o.stdout+o.stderr, "needs your yes: a\n")
	w.checkRewound("of nobody", false)

	s := w.shell(120, 40)
	for _, answer := range []typedAnswer{
		{text: "maybe", key: "Enter", again: `"maybe" is not a choice.`},
		{key: "Enter"},
		{key: "C-d"},
		{text: "y", key: "Enter", yes: true},
	} {
		prepare()
		s.runAfresh("pith -c -p '/rewind 1'")
		s.shows(bothChangedTitle + " (y, n or a number from 1 to")
		s.give(answer, "C-d")
		s.shows("code=0")
		w.checkRewound(answer.String(), answer.yes)
	}
}

func TestRewindQuestionOverRPC(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	raise := func(p *process) (command, question string) {
		w.bothChange(func() { p.prompt("go") })
		command = p.send("prompt", `"message":"/rewind 1"`)
		return command, p.until("method", "select").get("id")
	}
	r := w.rewinder()
	raise(r.p)
	r.quit()
	Equal(t, w.read("a"), "user")

	r = w.rewinder()
	w.bash("rm -f b")
	yes := `,"value":` + JSON(takeBack)
	for _, fields := range []string{`,"value":"maybe"`, `,"value":""`, `,"value":0,"confirmed":true`, ``, `,"cancelled":true` + yes, yes} {
		command, question := raise(r.p)
		_, err := fmt.Fprintf(r.p.stdin, `{"type":"extension_ui_response","id":%q%s}`+"\n", question, fields)
		NoError(t, err)
		r.p.response(command)
		w.checkRewound(fields, fields == yes)
	}
}

func TestRewindQuestionOverACP(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var p *process
	var session string
	open := func() {
		p = w.start("acp")
		p.ask("initialize", `"protocolVersion":1`)
		r, _ := p.ask("session/new", `"mcpServers":[],"cwd":`+JSON(w.dir))
		session = `"sessionId":` + JSON(r.get("result.sessionId"))
	}
	raise := func() record {
		w.bothChange(func() { p.ask("session/prompt", session+`,"prompt":[{"type":"text","text":"go"}]`) })
		p.notify(`"id":"rewind","method":"session/prompt",`, session+`,"prompt":[{"type":"text","text":"/rewind 1"}]`)
		request := p.until("method", "session/request_permission")
		Equal(t, request.get("params.toolCall.title"), bothChangedTitle)
		Equal(t, request.get("params.options.0.kind"), "reject_once")
		Equal(t, request.get("params.options.1.kind"), "allow_once")
		return request
	}
	open()
	raise()
	NoError(t, p.stdin.Close())
	p.wait()
	Equal(t, w.read("a"), "user")

	open()
	w.bash("rm -f b")
	selected := func(id string) string { return `"result":{"outcome":{"outcome":"selected","optionId":"` + id + `"}}` }
	for _, response := range []string{
		selected("maybe"), selected(""), `"result":{}`, `"result":null`, `"error":{"code":-32601,"message":"no"}`,
		`"result":{"outcome":{"outcome":"cancelled","optionId":"1"}}`, selected("0"), selected("1"),
	} {
		_, err := fmt.Fprintf(p.stdin, `{"jsonrpc":"2.0","id":%s,%s}`+"\n", JSON(raise()["id"]), response)
		NoError(t, err)
		p.until("id", "rewind")
		w.checkRewound(response, response == selected("1"))
	}
}
