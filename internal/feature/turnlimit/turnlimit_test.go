package turnlimit_test

import (
	"context"
	"errors"
	"testing"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature/turnlimit"
	"github.com/pith/pith/internal/front/print"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
	"github.com/pith/pith/llm"
)

func start(t *testing.T, script *Script, limit int) *app.App {
	opts := apptest.Options(t, script, `{}`)
	opts.MaxTurns = limit
	return apptest.Start(t, opts)
}

func send(ctx context.Context, a *app.App, messages ...string) (string, error) {
	return print.Run(ctx, a, print.Input{Messages: messages}, func(string) {})
}

func echo(word string) Reply { return Use("bash", `{"command": "echo `+word+`"}`) }

func TestARunStopsWithItsCallsAnsweredAndCanGoOn(t *testing.T) {
	for name, next := range map[string]string{"by a command": "/continue", "by a prompt": "go on"} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, echo("one"), echo("two"), echo("three"), Say("Done."))
			a := start(t, script, 2)
			_, err := send(t.Context(), a, "work")
			Equal(t, errors.Is(err, turnlimit.ErrReached), true)
			ErrorContains(t, err, "--max-turns", "2 turns", "/continue")
			Equal(t, len(script.Requests()), 2)
			messages := a.Session().Messages()
			Equal(t, messages[len(messages)-1].Role, llm.RoleToolResult)

			answer, err := send(t.Context(), a, next)
			NoError(t, err)
			Equal(t, answer, "Done.")
			Contains(t, script.Last().Prompt(), script.Requests()[1].Prompt())
		})
	}
}

func TestEachPromptHasItsOwnTurnsAndMayUseThemAll(t *testing.T) {
	script := StartScript(t, echo("one"), Say("First."), echo("two"), Say("Second."))
	answer, err := send(t.Context(), start(t, script, 2), "one", "two")
	NoError(t, err)
	Equal(t, answer, "Second.")
}

func TestANoteGivesNoNewTurns(t *testing.T) {
	script := StartScript(t, Say("Done."))
	a := start(t, script, 1)
	_, err := send(t.Context(), a, "work")
	NoError(t, err)

	watch := &app.Watch{Ended: func(_ *llm.Message, err error) error { return err }}
	defer a.Watch(watch)()
	a.Session().Tell(pith.Note{Text: "A task has ended.", Wake: true})
	Equal(t, errors.Is(watch.WaitUntilDone(t.Context()), turnlimit.ErrReached), true)
	Equal(t, len(script.Requests()), 1)
}
