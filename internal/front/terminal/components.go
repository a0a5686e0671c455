package terminal

import (
	"context"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/input"
)

// components is what the screen knows of the components of extensions. The zero value has none.
//
// pith's own editor always holds the draft, also while a component stands in its
// place. So it can take over at any time, and all else that uses the draft is unaware.
type components struct {
	source feature.Components
	frame  safeFrame
	// printedHeader is the ID of the last header that has gone into the scrollback.
	printedHeader int

	replacesEditor bool
	// draft is the text that both editors are known to have.
	draft feature.Draft

	// pressed is the key that they have yet to answer, or nil.
	pressed *keyPress
	// backlog holds what was typed for a component that does not answer.
	backlog []input.Event
	// dismissing says that the user has closed whatever had the keyboard, and that they have yet to answer.
	dismissing bool

	// told is the last update, which was sent at toldAt with the keys of toldUser.
	told     feature.CanvasUpdate
	toldAt   time.Time
	toldUser *config.User
	// These ask for an update, and for one with the draft or the history.
	needsUpdate, needsDraft, needsHistory bool
}

// canvas implements [feature.Canvas].
type canvas struct {
	ui     *ui
	source feature.Components
}

// openCanvas gives the screen to components, in place of any others, until ctx ends.
func (u *ui) openCanvas(ctx context.Context, source feature.Components) (feature.Canvas, feature.CanvasUpdate) {
	state := fromScreen(u, func() feature.CanvasUpdate {
		u.closeComponents()
		u.components.source = source
		return u.nextUpdate()
	})
	c := canvas{ui: u, source: source}
	context.AfterFunc(ctx, func() { c.post(u.closeComponents) })
	return c, state
}

// closeComponents brings back all of pith's own parts. The draft stays, with a key that was on its way there.
func (u *ui) closeComponents() {
	c := u.components
	u.components = components{}
	u.applyFrame()
	if c.pressed != nil && !c.pressed.late && !c.frame.focused {
		u.editDraft(c.pressed.event)
	}
}

func (c canvas) isOpen() bool { return c.ui.components.source == c.source }

// post has the screen's goroutine run f, unless the canvas is closed by then.
func (c canvas) post(f func()) {
	c.ui.post(func() {
		if c.isOpen() {
			f()
		}
	})
}

func (c canvas) Draw(frame feature.Frame) {
	allow := fromScreen(c.ui, c.ui.allowed)
	allow.Mask = c.source.Mask
	safe := makeSafe(frame, allow)
	fromScreen(c.ui, func() bool {
		if c.isOpen() {
			c.ui.takeFrame(safe)
		}
		return true
	})
}

// takeFrame puts a frame in force, unless a later one has overtaken it.
func (u *ui) takeFrame(frame safeFrame) {
	c := &u.components
	if frame.number <= c.frame.number {
		return
	}
	if frame.focused && !c.frame.focused {
		u.holdUntil = time.Time{} // The keys that wait are meant for this component.
		u.completion.close()
	}
	c.frame = frame
	if frame.draft != nil {
		u.mirrorDraft(*frame.draft)
	}
	u.applyFrame()
}

// applyFrame passes on what the frame says about the transcript.
func (u *ui) applyFrame() {
	u.transcript.ThoughtLabel = u.components.frame.thoughtLabel
	u.transcript.Unfolded = u.components.frame.expanded
}

// allowed says what the lines of extensions may hold.
func (u *ui) allowed() cells.Allow {
	allow := cells.Allow{Colours: u.look.Coloured(), Links: u.transcript.LinkPath != nil}
	if agent := u.state.agent; agent != nil {
		allow.Mask = agent.Host.Mask
	}
	return allow
}

// runRefresh is how often components are drawn during a run, since some show the time without asking for a frame.
const runRefresh = 250 * time.Millisecond

// updateComponents tells the components of all that has changed.
func (u *ui) updateComponents() {
	c := &u.components
	if c.source == nil {
		return
	}
	before := c.told
	isDue := c.needsUpdate || u.activity.running && time.Since(c.toldAt) >= runRefresh
	update := u.nextUpdate()
	hasNews := update.Keys != nil || update.Draft != nil || update.History != nil
	isSame := update.Width == before.Width && update.Height == before.Height && update.Branch == before.Branch
	if isDue || hasNews || !isSame {
		c.source.Update(update)
		c.toldAt = time.Now()
	}
}

// nextUpdate returns the state of the screen, and takes it as told.
func (u *ui) nextUpdate() feature.CanvasUpdate {
	c := &u.components
	update := feature.CanvasUpdate{Branch: u.footer.branch}
	update.Width, update.Height = u.tty.size()
	c.told = update
	c.needsUpdate = false
	if c.toldUser != u.look.user {
		c.toldUser = u.look.user
		update.Keys = u.look.keys.All()
	}
	if !c.replacesEditor || c.isLate() {
		return update
	}
	if text := u.editor.Text(); c.needsDraft || text != c.draft.Text {
		c.needsDraft = false
		c.draft.Text = text
		c.draft.Revision++
		update.Draft = new(c.draft)
	}
	if c.needsHistory {
		const mostInPi = 100
		c.needsHistory = false
		update.History = u.editor.History(mostInPi)
	}
	return update
}
