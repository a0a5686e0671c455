package app

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
)

// sessionSwitcher implements [feature.Sessions].
type sessionSwitcher struct{ app *App }

// permit asks the features about a change, and then stops the run in progress.
func (a *App) permit(ctx context.Context, change feature.Change) error {
	if a.Pinned && change.Kind != feature.Move {
		return errors.New("the editor chooses the session; start or open another one there")
	}
	for _, f := range a.Features {
		if f.Lifecycle.Permit == nil {
			continue
		}
		if err := f.Lifecycle.Permit(ctx, a.Agent(), change); err != nil {
			return err
		}
	}
	a.StopRun()
	return nil
}

// announce tells the features of a change that the agent has stayed through.
func (a *App) announce(change feature.Change) {
	for _, f := range a.Features {
		if f.Lifecycle.Changed != nil {
			f.Lifecycle.Changed(a.Agent(), change)
		}
	}
}

func (s sessionSwitcher) newHeader(parent string) history.Header {
	header := history.NewHeader("", s.app.Project().Dir)
	header.ParentSession = parent
	return header
}

func (s sessionSwitcher) forkOptions() pith.ForkOptions {
	dir := s.app.Project().Dir
	return pith.ForkOptions{Folder: s.app.Store.Folder(dir), Dir: dir}
}

func (s sessionSwitcher) New(ctx context.Context, parent string) error {
	a := s.app
	if err := a.permit(ctx, feature.Change{Kind: feature.New}); err != nil {
		return err
	}
	header := s.newHeader(parent)
	return a.replaceAgent(ctx, history.New(a.Store.PathFor(header), header), feature.New)
}

func (s sessionSwitcher) Switch(ctx context.Context, path string) error {
	a := s.app
	path = a.Abs(path)
	target, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("cannot open the session: %w", err)
	}
	if err := a.permit(ctx, feature.Change{Kind: feature.Resume, Path: path}); err != nil {
		return err
	}
	if open, err := os.Stat(a.Log().Path()); err == nil && os.SameFile(open, target) {
		return nil
	}
	log, err := a.Store.Resume(path)
	if err != nil {
		return err
	}
	return a.replaceAgent(ctx, log, feature.Resume)
}

func (s sessionSwitcher) Fork(ctx context.Context, entryID string) (draft string, err error) {
	a := s.app
	if err := a.permit(ctx, feature.Change{Kind: feature.Fork, EntryID: entryID}); err != nil {
		return "", err
	}
	fork, draft, err := a.Session().Fork(entryID, s.forkOptions())
	if err != nil {
		return "", err
	}
	return draft, a.replaceAgent(ctx, history.Unwrap(fork), feature.Fork)
}

func (s sessionSwitcher) Clone(ctx context.Context) error {
	a := s.app
	if err := a.permit(ctx, feature.Change{Kind: feature.Clone, EntryID: a.Log().Leaf()}); err != nil {
		return err
	}
	clone, err := a.Session().Clone(s.forkOptions())
	if err != nil {
		return err
	}
	return a.replaceAgent(ctx, history.Unwrap(clone), feature.Clone)
}

func (s sessionSwitcher) Import(ctx context.Context, path string) error {
	a := s.app
	path = a.Abs(path)
	if err := a.permit(ctx, feature.Change{Kind: feature.Resume, Path: path}); err != nil {
		return err
	}
	header := s.newHeader(path)
	log, err := history.Copy(path, a.Store.PathFor(header), header)
	if err != nil {
		return err
	}
	return a.replaceAgent(ctx, log, feature.Resume)
}

func (s sessionSwitcher) MoveTo(ctx context.Context, entryID string, opts pith.MoveOptions) (draft string, err error) {
	a := s.app
	change := feature.Change{Kind: feature.Move, EntryID: entryID, FromID: a.Log().Leaf(), Move: &opts}
	if err := a.permit(ctx, change); err != nil {
		return "", err
	}
	draft, err = a.Session().MoveTo(ctx, entryID, opts)
	if err == nil {
		a.announce(change)
	}
	return draft, err
}

func (s sessionSwitcher) Reload(ctx context.Context) error {
	a := s.app
	if a.Session().Running() != nil {
		return errors.New("the agent is working; reload when it is done")
	}
	user, err := a.User.Reload()
	if err != nil {
		return err
	}
	old := a.Agent()
	restore := a.snapshotConfiguration()
	a.User = user
	a.ForgetNotices()
	err = a.load(a.Project().Dir)
	if err == nil {
		err = a.replaceAgent(ctx, old.Log, feature.Reload)
	}
	if a.Agent() == old {
		err = a.MaskError(err) // It may quote a secret that only the rejected configuration has.
		restore()
	}
	return err
}

// snapshotConfiguration returns a function that puts the present configuration back in force.
func (a *App) snapshotConfiguration() (restore func()) {
	user := a.User
	project := a.Project()
	client := a.HTTP
	restoreModels := a.Models.Snapshot()
	return func() {
		a.User = user
		a.SetProject(project)
		a.UseSecretsOf(project)
		a.HTTP = client
		restoreModels()
	}
}

func (s sessionSwitcher) Delete(ctx context.Context, session history.Summary) error {
	a := s.app
	if a.Store.BelongsToPi(session.Path) {
		return errors.New("that session is in Pi's folder, which pith only reads")
	}
	if err := session.Delete(); err != nil || session.ID == "" {
		return err
	}
	errs := []error{a.Models.Runner().ForgetDeletedSessions(ctx)}
	for _, f := range a.Features {
		if f.Lifecycle.Forget != nil {
			errs = append(errs, f.Lifecycle.Forget(ctx, a.Host, session))
		}
	}
	return errors.Join(errs...)
}
