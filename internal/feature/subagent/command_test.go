package subagent_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

const withSubagents = `{"defaultTools": ["+subagent"]}`

// says runs a command without waiting for the run in progress.
func says(t *testing.T, user *apptest.User, command string) string {
	t.Helper()
	_, err := user.Submit(t.Context(), app.Input{Text: command})
	if err != nil {
		return err.Error()
	}
	return user.Shown[len(user.Shown)-1]
}

func TestATranscriptIsShownAfterItsEndAndAfterAReload(t *testing.T) {
	script := StartScript(t,
		Use("subagent", `{"tasks":[{"agent":"general-purpose","task":"Count the beds"}]}`),
		Use("bash", `{"command":"echo three"}`), Stream(Thought("Plain."), Text("Three beds.")), Say("ok"),
		Use("subagent", `{"tasks":[{"agent":"Plan","task":"Plan the pond"}]}`), Say("Dig."), Say("ok"))
	user := apptest.NewUser(t, apptest.Options(t, script, withSubagents))
	Equal(t, says(t, user, "/agents 1"), "no subagent has worked in this session")
	user.Enter("Go")
	Contains(t, says(t, user, "/agents"), "Explore", "1. general-purpose: 1 call, 132 tokens · done\n   Count the beds")

	user.Enter("/reload")
	user.Enter("Go on")
	Contains(t, says(t, user, "/agents 1"), "1. general-purpose: ended", "Count the beds", "echo three", "three\n", "Plain.", "Three beds.")
	Contains(t, says(t, user, "/agents 2"), "2. Plan", "Plan the pond", "Dig.")
	Contains(t, says(t, user, "/agents 3"), "there is no agent 3; the latest is 2")
	Contains(t, says(t, user, "/agents stop 2"), "has already ended")
	Contains(t, says(t, user, "/agents stop"), "usage")
}

func TestOneAgentIsStoppedAndTheOthersGoOn(t *testing.T) {
	began := make(chan string, 1)
	script := StartScript(t, Use("subagent", `{"tasks":[{"agent":"Explore","task":"north"},{"agent":"Explore","task":"south"}]}`))
	script.Then(func(w http.ResponseWriter, r *Request) {
		began <- r.Latest()
		Hang()(w, r)
	}, Say("Found."), Say("ok"))
	user := apptest.NewUser(t, apptest.Options(t, script, withSubagents))
	_, err := user.Submit(t.Context(), app.Input{Text: "Go"})
	NoError(t, err)

	number := "1"
	if <-began == "south" {
		number = "2"
	}
	Contains(t, says(t, user, "/agents "+number), "Explore: waiting for the model")
	Contains(t, says(t, user, "/agents stop "+number), "is stopped")
	user.Wait()
	Contains(t, script.Last().Latest(), "It failed: the user has stopped it", "Found.")
	Equal(t, strings.Count(says(t, user, "/agents"), "Explore: stopped"), 1)
}
