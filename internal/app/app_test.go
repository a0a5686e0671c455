package app_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
	"github.com/pith/pith/llm"
)

// front is the least that a front end can be.
type front struct {
	*app.App
	t       *testing.T
	watch   *app.Watch
	shown   []string
	answers []string
}

func newFront(t *testing.T, opts feature.Options) *front {
	f := &front{App: apptest.Start(t, opts), t: t}
	f.Front = app.Front{UI: feature.Headless(func(text string) { f.shown = append(f.shown, text) })}
	f.watch = &app.Watch{Ended: func(reply *llm.Message, err error) error {
		if reply != nil {
			f.answers = append(f.answers, reply.Content.Text())
		}
		return err
	}}
	t.Cleanup(f.Watch(f.watch))
	return f
}

// enter submits a text, and waits for all that comes of it.
func (f *front) enter(text string) app.Disposition {
	f.t.Helper()
	disposition, err := f.Submit(f.t.Context(), app.Input{Text: text})
	NoError(f.t, err)
	NoError(f.t, f.watch.WaitUntilDone(f.t.Context()))
	return disposition
}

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
			f := newFront(t, opts)

			Equal(t, f.enter(test.input), test.want)
			if test.want == app.Started {
				Contains(t, string(script.Last().Body), test.sent)
			} else {
				Equal(t, len(script.Requests()), 0)
				Contains(t, strings.Join(f.shown, "\n"), test.shown)
			}
		})
	}
}

func TestAnUnknownSkillIsNotSent(t *testing.T) {
	f := newFront(t, apptest.Options(t, StartScript(t), `{}`))
	_, err := f.Submit(t.Context(), app.Input{Text: "/skill:none"})
	failure, ok := errors.AsType[*app.InputError](err)
	if !ok || !errors.Is(err, app.ErrUnknownCommand) {
		t.Fatalf("got %v, want an InputError for an unknown command", err)
	}
	Equal(t, failure.Text, "/skill:none")
}

func TestAPromptDuringARun(t *testing.T) {
	reply, arrived, release := Gate(Say("first"))
	script := StartScript(t, reply, Say("second"))
	f := newFront(t, apptest.Options(t, script, `{}`))
	_, err := f.Submit(t.Context(), app.Input{Text: "one"})
	NoError(t, err)
	<-arrived

	_, err = f.Submit(t.Context(), app.Input{Text: "refused", IfBusy: pith.RefuseIfBusy})
	Equal(t, errors.Is(err, pith.ErrBusy), true)
	disposition, err := f.Submit(t.Context(), app.Input{Text: "two", IfBusy: pith.FollowUpIfBusy})
	NoError(t, err)
	Equal(t, disposition, app.Queued)

	release()
	NoError(t, f.watch.WaitUntilIdle(t.Context()))
	Equal(t, strings.Join(f.answers, ","), "second")
	Lacks(t, string(script.Last().Body), "refused")
}

func TestTheDriverSendsWhatIsScheduled(t *testing.T) {
	script := StartScript(t, Say("done"))
	f := newFront(t, apptest.Options(t, script, `{}`))
	f.enter("/schedule\nlater")
	Equal(t, strings.Join(f.answers, ","), "done")
	Contains(t, string(script.Last().Body), "later")
}

func TestReplacingTheSession(t *testing.T) {
	script := StartScript(t).Always(Say("ok"))
	f := newFront(t, apptest.Options(t, script, `{}`))
	f.enter("in the first session")
	first := f.Session()
	path := f.Log().Path()
	revision := f.Revision()

	f.enter("/new")
	Equal(t, errors.Is(first.SetName("x"), pith.ErrClosed), true)
	Equal(t, f.Revision() == revision, false)
	f.enter("in the second session")
	Lacks(t, string(script.Last().Body), "in the first session")

	NoError(t, f.Sessions.Switch(t.Context(), path))
	Equal(t, f.Session().ID(), first.ID())
	f.enter("again")
	Contains(t, string(script.Last().Body), "in the first session")
}

func TestAFailedReloadKeepsTheSession(t *testing.T) {
	f := newFront(t, apptest.Options(t, StartScript(t, Say("still here")), `{}`))
	session := f.Session()
	NoError(t, os.WriteFile(filepath.Join(f.User.Dir, "settings.json"), []byte(`{"retry": 3}`), 0o600))
	ErrorContains(t, f.Sessions.Reload(t.Context()), "settings.json", "retry")
	Equal(t, f.Session(), session)
	f.enter("hello")
	Equal(t, strings.Join(f.answers, ","), "still here")
}
