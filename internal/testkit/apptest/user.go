package apptest

import (
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// User is the smallest front end. It types input, and keeps what it is shown.
type User struct {
	*app.App
	// Shown has what commands have said, and Answers has the last reply of each run.
	Shown, Answers []string

	t     testing.TB
	watch *app.Watch
	// panels holds the text of each panel, by its key.
	panels sync.Map
}

// NewUser starts an app as [Start] does, and is its front end.
func NewUser(t testing.TB, opts feature.Options) *User {
	t.Helper()
	u := &User{t: t}
	opts.Display = func(p feature.Panel) { u.panels.Store(p.Key, strings.Join(p.Lines, "\n")) }
	u.App = Start(t, opts)
	u.Front = app.Front{UI: feature.Headless(func(text string) { u.Shown = append(u.Shown, text) })}
	u.watch = &app.Watch{Ended: u.takeReply}
	t.Cleanup(u.Watch(u.watch))
	return u
}

func (u *User) takeReply(reply *llm.Message, err error) error {
	if reply != nil {
		u.Answers = append(u.Answers, reply.Content.Text())
	}
	return err
}

// Enter submits a prompt or a command, and waits for all that comes of it. An error fails the test.
func (u *User) Enter(text string) app.Disposition {
	u.t.Helper()
	disposition, err := u.Submit(u.t.Context(), app.Input{Text: text})
	testkit.NoError(u.t, err)
	u.Wait()
	return disposition
}

// Wait returns when the agent has nothing left to do.
func (u *User) Wait() {
	u.t.Helper()
	testkit.NoError(u.t, u.Outcome())
}

// Outcome waits like [User.Wait], and returns the error of a run that has failed.
func (u *User) Outcome() error { return u.watch.WaitUntilDone(u.t.Context()) }

// Panel returns the text of the panel that has this key, or "" if none is shown.
func (u *User) Panel(key string) string {
	stored, _ := u.panels.Load(key)
	text, _ := stored.(string)
	return text
}
