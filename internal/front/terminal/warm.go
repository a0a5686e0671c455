package terminal

import (
	"context"
	"fmt"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// warmedState is all that changes a prompt in a way that no request has followed yet.
type warmedState struct {
	session  *pith.Session
	entry    *catalog.Entry
	thinking llm.ThinkingLevel
	revision int
	rebuilds int
	// templateThinking is the setting.
	templateThinking bool
}

// warm has the server read the conversation while the user types, if it has changed.
// A job that waits may change it again: with --resume, the empty session would
// push the one that is wanted out of the cache.
func (w *worker) warm() {
	u := w.ui
	a := w.app
	session := w.app.Session()
	now := warmedState{session, a.Models.Entry(), session.Thinking(), a.Revision(), a.Log().Rebuilds(), a.Settings().TemplateThinking}
	if now == w.warmed || a.Settings().Display.NoWarming || session.Running() != nil || len(w.jobs.ready) > 0 {
		return
	}
	_ = w.perform(func(ctx context.Context, a *app.App) error { // This job cannot fail.
		a.CatchUp(ctx)
		return nil
	})
	w.warmed = now
	if !a.Agent().MayWarm() {
		return
	}
	u.spawn(func() func() {
		// If it fails, the next request meets the same fault and reports it.
		_, _ = session.Warm(u.ctx, u.showWarming)
		return func() { u.warming = llm.Progress{} }
	})
}

// showWarming may be called from any goroutine.
func (u *ui) showWarming(p llm.Progress) { u.post(func() { u.warming = p }) }

// warmingRow is the row between the editor and the footer, and is mostly empty.
func (u *ui) warmingRow() string {
	p := u.warming
	base := u.look.TokenCountBase
	if p.Processed >= p.Total {
		return ""
	}
	return u.look.dim(fmt.Sprintf("warming the cache: %s of %s tokens", plain.Tokens(p.Processed, base), plain.Tokens(p.Total, base)))
}
