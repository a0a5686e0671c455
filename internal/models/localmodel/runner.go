// Package localmodel runs models on this machine with llama.cpp's server.
//
// A server belongs to a keeper, a pith process of its own, so that it outlives
// the pith that started it for as long as any other uses it. A keeper ends with
// its server, and the next request starts another.
package localmodel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/llm"
)

// Model is a GGUF file, and how to serve it.
type Model struct {
	ID   string `json:"-"`
	File string `json:"file"`
	// Source is the name on the hub that it was fetched by, if it was.
	Source string `json:"source,omitempty"`
	// Args are further arguments for llama-server.
	Args []string `json:"args,omitempty"`
}

// Present reports whether the model's file is still there.
func (m Model) Present() bool {
	_, err := os.Stat(m.File)
	return err == nil
}

// Runner has at most one model running for this process, since two seldom fit.
// Its methods may be called concurrently.
type Runner struct {
	// Dir is pith's folder, and Environ what servers inherit.
	Dir     string
	Environ []string
	Notify  func(string)
	// Loading, if set, is told how much of a model has been loaded, on the goroutine of [Runner.Start].
	Loading func(m Model, percent int)

	// slotLimit is that of [Runner.LimitSavedSlots], and preparing counts the requests that wait for a slot to be readied.
	slotLimit atomic.Pointer[int64]
	preparing atomic.Int32

	mu     sync.Mutex
	lease  *lease
	closed bool
	// chosen is the post of the model that [Runner.Choose] protects, or "".
	chosen post
}

// lease is this process's share in a server.
type lease struct {
	post
	users *flock.Flock
	// ready is the server that was last seen to be ready.
	ready state
	// deaths counts the servers that have died since a reply was last completed.
	deaths int
	// session is the name of the conversation that this pith is working on.
	session string
	// held ends when the share is given up.
	held   context.Context
	giveUp context.CancelFunc
}

// postOf is the same for all who would run the same server on this host: a
// home folder can be shared between several.
func (r *Runner) postOf(m Model) post {
	host, _ := os.Hostname() // then all are alike
	return post(filepath.Join(r.Dir, "servers", digest(host, m.ID, m.File, m.Args)))
}

// Start returns once m is served. If ctx ends first, the loading goes on.
func (r *Runner) Start(ctx context.Context, m Model) error {
	r.forgive()
	done := r.Choose(m)
	defer done()
	_, err := r.reach(ctx, m, r.Loading)
	return err
}

// Choose keeps other models from taking the place of m until done is called. Their requests fail as transient meanwhile.
// Choices must nest, since done brings back the choice before.
func (r *Runner) Choose(m Model) (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.chosen
	r.chosen = r.postOf(m)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.chosen = before
	}
}

// reach returns the server of m when it is ready, and starts one if need be. Loading may be nil.
func (r *Runner) reach(ctx context.Context, m Model, loading func(Model, int)) (state, error) {
	// These are the command and the log of a server that did not load with the arguments for speed.
	var failed *command
	var failure string
	for {
		l, s, err := r.claim(ctx, m)
		if err != nil || s != (state{}) {
			return s, err
		}
		hired, err := r.hire(ctx, l.post, m, failed == nil)
		if err != nil {
			return s, err
		}
		s, err = l.await(ctx, func(percent int) {
			if loading != nil {
				loading(m, percent)
			}
		})
		if !errors.Is(err, errEnded) {
			if err == nil && hired != nil && failed != nil {
				r.speedFailed(m, *failed, failure)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			l.ready = s
			return s, err
		}
		switch {
		case hired == nil: // another's keeper may just have been on its way out
		case r.buildChanged(ctx): // it may have been given a flag that it no longer takes
		case len(hired.speed) > 0:
			failed = hired
			failure = l.failure()
		default:
			return s, &llm.Error{Message: fmt.Sprintf("llama-server could not load %s. A new kind of model needs a new llama.cpp, "+
				"and a large one more memory or a smaller --ctx-size:\n%s", m.ID, l.failure())}
		}
	}
}

// After mostDeaths, no server is started until [Runner.forgive] is called.
const mostDeaths = 3

var errKeepsDying = errors.New("llama-server keeps dying")

// forgive clears the count of deaths.
func (r *Runner) forgive() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lease != nil {
		r.lease.deaths = 0
	}
}

// claim takes a share in the server of m. The state is zero unless that is known to be ready.
func (r *Runner) claim(ctx context.Context, m Model) (*lease, state, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, state{}, &llm.Error{Message: "pith is closing"}
	}
	p := r.postOf(m)
	if r.chosen != "" && r.chosen != p {
		return nil, state{}, &llm.Error{
			Kind:    llm.Transient,
			Message: "another model is being loaded in place of " + m.ID,
		}
	}
	if r.lease == nil || r.lease.post != p {
		r.release(0) // if a server has to be started, that waits for the old one
		users := p.lock(usersLock)
		err := os.MkdirAll(string(p), 0o700)
		if err == nil {
			_, err = users.TryRLockContext(ctx, lockRetry)
		}
		if err != nil {
			return nil, state{}, fmt.Errorf("cannot start %s: %w", m.ID, err)
		}
		r.lease = &lease{post: p, users: users}
		r.lease.held, r.lease.giveUp = context.WithCancel(context.Background())
	}
	l := r.lease
	if l.ready != (state{}) {
		if now, err := l.state(); err == nil && now == l.ready && l.kept() {
			return l, now, nil
		}
		l.ready = (state{})
		l.deaths = l.deaths + 1
		if l.deaths <= mostDeaths {
			r.Notify(fmt.Sprintf("llama-server has stopped, so %s is loaded again.", m.ID))
		}
	}
	if l.deaths > mostDeaths {
		return nil, state{}, &llm.Error{
			Cause:   errKeepsDying,
			Message: fmt.Sprintf("%v with %s. If memory is short, give it a smaller --ctx-size:\n%s", errKeepsDying, m.ID, l.failure()),
		}
	}
	return l, state{}, nil
}

// whileHeld returns a context for a request to the server of m, which ends when this pith lets go of that server.
// A reply that went on would keep the slot from being saved, and the next model from being loaded.
func (r *Runner) whileHeld(ctx context.Context, m Model) (context.Context, context.CancelFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	if r.lease == nil || r.lease.post != r.postOf(m) {
		cancel(errReleased)
		return ctx, func() {}
	}
	stop := context.AfterFunc(r.lease.held, func() { cancel(errReleased) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

var errReleased = &llm.Error{Kind: llm.Transient, Message: "the model was unloaded in the middle of the request"}

// hire starts a keeper, and returns the command of its server. It returns nil if there is a keeper already.
func (r *Runner) hire(ctx context.Context, p post, m Model, withSpeed bool) (*command, error) {
	starting := p.lock(startLock)
	defer starting.Close()
	if _, err := starting.TryLockContext(ctx, lockRetry); err != nil || p.kept() {
		return nil, err
	}
	if err := r.checkNotTuning(); err != nil {
		return nil, err
	}
	server, err := r.command(ctx, m, withSpeed)
	if err != nil {
		return nil, err
	}
	if err := r.awaitDepartures(ctx); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	_ = os.Remove(p.path(stateFile))                            // a keeper that was killed leaves it
	_ = os.Rename(p.path(logFile), p.path("previous-"+logFile)) // it tells why the last one died
	log, err := os.OpenFile(p.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	keeper := exec.Command(self, slices.Concat([]string{KeeperCommand, string(p)}, server.argv(), r.setUpSlots(p, server))...)
	keeper.Dir = r.Dir
	keeper.Env = server.environ
	keeper.Stderr = log
	keeper.SysProcAttr = detached()
	ready, err := keeper.StdoutPipe()
	if err == nil {
		err = keeper.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start llama-server's keeper: %w", err)
	}
	_, err = io.Copy(io.Discard, ready)
	go func() { _ = keeper.Wait() }() // its log tells how it ended
	return &server, err
}

// awaitDepartures waits for the servers that no pith uses any more, but that are still
// saving their slots. A model that is loaded beside them may not find room on the GPU.
func (r *Runner) awaitDepartures(ctx context.Context) error {
	dir := filepath.Join(r.Dir, "servers")
	entries, _ := os.ReadDir(dir) // without a folder there are none
	for _, entry := range entries {
		p := post(filepath.Join(dir, entry.Name()))
		if entry.IsDir() && p != r.benchPost() {
			p.awaitDeparture(ctx, saveTimeout)
		}
	}
	return ctx.Err()
}

// awaitDeparture waits for a keeper to end, unless its server is in use.
func (p post) awaitDeparture(ctx context.Context, patience time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for p.kept() && !p.used() {
		if !retry.Sleep(ctx, lockRetry) {
			return
		}
	}
}

var errEnded = errors.New("the keeper has ended")

// await waits for as long as the server takes to load, and reports the percentage that is loaded.
func (p post) await(ctx context.Context, report func(int)) (state, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
	percentages := make(chan int)
	watched := false
	for delay := lockRetry; p.kept(); delay = min(delay+lockRetry, 200*time.Millisecond) {
		if s, err := p.state(); err == nil {
			listens, ready := s.health(ctx, client)
			if ready {
				return s, nil
			}
			if listens && !watched {
				watched = true
				go s.watchLoading(watching, percentages)
			}
		}
		select {
		case percent := <-percentages:
			report(percent)
		case <-time.After(delay):
		case <-ctx.Done():
			return state{}, ctx.Err()
		}
	}
	return state{}, errEnded
}

func (s state) healthy(ctx context.Context, client *http.Client) bool {
	_, ready := s.health(ctx, client)
	return ready
}

// health reports whether a server answers at all, and whether it has loaded its model.
func (s state) health(ctx context.Context, client *http.Client) (listens, ready bool) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.Address+"/health", nil)
	if err != nil {
		return false, false
	}
	resp, err := client.Do(req)
	if err != nil {
		return false, false
	}
	defer resp.Body.Close()
	return true, resp.StatusCode == http.StatusOK
}

// Release gives up the running model. If no other pith uses it, its memory is
// free when Release returns, unless saving its slot takes very long.
func (r *Runner) Release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.release(10 * time.Second)
}

// Close gives up the running model for good. It waits only a moment, since the keeper can save the slot after pith has ended.
func (r *Runner) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	r.release(250 * time.Millisecond)
}

func (r *Runner) release(patience time.Duration) {
	l := r.lease
	if l == nil {
		return
	}
	r.lease = nil
	l.giveUp()
	l.markClosed(l.session)
	_ = l.users.Unlock() // the end of the process would do it too
	l.awaitDeparture(context.Background(), patience)
}

// used reports whether any pith has a share: then the lock can be shared, but not had alone.
func (p post) used() bool {
	lock := p.lock(usersLock)
	defer lock.Close()
	if alone, err := lock.TryLock(); alone || err != nil {
		return false
	}
	shared, _ := lock.TryRLock() // if not, the keeper has it
	return shared
}
