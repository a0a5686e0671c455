package permission

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// inquiry gets the answer about one call that needs one.
type inquiry struct {
	gate
	// judge returns the verdict on the call as it now is.
	judge func() Verdict
	// trial is nil if it cannot be told what the call would do.
	trial *agent.Trial
	// box is the sandbox that the call gets.
	box *guarded
	// hookAsks says that a hook wants the question, for reasons that the rules do not know.
	hookAsks bool
}

// preview is what the user is shown of a call's changes.
type preview struct {
	agent.Preview
	// renewed says that the user has agreed to an earlier preview, which no longer holds.
	renewed bool
}

// futileError says that a call would fail whatever the answer.
type futileError struct{ agent.Outcome }

func (*futileError) Error() string { return "the call would fail" }

// settle returns nil if the call may go on through the pipeline. A call that would fail, or
// whose outcome cannot be told yet, goes on without an answer, and [inquiry.atItsTurn] stops it.
func (q inquiry) settle(ctx context.Context, call *tool.Call) error {
	if q.trial == nil || !q.trial.Early {
		err := q.resolve(ctx, call, q.box)
		if _, futile := errors.AsType[*futileError](err); !futile {
			return err
		}
	}
	q.trial.Intercept(q.atItsTurn)
	return nil
}

// atItsTurn gives the model the failure of a call as if that had run, so that other guards
// and hooks have their say. If the call would succeed after all, the user is asked now.
func (q inquiry) atItsTurn(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	q.adviser = NoAdviser{} // It is too late for a hook to change the arguments.
	err := q.resolve(ctx, &call, call.Sandbox)
	if futile, ok := errors.AsType[*futileError](err); ok {
		return futile.Result, futile.Err
	}
	if err != nil {
		return tool.Result{}, err
	}
	if v := q.judge(); v.Kind == access.Deny {
		return tool.Result{}, refusal(v.Reason)
	}
	return run(ctx, call)
}

// resolve has a hook or the user answer, one call at a time for all agents. Dry runs read through box.
func (q inquiry) resolve(ctx context.Context, call *tool.Call, box sandbox.Sandbox) error {
	select {
	case q.asking <- struct{}{}:
		defer func() { <-q.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	v := q.judge()
	if v.Kind != access.Ask {
		return nil // The answer about another call has settled this one.
	}
	shown, err := q.foresee(ctx, *call, v, box)
	if err != nil {
		return err
	}
	before := string(call.Arguments)
	answer := q.adviser.Answer(ctx, call)
	if answer.Kind == access.Deny {
		return errors.New(answer.Reason)
	}
	changed := string(call.Arguments) != before
	if changed {
		v = q.judge()
	}
	// A hook cannot answer in place of the user where a rule asks.
	if v.Kind != access.Ask || (answer.Kind == access.Allow && !v.firm) {
		return nil
	}
	if changed {
		shown, err = q.foresee(ctx, *call, v, box)
		if err != nil {
			return err
		}
	}
	return q.askUser(ctx, *call, v, box, shown)
}

// askUser returns nil once the user has agreed to what the call would change now.
func (q inquiry) askUser(ctx context.Context, call tool.Call, v Verdict, box sandbox.Sandbox, first preview) error {
	ask := func(shown agent.Preview, renewed bool) error {
		return q.ask(ctx, call, v, preview{Preview: shown, renewed: renewed})
	}
	foresee := func() (agent.Preview, bool, error) {
		current, err := q.foresee(ctx, call, v, box)
		return current.Preview, q.judge().Kind == access.Ask, err
	}
	return agent.AskUntilCurrent(first.Preview, ask, foresee)
}

// foresee returns what a call would change after a yes, or a [futileError] that has only what the model may know.
func (q inquiry) foresee(ctx context.Context, call tool.Call, v Verdict, box sandbox.Sandbox) (preview, error) {
	if q.trial == nil {
		return preview{}, nil
	}
	q.box.hidesAsked = !v.ofFile
	watched := &watchedSandbox{Sandbox: box, mayRead: q.mayRead}
	call.Sandbox = watched
	outcome := q.trial.Run(ctx, call)
	switch {
	case !outcome.Failed():
		return preview{Preview: outcome.Preview}, nil
	case watched.unreadable != "":
		outcome = agent.Outcome{Err: fmt.Errorf("%s was not changed: the call does not fit the file as it is now. "+
			"To see why, read the file, which may need the user's consent", watched.unreadable)}
	}
	return preview{}, &futileError{outcome}
}

// mayRead reports whether the model could read a file or list a folder without a question.
func (q inquiry) mayRead(ctx context.Context, name string) bool {
	j := q.newJudge(ctx, q.box.Sandbox)
	use := dialect.NewUse(access.Read, "file_path", dialect.Absolute(ctx, q.box.Sandbox, name))
	return !q.hookAsks && j.decide(use, false).Kind == access.Allow
}

// watchedSandbox keeps the failure of a dry run from telling the model what it could learn only with the user's consent.
type watchedSandbox struct {
	sandbox.Sandbox
	mayRead func(ctx context.Context, name string) bool
	// unreadable is such a file, if the dry run has opened one.
	unreadable string
}

func (w *watchedSandbox) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	file, err := w.Sandbox.Open(ctx, name)
	if err == nil && !w.mayRead(ctx, name) {
		w.unreadable = name
	}
	return file, err
}

func (w *watchedSandbox) ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	if !w.mayRead(ctx, name) {
		return nil, fs.ErrPermission
	}
	return w.Sandbox.ReadDir(ctx, name)
}
