package app_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

func TestSubmitTellsPromptsFromCommands(t *testing.T) {
	for _, test := range []struct {
		name, input string
		want        app.Disposition
		sent, shown string
	}{
		{name: "a prompt", input: "hello", want: app.Started, sent: "hello"},
		{name: "a path", input: "/etc/hosts is empty", want: app.Started, sent: "/etc/hosts is empty"},
		{name: "a program's text with a slash", input: "/nothing", want: app.Started, sent: "/nothing"},
		{name: "a command", input: "/help", want: app.Handled, shown: "/compact"},
		{name: "a template", input: "/greet Ada", want: app.Started, sent: "Say hello to Ada."},
		{name: "a template in place of a command that yields", input: "/rewind", want: app.Started, sent: "The user's own."},
		{name: "a template in place of one that does not", input: "/session", want: app.Handled, shown: "Messages"},
	} {
		t.Run(test.name, func(t *testing.T) {
			script := StartScript(t).Always(Say("ok"))
			opts := apptest.Options(t, script, `{}`)
			prompts := filepath.Join(opts.User.Dir, "prompts")
			NoError(t, os.Mkdir(prompts, 0o700))
			for name, text := range map[string]string{"greet": "Say hello to $1.", "rewind": "The user's own.", "session": "Never sent."} {
				NoError(t, os.WriteFile(filepath.Join(prompts, name+".md"), []byte(text), 0o600))
			}
			user := apptest.NewUser(t, opts)

			Equal(t, user.Enter(test.input), test.want)
			if test.want == app.Started {
				Contains(t, string(script.Last().Body), test.sent)
			} else {
				Equal(t, len(script.Requests()), 0)
				Contains(t, strings.Join(user.Shown, "\n"), test.shown)
			}
		})
	}
}

func TestAnUnknownSkillIsNotSent(t *testing.T) {
	user := apptest.NewUser(t, apptest.Options(t, StartScript(t), `{}`))
	_, err := user.Submit(t.Context(), app.Input{Text: "/skill:none"})
	failure, ok := errors.AsType[*app.InputError](err)
	if !ok || !errors.Is(err, app.ErrUnknownCommand) {
		t.Fatalf("got %v, want an InputError for an unknown command", err)
	}
	Equal(t, failure.Text, "/skill:none")
}

func TestATemplateThatExpandsToNothingIsAnError(t *testing.T) {
	opts := apptest.Options(t, StartScript(t), `{}`)
	NoError(t, os.Mkdir(filepath.Join(opts.User.Dir, "prompts"), 0o700))
	NoError(t, os.WriteFile(filepath.Join(opts.User.Dir, "prompts", "echo.md"), []byte("$1"), 0o600))
	_, err := apptest.NewUser(t, opts).Submit(t.Context(), app.Input{Text: "/echo"})
	ErrorContains(t, err, "empty")
}

func TestAPromptDuringARun(t *testing.T) {
	reply, arrived, release := Gate(Say("first"))
	script := StartScript(t, reply, Say("second"))
	user := apptest.NewUser(t, apptest.Options(t, script, `{}`))
	_, err := user.Submit(t.Context(), app.Input{Text: "one"})
	NoError(t, err)
	<-arrived

	_, err = user.Submit(t.Context(), app.Input{Text: "refused", IfBusy: pith.RefuseIfBusy})
	Equal(t, errors.Is(err, pith.ErrBusy), true)
	disposition, err := user.Submit(t.Context(), app.Input{Text: "two", IfBusy: pith.FollowUpIfBusy})
	NoError(t, err)
	Equal(t, disposition, app.Queued)

	release()
	user.Wait()
	Equal(t, strings.Join(user.Answers, ","), "second")
	Lacks(t, string(script.Last().Body), "refused")
}

func TestTheDriverSendsWhatIsScheduled(t *testing.T) {
	script := StartScript(t, Say("done"))
	user := apptest.NewUser(t, apptest.Options(t, script, `{}`))
	user.Enter("/schedule\nlater")
	Equal(t, strings.Join(user.Answers, ","), "done")
	Contains(t, string(script.Last().Body), "later")
}

func TestReplacingTheSession(t *testing.T) {
	script := StartScript(t).Always(Say("ok"))
	user := apptest.NewUser(t, apptest.Options(t, script, `{}`))
	user.Enter("in the first session")
	first := user.Session()
	path := user.Log().Path()
	revision := user.Revision()

	user.Enter("/new")
	Equal(t, errors.Is(first.SetName("x"), pith.ErrClosed), true)
	Equal(t, user.Revision() == revision, false)
	user.Enter("in the second session")
	Lacks(t, string(script.Last().Body), "in the first session")

	NoError(t, user.Sessions.Switch(t.Context(), path))
	Equal(t, user.Session().ID(), first.ID())
	user.Enter("again")
	Contains(t, string(script.Last().Body), "in the first session")
}

func TestAFailedReloadKeepsTheSession(t *testing.T) {
	user := apptest.NewUser(t, apptest.Options(t, StartScript(t, Say("still here")), `{}`))
	session := user.Session()
	NoError(t, os.WriteFile(filepath.Join(user.User.Dir, "settings.json"), []byte(`{"retry": 3}`), 0o600))
	ErrorContains(t, user.Sessions.Reload(t.Context()), "settings.json", "retry")
	Equal(t, user.Session(), session)
	user.Enter("hello")
	Equal(t, strings.Join(user.Answers, ","), "still here")
}

func TestAFailedReloadKeepsMaskingTheSessionsSecrets(t *testing.T) {
	const key = "sk-q7Zr41XbT9mWc3LpV8nD"
	user := apptest.NewUser(t, apptest.Options(t, StartScript(t), `{"shellCommandPrefix": "export API_KEY=`+key+`"}`))
	Lacks(t, user.Mask(key), key)
	NoError(t, os.WriteFile(filepath.Join(user.User.Dir, "settings.json"), []byte(`{"sandbox": "nonsense"}`), 0o600))
	ErrorContains(t, user.Sessions.Reload(t.Context()), "nonsense")
	Lacks(t, user.Mask(key), key)
}
