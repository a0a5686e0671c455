// Package terminal is the interactive front end. The transcript is ordinary
// output in the terminal's own scrollback, with a small live region below it.
//
// One goroutine owns the screen and all state of [ui]. Another, the worker,
// drives the app, and so runs whatever can block. They talk through mailboxes.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"time"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/print"
	"github.com/pith/pith/internal/front/terminal/editor"
	"github.com/pith/pith/internal/front/terminal/input"
	"github.com/pith/pith/internal/front/terminal/keys"
	"github.com/pith/pith/internal/front/terminal/transcript"
	"github.com/pith/pith/llm"
)

// Options say what to run in which terminal.
type Options struct {
	App     feature.Options
	In, Out *os.File
	Version string
	// Input returns the prompts of the command line.
	Input func(*app.App) (print.Input, error)
	// Resume starts with the session picker; Verbose greets despite quietStartup.
	Resume, Verbose bool
	// Theme replaces the setting. ThemePaths are searched first, or alone with NoThemes.
	Theme      string
	ThemePaths []string
	NoThemes   bool
	// BeforeExit is given a function that restores the terminal, for an exit
	// that cannot wait for Run to return.
	BeforeExit func(restore func())
	// Lent is told while another program has the terminal, whose Ctrl+C is not meant for pith.
	Lent func(bool)
}

// frameGap is the least time between frames that only events have caused.
const frameGap = 25 * time.Millisecond

// ui is the state of the screen.
type ui struct {
	opts    Options
	tty     *tty
	painter painter
	inbox   *mailbox[func()]
	// urgent has a value when something in the inbox must not wait for the next frame.
	urgent chan struct{}
	worker *worker
	ctx    context.Context
	// quit ends Run, with this error unless it is errQuit.
	quit context.CancelCauseFunc

	look       look
	state      snapshot
	transcript *transcript.Transcript
	editor     *editor.Editor
	completion completion
	activity   activity
	footer     footer
	overlay    *overlay
	pager      *pager
	shell      *shell
	side       *sideQuestion
	panels     []feature.Panel
	components components
	backdrop   backdrop
	// questions wait for an answer, and question is the one that is open.
	questions []*overlay
	question  *overlay
	// typedAt is when the editor last got a key that left a draft in it.
	typedAt time.Time
	// queued are the messages that wait for the model: steering, then follow-ups.
	queued [2][]string
	// waiting are the inputs that wait for the worker.
	waiting []*waitingInput
	// warming is how far the server is with reading ahead.
	warming llm.Progress

	// typeahead holds what is typed while a command may yet open a picker for it.
	typeahead []input.Event
	holdUntil time.Time
	// lastKey is for keys that mean more when pressed twice.
	lastKey struct {
		action string
		at     time.Time
	}
	hint    string
	focused bool
}

var errQuit = errors.New("quit")

// newScreen returns a screen that has neither a terminal nor a theme yet.
func newScreen(ctx context.Context, quit context.CancelCauseFunc, opts Options) *ui {
	u := &ui{opts: opts, ctx: ctx, quit: quit, inbox: newMailbox[func()](), urgent: make(chan struct{}, 1)}
	u.look.keys = new(keys.Map)
	u.look.choice = newThemeChoice(u)
	u.editor = editor.New(u.look.keys)
	u.transcript = &transcript.Transcript{Tools: feature.Declared(app.Features())}
	return u
}

// Run holds the terminal until the user leaves or ctx ends.
func Run(ctx context.Context, opts Options) (err error) {
	ctx, quit := context.WithCancelCause(ctx)
	defer quit(nil)
	u := newScreen(ctx, quit, opts)
	env := opts.App.Env
	u.tty = &tty{in: opts.In, out: opts.Out, termType: env("TERM")}
	u.painter = painter{
		out:     opts.Out,
		reflows: env("TMUX") != "" || env("XTERM_VERSION") == "" && env("TERM") != "linux",
	}
	opts.BeforeExit(func() { _ = u.tty.restore() }) // The terminal may be gone.
	defer func() { err = cmp.Or(err, u.tty.release()) }()
	if err := u.tty.acquire(); err != nil {
		return err
	}
	u.applySettings(opts.App.User, opts.App.User.Settings().Display, opts.App.User.ThemePaths())
	u.askForBackground()
	u.greet()
	u.paint()

	u.worker = startWorker(u)
	u.contain(u.loop)
	err = u.worker.wait()
	u.contain(u.paintLastFrame)
	if cause := context.Cause(ctx); !errors.Is(cause, errQuit) {
		return cause
	}
	return err
}

func (u *ui) loop() {
	resized := make(chan os.Signal, 1)
	watchScreen(resized)
	defer signal.Stop(resized)
	continued := make(chan os.Signal, 1)
	watchContinue(continued)
	defer signal.Stop(continued)
	// The timer runs only while something is due, so an idle pith uses no CPU.
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	defer timer.Stop()
	var painted time.Time
	for {
		select {
		case <-u.ctx.Done():
			return
		case events := <-u.tty.reader.Events():
			u.typeahead = append(u.typeahead, events...)
		case <-u.inbox.ready:
			u.runPosted()
			if wait := frameGap - time.Since(painted); wait > 0 {
				timer.Reset(wait)
				continue
			}
		case <-u.urgent:
			u.runPosted()
		case <-resized:
		case <-continued:
			u.check(u.tty.reclaim(u.painter.forget))
		case <-timer.C:
		}
		u.handleInput()
		u.presentQuestion()
		u.updateComponents()
		u.paint()
		painted = time.Now()
		if u.animating() {
			timer.Reset(min(spinnerStep, stepOf(u.working())))
		}
	}
}

func (u *ui) runPosted() {
	for _, posted := range u.inbox.take() {
		posted()
	}
}

// post has the screen's goroutine run f.
func (u *ui) post(f func()) { u.inbox.put(f) }

// spawn runs work on a goroutine of its own, and then has the screen's goroutine run what work returns.
func (u *ui) spawn(work func() func()) {
	go u.contain(func() { u.post(work()) })
}

// contain turns a panic into an orderly exit, which restores the terminal.
func (u *ui) contain(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			u.quit(fmt.Errorf("internal error: %v\n%s", cause, debug.Stack()))
		}
	}()
	f()
}

func (u *ui) animating() bool {
	if u.shell != nil || u.side != nil || len(u.typeahead) > 0 {
		return true
	}
	return u.question == nil && (u.showsActivity() || len(u.questions) > 0)
}

func (u *ui) paint() {
	width, height := u.tty.size()
	u.transcript.Resize(width)
	if u.pager != nil {
		u.backdrop.shown = live{}
		u.check(u.tty.write(u.pager.view(&u.look, width, height, u.question == nil && len(u.questions) > 0)))
		return
	}
	finished := u.takeFinished(width)
	if u.showsOverlays() {
		u.check(u.paintOverlays(finished, u.view(width, height), width, height))
	} else {
		u.check(u.paintMain(finished, u.view(width, height), width, height))
	}
}

// check ends pith if the terminal has failed.
func (u *ui) check(err error) {
	if err != nil {
		u.quit(err)
	}
}

// clearLive leaves only the transcript on the screen.
func (u *ui) clearLive() {
	u.closePager()
	width, height := u.tty.size()
	u.check(u.paintMain(u.takeFinished(width), live{}, width, height))
}

func (u *ui) paintLastFrame() {
	u.runPosted()
	u.transcript.Flush()
	for _, text := range slices.Concat(u.queued[0], u.queued[1], u.withdrawWaiting()) {
		u.transcript.Print("Not sent: " + text)
	}
	if log := u.state.log; log != nil {
		if _, err := os.Stat(log.Path()); err == nil {
			u.transcript.Styled(u.look.dim("To go on: pith --session " + transcript.OneLine(u.state.resumeBy)))
		}
	}
	u.clearLive()
}
