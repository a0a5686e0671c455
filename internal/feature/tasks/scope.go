package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/tool/bash"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Options describe a session that has tasks.
type Options struct {
	// MoveAfter is how long a command may hold its call before it moves to the background.
	MoveAfter time.Duration
	// Subagent says that the session is a subagent's. It implies OneShot.
	Subagent bool
	// OneShot says that the session closes once the model has given its answer.
	OneShot bool
}

// scope is one session's part in the tasks.
type scope struct {
	Options
	tasks   *Tasks
	session *pith.Session
	// reminders counts those that the model has had. It is guarded by [Tasks.mu].
	reminders int
	// controls holds, by call id, each wait or kill as the model wrote it.
	controls sync.Map
}

// scopeKey is how a call's context names the session that makes it, since the tools are the same for all.
type scopeKey struct{}

func scopeOf(ctx context.Context) *scope {
	s, _ := ctx.Value(scopeKey{}).(*scope)
	return s
}

// Extension gives a session its tasks. It must follow any other extension that runs the user's shell commands.
func (t *Tasks) Extension(opts Options) pith.Extension {
	opts.OneShot = opts.OneShot || opts.Subagent
	return pith.Extension{
		Name: "tasks",
		Setup: func(_ context.Context, session *pith.Session) (pith.Hooks, error) {
			s := &scope{Options: opts, tasks: t, session: session}
			hooks := pith.Hooks{
				AroundTool: func(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
					return run(context.WithValue(ctx, scopeKey{}, s), call)
				},
				RouteTool: s.noteControl,
				RunShell:  s.runShell,
				Close:     s.close,
			}
			if opts.Subagent {
				hooks.BeforeStop = func(ctx context.Context, _ *llm.Message) error {
					s.remind(ctx)
					return nil
				}
				return hooks, nil
			}
			t.mu.Lock()
			defer t.mu.Unlock()
			t.sessions = append(t.sessions, s)
			return hooks, nil
		},
	}
}

// runShell runs a command of the user's, and keeps track of what that leaves running.
func (s *scope) runShell(ctx context.Context, script string, opts pith.ShellOptions) (*int, error) {
	command := bash.Command(script, nil, opts.Output)
	command.Left = func(left sandbox.Leftovers) { s.adopt(script, left) }
	code, err := s.session.Sandbox().Run(ctx, command)
	return &code, err
}

// close ends the session's tasks, or hands them to the next session. Commands outlast a reload, and leftovers outlast
// any change of session.
func (s *scope) close() error {
	t := s.tasks
	t.mu.Lock()
	next := t.current()
	isReload := !s.Subagent && next != s && next.session.ID() == s.session.ID()
	if isReload {
		s.handOver(next, func(running *task) bool { return running.command != nil })
	}
	t.mu.Unlock()
	s.stopAll(t.matching(func(running *task) bool { return running.owner == s && running.leftovers == nil }))

	t.mu.Lock()
	t.sessions = slices.DeleteFunc(t.sessions, func(other *scope) bool { return other == s })
	if next := t.current(); next != nil {
		s.handOver(next, func(running *task) bool { return running.leftovers != nil })
	}
	t.mu.Unlock()
	s.releaseLeftovers(t.matching(func(running *task) bool { return running.owner == s && running.leftovers != nil }))
	return nil
}

// handOver gives the session's tasks that match to another. The caller holds [Tasks.mu].
func (s *scope) handOver(next *scope, match func(*task) bool) {
	for _, running := range s.tasks.running {
		if running.owner == s && match(running) {
			running.owner = next
		}
	}
}

// stopAll ends tasks side by side, and tells the user.
func (s *scope) stopAll(tasks []*task) {
	errs := make([]error, len(tasks))
	var stopping sync.WaitGroup
	for i, running := range tasks {
		stopping.Go(func() { errs[i] = s.tasks.stop(running) })
	}
	stopping.Wait()
	for i, stopped := range tasks {
		if errs[i] != nil {
			s.session.Notify(errs[i].Error())
		} else {
			s.session.Notify(fmt.Sprintf("Stopped the background task %s, since its session has ended: %s", stopped.ID, stopped.shortTitle()))
		}
	}
}

// shortTitle returns the start of the title, on one line.
func (t *Task) shortTitle() string {
	return fmt.Sprintf("%.100s", strings.Join(strings.Fields(t.Title), " "))
}
