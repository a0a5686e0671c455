package terminal

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/print"
	"github.com/pith/pith/internal/front/terminal/complete"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

type job func(context.Context, *app.App) error

// worker drives the app, one job at a time. It is the [feature.Terminal] of the
// commands that it runs.
type worker struct {
	ui   *ui
	app  *app.App
	jobs *mailbox[job]
	done chan error
	// published is the last snapshot that the screen got.
	published snapshot
	// shown is the conversation as it was before the job in hand.
	shown []*llm.Message
	// extra is what the command line adds to the input in hand, or nil.
	extra *print.Input
	// warmed is what the server's cache was last warmed for.
	warmed warmedState
	// shells are the user's commands, which run beside the jobs.
	shells sync.WaitGroup
	// side is the latest side question, which also runs beside the jobs. It may be nil.
	side *sideQuestion

	mu sync.Mutex
	// cancel ends the job in hand.
	cancel context.CancelFunc
}

// snapshot is what the screen may use of the app. All of it is safe to share.
type snapshot struct {
	session   *pith.Session
	log       *history.Log
	entry     *catalog.Entry
	dir       string
	sandbox   string
	revision  int
	agent     *feature.Agent
	completer *complete.Completer
	// resumeBy is what --session takes to find the session.
	resumeBy string
}

func startWorker(u *ui) *worker {
	w := &worker{ui: u, jobs: newMailbox[job](), done: make(chan error, 1)}
	go func() {
		defer close(w.done)
		u.contain(w.serve)
		w.shells.Wait()
		if w.app != nil {
			w.done <- w.app.Close()
		}
	}()
	return w
}

func (w *worker) do(j job) { w.jobs.put(j) }

// wait returns once the session is closed, after the screen's context has ended.
func (w *worker) wait() error { return <-w.done }

func (w *worker) interrupt() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
}

func (w *worker) serve() {
	u := w.ui
	err := w.perform(w.start)
	switch {
	case errors.Is(err, context.Canceled) || errors.Is(err, feature.ErrDismissed):
		u.quit(errQuit)
	case err != nil:
		u.quit(err)
	default:
		_ = app.Serve(u.ctx, w.app, w.jobs.ready, func(struct{}) { w.runJobs() }, w.warm) // The context has the cause.
	}
}

func (w *worker) runJobs() {
	for _, j := range w.jobs.take() {
		if w.ui.ctx.Err() != nil {
			return
		}
		w.report(w.perform(j))
	}
}

// runDue implements [app.Front.RunDue], with a job that the user can interrupt.
func (w *worker) runDue(_ context.Context, run func(context.Context) error) error {
	w.report(w.perform(func(ctx context.Context, _ *app.App) error { return w.returnRejected(run(ctx)) }))
	return nil
}

func (w *worker) report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		w.ui.post(func() { w.ui.transcript.Error(err.Error()) })
	}
}

func (w *worker) perform(j job) error {
	ctx, cancel := context.WithCancel(w.ui.ctx)
	defer cancel()
	w.mu.Lock()
	w.cancel = cancel
	w.mu.Unlock()
	if w.app != nil {
		w.shown = w.app.Session().Messages()
	}
	defer w.Busy("")
	return j(ctx, w.app)
}

// submit carries out an input. Extra is what the command line adds to it, or nil.
func (w *worker) submit(ctx context.Context, text string, ifBusy pith.IfBusy, extra *print.Input) error {
	if err := w.catchUp(ctx); err != nil {
		w.Draft(text)
		return err
	}
	w.extra = extra
	defer func() { w.extra = nil }()
	_, err := w.app.Submit(ctx, app.Input{Text: text, IfBusy: ifBusy})
	return w.returnRejected(err)
}

// returnRejected puts an input that has failed back into the editor, and returns err.
// A short command stays out: it is a key away in the history, and would be in the way of the next.
func (w *worker) returnRejected(err error) error {
	failure, ok := errors.AsType[*app.InputError](err)
	if !ok {
		return err
	}
	isShortCommand := strings.HasPrefix(failure.Text, "/") && !strings.Contains(failure.Text, "\n")
	if !isShortCommand || failure.WasPrompt || errors.Is(err, app.ErrUnknownCommand) {
		w.Draft(failure.Text)
	}
	return err
}

// compose returns a prompt with the images that it names, and whatever the command line adds.
func (w *worker) compose(ctx context.Context, prompt string) (llm.Content, error) {
	session := w.app.Session()
	images, err := namedImages(ctx, session.Sandbox(), prompt, w.app.Settings().Images.AutoResize)
	if err != nil {
		return nil, err
	}
	if w.extra != nil {
		prompt = w.extra.Preface + prompt
		images = append(images, w.extra.Images...)
	}
	if len(images) > 0 && !session.Model().Vision() {
		session.Notify(session.Model().String() + " takes no images, so it will not see this one.")
	}
	return append(llm.Content{llm.Text(prompt)}, images...), nil
}
