package btw_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

func TestTheQuestionExtendsThePromptAndIsForgotten(t *testing.T) {
	script := StartScript(t, Say("Planted."), Say("Three."), Say("Watered."))
	user := apptest.NewUser(t, apptest.Options(t, script, `{}`))
	user.Enter("Plant the beds")
	stored := ReadFile(t, user.Log().Path())

	user.Enter("/btw How many?")
	Equal(t, user.Shown[0], "Three.")
	Equal(t, ReadFile(t, user.Log().Path()), stored)
	user.Enter("Water them")

	requests := script.Requests()
	Equal(t, strings.HasPrefix(requests[1].Prompt(), requests[0].Prompt()), true)
	Contains(t, requests[1].Chat(), "Planted.", "How many?")
	Contains(t, requests[1].Field("tool_choice"), "none")
	Lacks(t, requests[2].Chat(), "How many?", "Three.")
}

func TestWhatIsWrongWithAnAnswerIsSaid(t *testing.T) {
	for _, c := range []struct {
		name  string
		reply Reply
		want  string
	}{
		{"a call", Use("bash", `{"command":"touch made"}`), "wanted to call bash in place of an answer"},
		{"only thinking", Raw(Deltas(Thought("Hm")) + Finish("length")), "output limit"},
		{"a full window", Fail(400, "request (9 tokens) exceeds the available context size (8 tokens)"), "/compact"},
		{"a failure", Fail(500, "out of memory"), "out of memory"},
		{"a loop", Hang(Thought(strings.Repeat("I must think again. ", 5000))), "went in circles"},
	} {
		t.Run(c.name, func(t *testing.T) {
			opts := apptest.Options(t, StartScript(t, c.reply, Say("ok")), `{}`)
			user := apptest.NewUser(t, opts)
			_, err := user.Submit(t.Context(), app.Input{Text: "/btw Why?"})
			ErrorContains(t, err, c.want)
			_, err = os.Stat(filepath.Join(opts.Dir, "made"))
			Equal(t, os.IsNotExist(err), true)
			user.Enter("Go on")
			Equal(t, user.Answers[0], "ok")
		})
	}
}

// statusUI calls a function for each status.
type statusUI struct {
	feature.UI
	busy func(string)
}

func (ui statusUI) Busy(status string) { ui.busy(status) }

func whenItWaits(user *apptest.User, do func()) {
	user.Front.UI = statusUI{UI: user.Front.UI, busy: func(status string) {
		if strings.Contains(status, "waits") {
			do()
		}
	}}
}

func TestTheQuestionWaitsForTheReplyAndTheRunForTheQuestion(t *testing.T) {
	script := StartScript(t)
	opts := apptest.Options(t, script, `{}`)
	reply, asked, open := Gate(Use("bash", `{"command":"until [ -e go ]; do sleep 0.01; done; echo grown"}`))
	answer := func(w http.ResponseWriter, r *Request) {
		NoError(t, os.WriteFile(filepath.Join(opts.Dir, "go"), nil, 0o600))
		Say("Not yet.")(w, r)
	}
	script.Then(reply, answer, Say("Done."))
	user := apptest.NewUser(t, opts)
	whenItWaits(user, open)
	_, err := user.Submit(t.Context(), app.Input{Text: "Grow"})
	NoError(t, err)
	<-asked

	user.Enter("/btw Is it ripe?")
	Equal(t, user.Shown[0], "Not yet.")
	Equal(t, user.Answers[0], "Done.")
	Contains(t, script.Requests()[1].Latest(), "the call is still running", "Is it ripe?")
	Equal(t, script.Last().Latest(), "grown\n")
}

func TestAQuestionThatIsInterruptedLeavesTheRun(t *testing.T) {
	reply, asked, open := Gate(Say("Done."))
	script := StartScript(t, reply)
	user := apptest.NewUser(t, apptest.Options(t, script, `{}`))
	ctx, interrupt := context.WithCancel(t.Context())
	whenItWaits(user, interrupt)
	_, err := user.Submit(t.Context(), app.Input{Text: "Grow"})
	NoError(t, err)
	<-asked

	_, err = user.Submit(ctx, app.Input{Text: "/btw Is it ripe?"})
	ErrorContains(t, err, "canceled")
	open()
	user.Wait()
	Equal(t, user.Answers[0], "Done.")
	Equal(t, len(script.Requests()), 1)
}

func TestOnAServerWithoutSlotsTheQuestionGoesBesideTheReply(t *testing.T) {
	for _, c := range []struct{ name, owner, provider string }{
		{"vLLM", "vllm", "test"},
		{"SGLang", "sglang", "test"},
		{"a cloud provider", "", "deepseek"},
	} {
		t.Run(c.name, func(t *testing.T) {
			reply, asked, open := Gate(Say("Done."))
			script := StartScript(t, reply, Say("Not yet."))
			script.Route("/v1/models", `{"data":[{"id":"m","owned_by":"`+c.owner+`","max_model_len":100000}]}`)
			opts := apptest.Options(t, script, `{}`)
			file := filepath.Join(opts.User.Dir, "models.json")
			models := strings.Replace(ReadFile(t, file), `"test": {`, `"`+c.provider+`": {"apiKey": "scripted", `, 1)
			NoError(t, os.WriteFile(file, []byte(models), 0o600))
			opts.Model.Provider = c.provider
			user := apptest.NewUser(t, opts)
			whenItWaits(user, func() {
				t.Error("the question has waited for the reply")
				open()
			})
			_, err := user.Submit(t.Context(), app.Input{Text: "Grow"})
			NoError(t, err)
			<-asked

			_, err = user.Submit(t.Context(), app.Input{Text: "/btw Is it ripe?"})
			NoError(t, err)
			Equal(t, user.Shown[0], "Not yet.")
			Equal(t, strings.HasPrefix(script.Last().Prompt(), script.Requests()[0].Prompt()), true)
			Contains(t, script.Last().Chat(), "Grow", "Is it ripe?")
			open()
			user.Wait()
			Equal(t, user.Answers[0], "Done.")
			Lacks(t, ReadFile(t, user.Log().Path()), "ripe", "Not yet.")
		})
	}
}
