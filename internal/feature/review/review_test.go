//go:build linux

package review_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

// afterChange returns a user whose model has just run a script.
func afterChange(t *testing.T, command string) (*apptest.User, *Script) {
	script := StartScript(t, Use("bash", `{"command":`+JSON(command)+`}`), Say("It is perfect."))
	user := apptest.NewUser(t, apptest.Options(t, script, `{"retry":{"enabled":false}}`))
	user.Enter("Make my change")
	return user, script
}

func TestTheReviewerSeesOnlyTheDiffAndChangesNothing(t *testing.T) {
	user, script := afterChange(t, "echo one >a.go; echo two >b.go")
	script.Then(Use("write", `{"path":"c","content":"x"}`), Use("bash", `{"command":"rm a.go"}`), Say("1. a.go:1 is wrong."))
	user.Enter("/review a.go mind the locks")
	chat := script.Requests()[2].Chat()
	Contains(t, chat, "+one\n", "The user adds: mind the locks")
	Lacks(t, chat, "+two", "Make my change", "It is perfect.")
	Equal(t, user.Shown[0], "1. a.go:1 is wrong.")
	left, err := filepath.Glob(filepath.Join(user.Dir, "*"))
	NoError(t, err)
	Equal(t, len(left), 2)
	Equal(t, ReadFile(t, filepath.Join(user.Dir, "a.go")), "one\n")

	script.Then(Say("It is."))
	user.Enter("Is that right?")
	Contains(t, script.Last().Chat(), "It is perfect.", "only if the user asks", "1. a.go:1 is wrong.")
}

func TestALargeChangeIsReadInParts(t *testing.T) {
	user, script := afterChange(t, "seq 200000 >a.lock; echo small >b.go")
	script.Always(Say("No fault."))
	user.Enter("/review session")
	requests := script.Requests()[2:]
	Equal(t, len(requests), 8)
	var all strings.Builder
	for _, request := range requests {
		if size := len(request.Chat()); size > 101_000 {
			t.Errorf("a part has %d bytes", size)
		}
		all.WriteString(request.Chat())
	}
	Contains(t, all.String(), "+small\n", "part 8 of 8", "The diff of a.lock goes on")
	Contains(t, user.Shown[0], "Not read in full, since the change is too large: a.lock.")
}

func TestThereIsNothingToReview(t *testing.T) {
	user, _ := afterChange(t, "true")
	_, err := user.Submit(t.Context(), app.Input{Text: "/review"})
	Equal(t, err != nil && strings.Contains(err.Error(), "nothing to review"), true)
}

func TestTheUsersOwnCommandsWin(t *testing.T) {
	script := StartScript(t, Say("ok"), Say("ok"))
	opts := apptest.Options(t, script, `{}`)
	prompts := filepath.Join(opts.User.Dir, "prompts")
	NoError(t, os.Mkdir(prompts, 0o700))
	names := []string{"review", "diff"}
	for _, name := range names {
		NoError(t, os.WriteFile(filepath.Join(prompts, name+".md"), []byte("My "+name), 0o600))
	}
	user := apptest.NewUser(t, opts)
	for _, name := range names {
		user.Enter("/" + name)
		Contains(t, script.Last().Latest(), "My "+name)
	}
}
