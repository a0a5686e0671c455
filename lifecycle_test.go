package pith_test

import (
	"context"
	"errors"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// tryWork calls each method that would start a run or a child, send a request or run a
// command, and returns the errors by name.
func tryWork(ctx context.Context, s *pith.Session) map[string]error {
	question := []*llm.Message{textMessage(llm.RoleUser, "x")}
	return map[string]error{
		"Prompt":     errorOf(s.Prompt(ctx, "x")),
		"Submit":     errorOf(s.Submit(ctx, pith.SteerIfBusy, llm.Text("x"))),
		"Turn":       errorOf(pith.Wait(s.Turn(ctx, pith.Turn{Prompt: "x"}))),
		"Resume":     errorOf(pith.Wait(s.Resume(ctx))),
		"Continue":   errorOf(s.Continue(ctx)),
		"Regenerate": errorOf(s.Regenerate(ctx)),
		"Compact":    compactAll(ctx, s),
		"MoveTo":     errorOf(s.MoveTo(ctx, "x", pith.MoveOptions{Summarize: true})),
		"Warm":       errorOf(s.Warm(ctx, nil)),
		"Tokenize":   errorOf(s.Tokenize(ctx, question)),
		"Complete":   errorOf(s.Complete(ctx, pith.SideRequest{Messages: question})),
		"NewChild":   errorOf(s.NewChild(ctx, pith.ChildOptions{})),
		"Shell":      errorOf(s.Shell(ctx, "true", pith.ShellOptions{})),
	}
}

// trySettings is tryWork for the methods that change a setting or a queue.
func trySettings(s *pith.Session) map[string]error {
	return map[string]error{
		"SetModel":    s.SetModel(llm.Model{ID: "other"}, new(recorder)),
		"SetThinking": s.SetThinking(llm.ThinkingOff),
		"SetLoadout":  s.SetLoadout(s.Loadout()),
		"SetName":     s.SetName("name"),
		"Steer":       s.Steer(llm.Text("x")),
		"FollowUp":    s.FollowUp(llm.Text("x")),
		"Record":      s.Record(pith.Note{Text: "x"}),
	}
}

// countCommands returns an extension that takes the commands of Session.Shell, and counts them.
func countCommands(count *int) pith.Extension {
	return extension(pith.Hooks{RunShell: func(context.Context, string, pith.ShellOptions) (*int, error) {
		*count++
		return new(0), nil
	}})
}

// duringSetup returns an extension that calls f in its Setup.
func duringSetup(f func(context.Context, *pith.Session)) pith.Extension {
	return pith.Extension{Name: "early", Setup: func(ctx context.Context, s *pith.Session) (pith.Hooks, error) {
		f(ctx, s)
		return pith.Hooks{}, nil
	}}
}

func TestAClosedSessionRunsSendsAndAsksNothing(t *testing.T) {
	commands := 0
	questions := 0
	model := new(recorder)
	s := start(t, nil, pith.Options{
		Provider:   model,
		Extensions: []pith.Extension{countCommands(&commands)},
		Ask: func(context.Context, pith.Question) (string, error) {
			questions++
			return "yes", nil
		},
	})
	NoError(t, errorOf(s.Shell(t.Context(), "true", pith.ShellOptions{})))
	NoError(t, s.Close())

	expectEachError(t, tryWork(t.Context(), s), pith.ErrClosed)
	expectEachError(t, trySettings(s), pith.ErrClosed)
	Equal(t, errorOf(s.Ask(t.Context(), pith.Question{})), pith.ErrClosed)
	s.Tell(pith.Note{Text: "x", Wake: true})
	Equal(t, s.Running(), nil)
	Equal(t, commands, 1)
	Equal(t, questions, 0)
	Equal(t, len(model.sent), 0)
	Equal(t, len(s.Messages()), 1)
}

func TestSetupCanLookAtTheSessionAndChangeItsSettings(t *testing.T) {
	var request *llm.Request
	look := duringSetup(func(_ context.Context, s *pith.Session) {
		request = s.Request()
		Equal(t, s.Model().ID, "m")
		Equal(t, s.Thinking(), llm.ThinkingOff)
		Equal(t, s.Instructions(), "Be brief.")
		Equal(t, len(s.Offered())+len(s.Commands())+len(s.Entries())+len(s.Pending()), 0)
		NoError(t, errorOf(s.State()))
		expectEachError(t, trySettings(s), nil)
	})
	s := start(t, nil, pith.Options{
		Provider:     new(recorder),
		Instructions: "Be brief.",
		Tools:        []tool.Tool{echo("echo")},
		Extensions:   []pith.Extension{look},
	})
	Contains(t, request.System, "Be brief.")
	Equal(t, request.Tools[0].Name, "echo")
	Equal(t, s.Model().ID, "other")
}

func TestSetupCannotStartWorkThatLaterHooksWouldMiss(t *testing.T) {
	var errs map[string]error
	work := duringSetup(func(ctx context.Context, s *pith.Session) {
		errs = tryWork(ctx, s)
		errs["Close"] = s.Close()
		s.Tell(pith.Note{Text: "x", Wake: true})
	})
	commands := 0
	model := new(recorder)
	s := start(t, nil, pith.Options{Provider: model, Extensions: []pith.Extension{countCommands(&commands), work}})
	for name, err := range errs {
		t.Run(name, func(t *testing.T) { ErrorContains(t, err, "still setting up") })
	}
	Equal(t, s.Running(), nil)
	Equal(t, commands, 0)
	Equal(t, len(model.sent), 0)
}

func TestAnExtensionCanStoreWhatItSpendsWhileItCloses(t *testing.T) {
	setUp := func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
		return pith.Hooks{Close: func() error {
			question := []*llm.Message{textMessage(llm.RoleUser, "Any last words?")}
			return errors.Join(
				s.RecordUsage(pith.SideUsage{Purpose: "farewell", Usage: llm.Usage{Output: 7}}),
				s.StoreData("progress", "halfway"),
				errorOf(s.Complete(t.Context(), pith.SideRequest{Label: "last words", Messages: question})),
			)
		}}, nil
	}
	s := newStoredSession(t, pith.Options{Extensions: []pith.Extension{{Name: "late", Setup: setUp}}}, Say("A"), Say("None."))
	s.send("a")
	NoError(t, s.Close())
	Contains(t, s.file(), `"kind":"farewell"`, `"data":"halfway"`, `"kind":"last words"`)
}
