//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// does gives a slash command over RPC, and returns what it showed and drafted.
func (p *process) does(input string) string {
	p.t.Helper()
	from := len(p.seen)
	Equal(p.t, p.call("prompt", `"message":`+JSON(input)).get("data.disposition"), "handled")
	var said []string
	for _, r := range p.seen[from:] {
		if field := map[string]string{"notify": "message", "set_editor_text": "text"}[r.get("method")]; field != "" {
			said = append(said, r.get(field))
		}
	}
	return strings.Join(said, "\n")
}

func (p *process) cannot(input, reason string) {
	p.t.Helper()
	p.refuses("prompt", `"message":`+JSON(input), reason)
}

// worked has a conversation with a thought, two calls and a second prompt behind it.
func worked(t *testing.T) (*world, *process) {
	w := newWorld(t,
		Stream(Thought("Look <first>."), Text("Looking."), Call(0, "bash", `{"timeout":5,"command":"echo a"}`), Call(1, "bash", `{"command":"echo b"}`)),
		Say("One."), Say("Two."))
	w.model.Always(Say("ok"))
	p := w.start("--mode", "rpc")
	p.prompt("first")
	p.prompt("second")
	return w, p
}

const (
	bothCalls = `assistant: (Look <first>.) Looking.[call_0 bash {"timeout":5,"command":"echo a"}][call_1 bash {"command":"echo b"}]` + "\n"
	noResult  = "No result: the call was interrupted, or its output was removed.\n"
)

// sends returns the history that goes with one more prompt.
func (w *world) sends(p *process) string {
	p.prompt("next")
	return strings.TrimSuffix(w.model.Last().Chat(), "user: next\n")
}

func TestEditRewritesAMessageAndKeepsTheLaterOnes(t *testing.T) {
	w, p := worked(t)
	Equal(t, p.does("/edit"), `<pi_edit id="0" role="assistant">Two.</pi_edit>`)
	Equal(t, p.does(`/edit s`), `<pi_edit id="4" role="user">first</pi_edit>`+"\n\n"+p.does("/edit 3")+"\n\n"+p.does("/edit 2")+"\n\n"+p.does("/edit 1")+"\n\n"+p.does("/edit 0"))
	block := p.does("/edit echo b")
	Contains(t, block, `id="3"`, "Look <first>.</pi_reasoning_content>Looking.<pi_tool_call", `{"timeout":5,"command":"echo a"}`)
	Equal(t, p.does(block), "Nothing was changed.")

	before := ReadFile(t, w.session())
	p.cannot("/edit 5", "no message 5")
	p.cannot("/edit absent", "no message holds")
	p.cannot(`<pi_edit id="0" role="user">x</pi_edit><pi_edit id="9" role="user">x</pi_edit>`, "no message 9")
	p.cannot(strings.Replace(block, `"timeout":5`, `timeout`, 1), "not JSON")
	p.cannot(`<pi_edit id="0" role="user"> </pi_edit>`, "is empty")
	Equal(t, ReadFile(t, w.session()), before)

	edited, _, _ := strings.Cut(strings.Replace(block, "Looking.", "Edited.", 1), `<pi_tool_call id="call_1"`)
	Contains(t, p.does(edited+`</pi_edit>
		<pi_edit id="-2" role="assistant"><pi_reasoning_content>Mine.</pi_reasoning_content>Four.</pi_edit>
		<pi_edit id="-1" role="user">third</pi_edit>`), "Edited 1 message, and added 2.", "tokens to read anew")
	Equal(t, len(w.model.Requests()), 3)
	Equal(t, w.sends(p), "user: first\n"+`assistant: (Look <first>.) Edited.[call_0 bash {"timeout":5,"command":"echo a"}]`+
		"\ntool call_0: a\n\nassistant: One.\nuser: second\nassistant: Two.\nuser: third\nassistant: (Mine.) Four.\n")
	Contains(t, p.does("/cache"), "\n    40      80  the reply “ok”", "miss      80  the reply “Looking.", "was edited")
}

func TestDeleteWorksBackwardsAndRestoreUndoesIt(t *testing.T) {
	w, p := worked(t)
	p.cannot("/restore", "nothing left")
	p.cannot("/delete 0", "how many")
	p.cannot(`/delete "o"`, "messages hold that text")
	Contains(t, p.does("/delete 3"), "Deleted the reply “Two.”, your message “second”, the reply “One.”.", "nothing to read again")
	Contains(t, p.does("/delete"), "the result of bash “b”")
	Equal(t, w.sends(p), "user: first\n"+bothCalls+"tool call_0: a\n\ntool call_1: "+noResult)
	p.does("/delete 2")
	Contains(t, p.does("/delete 2"), "the result of bash “a”, the call to bash.")
	Contains(t, p.does("/delete 99"), "your message “first”.")
	p.cannot("/delete", "nothing left")
	p.does("/restore 99")
	whole := "user: first\n" + bothCalls + "tool call_0: a\n\ntool call_1: b\n\nassistant: One.\nuser: second\nassistant: Two.\nuser: next\nassistant: ok\n"
	Equal(t, w.sends(p), whole)

	p.does("/delete second")
	p.does("/delete Looking")
	Contains(t, w.sends(p), "user: first\nassistant: One.\nuser: Go on.\nassistant: Two.\n")
	p.does("/restore 2")
	Contains(t, w.sends(p), whole)
}

func TestRestorePassesOverAResultThatHasBeenReplaced(t *testing.T) {
	w := newWorld(t, Use("bash", `{"command":"echo x >> runs; wc -l < runs"}`), Say("One."), Say("Two."), Say("ok"))
	p := w.start("--mode", "rpc")
	p.prompt("go")
	p.does("/delete 2")
	p.prompt("/continue")
	p.cannot("/restore 2", "nothing left")
	Contains(t, w.sends(p), "tool call_0: 2\n\nassistant: Two.\n")
}

func TestAPrivateCommandIsNotInTheWayOfASwipe(t *testing.T) {
	w, p := worked(t)
	p.call("bash", `"command":"true","excludeFromContext":true`)
	p.prompt("/swipe")
	Equal(t, w.model.Last().Latest(), "second")
	p.prompt("/continue")
	Equal(t, w.model.Last().Latest(), "second")
}

func TestCopy(t *testing.T) {
	w, p := worked(t)
	for input, want := range map[string]string{
		"/copy":              "Two.",
		"/copy 1":            "second",
		"/copy  as typed 1 ": " as typed 1 ",
		"/copy\n\"x\"\n\ty":  "\"x\"\n\ty",
		`/copy "One"`:        "One.",
		"/copy One":          "One.",
		"/copy\nOne":         "One",
		"/copy \"b\n\"":      "b\n",
		`/copy "ec"`:         p.does("/edit 3") + "\n\n" + p.does("/edit 1"),
	} {
		Equal(t, p.does(input), want)
	}
	Contains(t, p.does("/copy 3"), "Look <first>.</pi_reasoning_content>Looking.<pi_tool_call")
	NoError(t, p.stdin.Close())
	p.wait()

	w.write("bin/xclip", "#!/bin/sh\ncat > copied\n")
	NoError(t, os.Chmod(w.path("bin/xclip"), 0o700))
	w.env = append(w.env, "DISPLAY=:0", "PATH="+w.path("bin")+":"+os.Getenv("PATH"))
	Equal(t, w.pith("-c", "-p", "/copy").stdout, "Copied 1 message.\n")
	Equal(t, w.read("copied"), "Two.")
}

func TestForkFromAnyMessage(t *testing.T) {
	w, p := worked(t)
	p.does(`<pi_edit id="4" role="user">edited</pi_edit>`)
	Contains(t, p.does("/fork 1"), "\nsecond")
	Equal(t, strings.HasSuffix(w.sends(p), "assistant: One.\n"), true)
	p.does("/fork Looking")
	Contains(t, w.sends(p), "user: edited\n"+bothCalls+"tool call_0: The call was interrupted")
	Equal(t, len(w.sessions()), 3)
}

func TestSwipeKeepsEveryVersion(t *testing.T) {
	w, p := worked(t)
	w.model.Then(Say("Again."), Fail(400, "no"))
	p.prompt("/swipe")
	Equal(t, w.model.Last().Latest(), "second")
	p.does(`<pi_edit id="0" role="assistant">By hand.</pi_edit>`)
	Contains(t, p.prompt("/swipe").get("errorMessage"), "no")
	Equal(t, p.does("/swipe list"), "1    the reply “Two.”\n2    the reply “Again.”\n3 *  the reply “By hand.”")
	p.cannot("/swipe next", "this is 3 of 3")
	Contains(t, p.does("/swipe 1"), "version 1 of 3")
	Contains(t, p.does("/swipe next"), "version 2 of 3")
	Equal(t, strings.HasSuffix(w.sends(p), "user: second\nassistant: Again.\n"), true)
}

func TestContinueWithoutPrefill(t *testing.T) {
	w := newWorld(t, Hang(Text("Half")), Say("Whole."), Say("Answer."), Say("Ran."))
	p := w.start("--mode", "rpc")
	p.cannot("/continue", "no conversation")
	p.call("prompt", `"message":"go"`)
	p.until("assistantMessageEvent.delta", "Half")
	for _, input := range []string{"/edit", "/delete", "/continue", "/swipe", "/compact", `<pi_edit id="0" role="user">x</pi_edit>`} {
		p.cannot(input, "at work")
	}
	p.call("abort", "")
	Equal(t, p.call("prompt", `"message":"/continue"`).get("data.disposition"), "started")
	Equal(t, p.seen[len(p.seen)-2].get("command"), "abort")
	p.until("type", "agent_settled")
	p.says("generated afresh")
	Equal(t, w.model.Last().Chat(), "user: go\n")

	p.does(`<pi_edit id="-1" role="user">more</pi_edit>`)
	p.prompt("/continue")
	Equal(t, w.model.Last().Chat(), "user: go\nassistant: Whole.\nuser: more\n")
	p.does(`<pi_edit id="0" role="assistant"><pi_tool_call name="bash">{"command":"echo mine"}</pi_tool_call></pi_edit>`)
	p.prompt("/continue")
	Equal(t, w.model.Last().Latest(), "mine\n")
}

func TestScheduleOverRPC(t *testing.T) {
	gated, asked, open := Gate(Say("One."))
	w := newWorld(t, gated)
	w.model.Always(Say("ok"))
	p := w.start("--mode", "rpc")
	p.call("prompt", `"message":"go"`)
	<-asked
	p.cannot("/schedule hello", "Usage")
	p.cannot("/schedule\n<pi_edit id=\"0\">", "role")
	p.does("/schedule\nfirst task")
	p.does("/schedule\n<pi_edit id=\"-1\" role=\"user\">by edit</pi_edit>")
	p.does("/schedule 2d\nnever")
	Contains(t, p.does("/schedule list"), "#1", "first task", "#3")
	p.does("/schedule -1")
	open()
	for range 3 {
		p.until("type", "agent_settled")
	}
	Equal(t, w.model.Last().Chat(), "user: go\nassistant: One.\nuser: first task\nassistant: ok\nuser: by edit\n")
	Equal(t, p.does("/schedule l"), "Nothing is scheduled.")
}

func TestAScheduledCommandCountsAsATask(t *testing.T) {
	gated, asked, open := Gate(Say("One."))
	w := newWorld(t, gated, Say("Summary."), Say("Two."))
	p := w.start("--mode", "rpc")
	p.call("prompt", `"message":"go"`)
	<-asked
	for _, payload := range []string{"/compact 0", "/edit 9", "/name late", "next task"} {
		p.does("/schedule\n" + payload)
	}
	open()
	p.until("assistantMessageEvent.delta", "Two.")
	Contains(t, w.model.Last().Chat(), "assistant: Summary."+withRequest("go")+"\nuser: next task\n")
}

func TestHistoryCommandsInPrintMode(t *testing.T) {
	w := newWorld(t, Say("One."), Say("Two."), Say("Three."))
	w.write("~/.pith/settings.json", `{"incomingMessagePrefix":"[me] "}`)
	o := w.pith("-p", "/schedule 0.3s\nby the clock", "/schedule 2\nafter two", "/schedule 99\nnever", "go")
	Equal(t, o, outcome{stdout: "Three.\n", stderr: "pith: The work ended before 1 scheduled message came due.\n"})
	Contains(t, w.model.Last().Chat(), "user: [me] go\n", "user: [me] after two\n", "user: [me] by the clock\n")
	Lacks(t, ReadFile(t, w.session()), "[me]")

	edit := w.command(binary, "-c", "-p")
	edit.Stdin = strings.NewReader("\uFEFF" + strings.Replace(w.pith("-c", "-p", "/edit").stdout, "Three", "3", 1) + "\r\n")
	Contains(t, w.succeed(edit).stdout, "Edited 1 message")
	Contains(t, w.pith("-c", "-p", "/context full").stdout, "──── system ────\n", "──── tool read ────\n", "──── user ────\n[me] go\n", "──── assistant ────\n3.")
	w.window(8192)
	Contains(t, w.pith("-c", "-p", "/context").stdout, " of 8k tokens", "tools  ", "your messages", "free  ", "█")
	Contains(t, w.pith("-c", "--mode", "json", "/delete").stdout, `"method":"notify"`, "Deleted the reply")
	w.fails("no message 9", "-c", "-p", "/edit 9")
}

func TestPiSendsTheEditedHistory(t *testing.T) {
	pi, _ := needPi(t)
	w, p := worked(t)
	w.write("~/.pi/agent/models.json", w.modelsJSON())
	p.does(strings.NewReplacer("Looking.", "Edited.", "echo a", "echo A").Replace(p.does("/edit 3")))
	p.does(`<pi_edit id="4" role="user">my first</pi_edit><pi_edit id="0" role="assistant">2.</pi_edit><pi_edit id="-1" role="user">gone</pi_edit>`)
	p.does("/delete")
	p.prompt("third")
	p.does("/delete 2")
	p.does("/restore 2")
	ours := w.sends(p)
	Contains(t, ours, "user: my first\n", "Edited.", "echo A", "assistant: 2.\nuser: third\n")
	p.does("/delete 2")
	NoError(t, p.stdin.Close())
	p.wait()
	w.succeed(w.command(pi, "--offline", "--session", w.session(), "-p", "next"))
	Equal(t, w.model.Last().Chat(), ours+"user: next\n")
}

func TestPiSendsWhatIsKeptOfASwipedAndCompactedHistory(t *testing.T) {
	pi, _ := needPi(t)
	w, p := worked(t)
	w.write("~/.pi/agent/models.json", w.modelsJSON())
	w.model.Then(Say("Other."), Say("Continued."), Say("The gist."), Say("Swiped."))
	p.prompt("/swipe")
	p.prompt("/continue")
	p.does("/swipe 1")
	p.does("/compact 2")
	p.does("/delete")
	p.does("/restore")
	p.prompt("/swipe")
	_, kept, _ := strings.Cut(w.sends(p), "user: second\n")
	Equal(t, kept, "assistant: Swiped.\n")
	p.does("/delete 2")
	NoError(t, p.stdin.Close())
	p.wait()
	w.succeed(w.command(pi, "--offline", "--session", w.session(), "-p", "next"))
	Contains(t, w.model.Last().Chat(), "The gist.", "user: second\n"+kept+"user: next\n")
	Lacks(t, w.model.Last().Chat(), "Looking.")
}

func (d dice) historyCommand() string {
	text := func() string { return d.pick("t", "</pi_edit>x", "<pi_tool_call>", "é\n") + fmt.Sprint(d.IntN(1e6)) }
	block := func(id int) string {
		return fmt.Sprintf(`<pi_edit id="%d" role=%s</pi_edit>`, id, d.pick(`"user">`+text(), `"assistant">`+text(),
			`"assistant"><pi_reasoning_content>`+text()+`</pi_reasoning_content>`,
			`"assistant"><pi_tool_call id="call_0" name="bash">{"command":"true"}</pi_tool_call><pi_tool_call id="call_0" name="read">{}</pi_tool_call>`))
	}
	n := fmt.Sprint(d.IntN(4))
	return d.pick("go", "go", "go", "go", block(d.IntN(4)), block(0), block(-1)+block(-2), block(d.IntN(3))+block(-1),
		"/delete", "/delete "+n, `/delete "w`+fmt.Sprint(10+d.IntN(90))+`"`, "/restore", "/restore "+n,
		"/continue", "/swipe", "/swipe prev", "/swipe "+n, "/compact "+n, "/fork "+n)
}

// The script fails the test on any request that a strict template would refuse.
func TestAnyCommandsLeaveAValidHistoryThatSurvivesARestart(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d := dice{rand.New(rand.NewPCG(seed, 1))}
			model := dice{rand.New(rand.NewPCG(seed, 2))}
			w := newWorld(t)
			w.write("dot.gif", dotGIF)
			w.model.Always(func(rw http.ResponseWriter, r *Request) {
				if r.Field("tool_choice") == `"none"` {
					Say("A summary.")(rw, r)
				} else {
					model.reply()(rw, r)
				}
			})
			p, carriedOut := w.start("--mode", "rpc"), 0
			for range 8 {
				for range 8 {
					r := p.response(p.send("prompt", `"message":`+JSON(d.historyCommand())))
					if r.get("data.disposition") == "started" {
						p.until("type", "agent_settled")
					}
					if r.get("success") == "true" {
						carriedOut++
					}
				}
				p.prompt("go")
				p.does("/delete")
				before := p.does("/context full")
				file := p.call("get_state", "").get("data.sessionFile")
				NoError(t, p.stdin.Close())
				Equal(t, p.wait(), 0)
				p = w.start("--mode", "rpc", "--session", file)
				Equal(t, p.does("/context full"), before)
			}
			if carriedOut < 32 {
				t.Errorf("only %d of 64 commands were carried out", carriedOut)
			}
		})
	}
}
