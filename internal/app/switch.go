package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
)

// Stop aborts the run in progress, if any, and waits until it has settled.
func (a *App) Stop() {
	if run := a.session.Running(); run != nil {
		a.session.Abort()
		_, _ = run.Wait() // its events have told how it ended
	}
}

// prepareFor asks the extensions whether the session may be replaced, and then stops its run.
func (a *App) prepareFor(ctx context.Context, reason string, fields object) error {
	if a.Pinned {
		return errors.New("the editor chooses the session; start or open another one there")
	}
	event := "session_before_fork"
	if reason != "fork" {
		event = "session_before_switch"
		fields["reason"] = reason
	}
	if err := a.extensions.Permit(ctx, event, fields); err != nil {
		return err
	}
	a.replacing = reason
	a.Stop()
	return nil
}

// NewSession starts afresh in the same directory. Parent may name the file of
// the session that led to it.
func (a *App) NewSession(ctx context.Context, parent string) error {
	if err := a.prepareFor(ctx, "new", object{}); err != nil {
		return err
	}
	header := a.childHeader(parent)
	return a.adopt(ctx, history.New(a.pathFor(header), header))
}

// SwitchSession goes on with the session in a file, in its own directory.
func (a *App) SwitchSession(ctx context.Context, path string) error {
	path = a.Abs(path)
	target, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot open the session: %w", err)
	}
	if err := a.prepareFor(ctx, "resume", object{"targetSessionFile": path}); err != nil {
		return err
	}
	if open, err := os.Stat(a.log.Path()); err == nil && os.SameFile(open, target) {
		return nil
	}
	log, err := a.resume(path)
	if err != nil {
		return err
	}
	return a.adopt(ctx, log)
}

// Fork starts a new session from a message, as [history.Log.Fork] does.
func (a *App) Fork(ctx context.Context, entryID string) (string, error) {
	if err := a.prepareFor(ctx, "fork", object{"entryId": entryID, "position": "before"}); err != nil {
		return "", err
	}
	header := a.childHeader(a.log.Path())
	log, draft, err := a.log.Fork(entryID, a.pathFor(header), header)
	if err != nil {
		return "", err
	}
	return draft, a.adopt(ctx, log)
}

// Clone starts a new session with the active branch.
func (a *App) Clone(ctx context.Context) error {
	if err := a.prepareFor(ctx, "fork", object{"entryId": a.log.Leaf(), "position": "at"}); err != nil {
		return err
	}
	header := a.childHeader(a.log.Path())
	log, err := a.log.Clone(a.pathFor(header), header)
	if err != nil {
		return err
	}
	return a.adopt(ctx, log)
}

// Import goes on in this directory with a copy of the session in a file.
func (a *App) Import(ctx context.Context, path string) error {
	if err := a.prepareFor(ctx, "resume", object{"targetSessionFile": a.Abs(path)}); err != nil {
		return err
	}
	header := a.childHeader(a.Abs(path))
	log, err := history.Copy(header.ParentSession, a.pathFor(header), header)
	if err != nil {
		return err
	}
	return a.adopt(ctx, log)
}

// MoveTo is [pith.Session.MoveTo], after the run in progress is aborted.
func (a *App) MoveTo(ctx context.Context, entryID string, opts pith.MoveOptions) (draft string, err error) {
	from := a.log.Leaf()
	preparation := object{
		"targetId":           entryID,
		"oldLeafId":          from,
		"userWantsSummary":   opts.Summarize,
		"entriesToSummarize": []any{},
	}
	if err := a.extensions.Permit(ctx, "session_before_tree", object{"preparation": preparation}); err != nil {
		return "", err
	}
	a.Stop()
	draft, err = a.session.MoveTo(ctx, entryID, opts)
	if err == nil {
		a.Revise()
		a.extensions.Tell("session_tree", object{"oldLeafId": from, "newLeafId": a.log.Leaf()})
	}
	return draft, err
}

// Sessions describes the stored sessions of the current directory, or of all,
// the latest first. One of Pi's is left out once it has been copied.
func (a *App) Sessions(everywhere bool) ([]history.Summary, error) {
	folders := a.folders(a.project.Dir)
	if everywhere {
		folders = a.allFolders()
	}
	files, err := history.List(folders...)
	seen := map[string]bool{}
	return slices.DeleteFunc(history.Summarize(files), func(s history.Summary) bool {
		copied := seen[s.ID] && a.BelongsToPi(s.Path)
		seen[s.ID] = true
		return copied || !everywhere && !isStoredAs(a.project.Dir, s.Cwd) && s.Cwd != ""
	}), err
}

func (a *App) childHeader(parent string) history.Header {
	header := history.NewHeader("", a.project.Dir)
	header.ParentSession = parent
	return header
}
