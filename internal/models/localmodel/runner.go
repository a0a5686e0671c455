// Package localmodel runs models on this machine with llama.cpp's server.
//
// A server belongs to a keeper, which is a pith process of its own. So the server outlives the pith that started it for as long as
// any other pith uses it. A keeper exits with its server, and the next request starts another keeper.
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

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/llm"
)

// Runner has at most one model running for this process, since two seldom fit.
// Its methods may be called concurrently.
type Runner struct {
	// Dir is pith's folder.
	Dir string
	// Environ holds the variables that servers inherit.
	Environ []string
	// Notify shows a notice to the user.
	Notify func(string)
	// Loading, if set, is told how much of a model has been loaded, on the goroutine of [Runner.Start].
	Loading func(m config.LocalModel, percent int)

	// slotLimit is the size that was given to [Runner.LimitSavedSlots].
	slotLimit atomic.Pointer[int64]
	// preparing counts the requests that wait for a slot to be saved or restored.
	preparing atomic.Int32

	mu     sync.Mutex
	lease  *lease
	closed bool
	// chosen is the folder of the model that [Runner.Choose] protects, or "".
	chosen serverDir
}

// lease says that this process uses a server, which keeps that server running.
type lease struct {
	serverDir
	users *flock.Flock
	// ready is the server that was last seen to be ready.
	ready serverInfo
	// crashes counts the servers that have crashed since a reply was last completed.
	crashes int
	// session is the name of the conversation that this pith is working on.
	session string
	// held ends when the lease is released.
	held   context.Context
	cancel context.CancelFunc
}

// serverDirOf returns the folder of m's server. It is the same for every pith that would run the same server on this host. The host
// counts, because several hosts can share a home folder.
func (r *Runner) serverDirOf(m config.LocalModel) serverDir {
	// Hosts whose name is unknown share one folder.
	host, _ := os.Hostname()
	return serverDir(filepath.Join(r.Dir, "servers", digest(host, m.ID, m.File, m.Args)))
}

// Start returns once m is served. If ctx ends first, the loading goes on.
func (r *Runner) Start(ctx context.Context, m config.LocalModel) error {
	r.resetCrashes()
	done := r.Choose(m)
	defer done()
	_, err := r.ensureServer(ctx, m, r.Loading)
	return err
}

// Await is [Runner.Start] for a model that the user has not chosen. It yields to one that is being started.
func (r *Runner) Await(ctx context.Context, m config.LocalModel) error {
	_, err := r.ensureServer(ctx, m, nil)
	return err
}

// Choose keeps other models from replacing m until done is called. Meanwhile their requests fail as transient. Calls must nest,
// since done restores the previous choice.
func (r *Runner) Choose(m config.LocalModel) (done func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.chosen
	r.chosen = r.serverDirOf(m)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.chosen = before
	}
}

// ensureServer returns the server of m when it is ready, and starts one if need be. Loading may be nil.
func (r *Runner) ensureServer(ctx context.Context, m config.LocalModel, loading func(config.LocalModel, int)) (serverInfo, error) {
	// These are the command and the log of a server that did not load with the arguments for speed.
	var failed *command
	var failure string
	for {
		l, s, err := r.acquireLease(ctx, m)
		if err != nil || s != (serverInfo{}) {
			return s, err
		}
		started, err := r.startKeeper(ctx, l.serverDir, m, failed == nil)
		if err != nil {
			return s, err
		}
		s, err = l.await(ctx, func(percent int) {
			if loading != nil {
				loading(m, percent)
			}
		})
		if !errors.Is(err, errKeeperExited) {
			if err == nil && started != nil && failed != nil {
				r.speedFailed(m, *failed, failure)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			l.ready = s
			return s, err
		}
		switch {
		case started == nil:
			// The keeper of another pith may have been exiting, so the loop starts a new one.
		case r.buildChanged(ctx):
			// The new build may have been given a flag that it no longer takes.
		case len(started.speed) > 0:
			failed = started
			failure = l.failure()
		default:
			return s, &llm.Error{Message: fmt.Sprintf("llama-server could not load %s. A new kind of model needs a new llama.cpp, "+
				"and a large one more memory or a smaller --ctx-size:\n%s", m.ID, l.failure())}
		}
	}
}

// maxCrashes is the number of crashes after which no server is started until [Runner.resetCrashes] is called.
const maxCrashes = 3

var errKeepsCrashing = errors.New("llama-server keeps dying")

// resetCrashes clears the count of crashes.
func (r *Runner) resetCrashes() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lease != nil {
		r.lease.crashes = 0
	}
}

// acquireLease takes a lease on the server of m. The result is zero unless that server is known to be ready.
func (r *Runner) acquireLease(ctx context.Context, m config.LocalModel) (*lease, serverInfo, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, serverInfo{}, &llm.Error{Message: "pith is closing"}
	}
	dir := r.serverDirOf(m)
	if r.chosen != "" && r.chosen != dir {
		return nil, serverInfo{}, &llm.Error{
			Kind:    llm.Transient,
			Message: "another model is being loaded in place of " + m.ID,
		}
	}
	if r.lease == nil || r.lease.serverDir != dir {
		// There is no need to wait here: the start of a new server waits for the old one.
		r.release(0)
		users := dir.lock(usersLock)
		err := os.MkdirAll(string(dir), 0o700)
		if err == nil {
			_, err = users.TryRLockContext(ctx, lockRetry)
		}
		if err != nil {
			return nil, serverInfo{}, fmt.Errorf("cannot start %s: %w", m.ID, err)
		}
		r.lease = &lease{serverDir: dir, users: users}
		r.lease.held, r.lease.cancel = context.WithCancel(context.Background())
	}
	l := r.lease
	if l.ready != (serverInfo{}) {
		current, err := l.serverInfo()
		if err == nil && current == l.ready && l.hasKeeper() {
			return l, current, nil
		}
		l.ready = serverInfo{}
		l.crashes++
		if l.crashes <= maxCrashes {
			r.Notify(fmt.Sprintf("llama-server has stopped, so %s is loaded again.", m.ID))
		}
	}
	if l.crashes > maxCrashes {
		return nil, serverInfo{}, &llm.Error{
			Cause:   errKeepsCrashing,
			Message: fmt.Sprintf("%v with %s. If memory is short, give it a smaller --ctx-size:\n%s", errKeepsCrashing, m.ID, l.failure()),
		}
	}
	return l, serverInfo{}, nil
}

// leaseContext returns a context for a request to the server of m, which ends when this pith lets go of that server.
// A reply that went on would keep the slot from being saved, and the next model from being loaded.
func (r *Runner) leaseContext(ctx context.Context, m config.LocalModel) (context.Context, context.CancelFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	if r.lease == nil || r.lease.serverDir != r.serverDirOf(m) {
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

// startKeeper starts a keeper, and returns the command of its server. It returns nil if there is a keeper already.
func (r *Runner) startKeeper(ctx context.Context, dir serverDir, m config.LocalModel, withSpeed bool) (*command, error) {
	starting := dir.lock(startLock)
	defer starting.Close()
	if _, err := starting.TryLockContext(ctx, lockRetry); err != nil || dir.hasKeeper() {
		return nil, err
	}
	if err := r.checkNotTuning(); err != nil {
		return nil, err
	}
	server, err := r.command(ctx, m, withSpeed)
	if err != nil {
		return nil, err
	}
	if err := r.awaitUnusedServers(ctx); err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A keeper that was killed leaves its state file behind.
	_ = os.Remove(dir.path(stateFile))
	// The previous log is kept, since it tells why the last server crashed.
	_ = os.Rename(dir.path(logFile), dir.path("previous-"+logFile))
	log, err := os.OpenFile(dir.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	keeper := exec.Command(self, slices.Concat([]string{KeeperCommand, string(dir)}, server.argv(), r.setUpSlots(dir, server))...)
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
	// The keeper's log tells how it ended.
	go func() { _ = keeper.Wait() }()
	return &server, err
}

// awaitUnusedServers waits for the servers that no pith uses any more, but that are still
// saving their slots. A model that is loaded beside them may not find room on the GPU.
func (r *Runner) awaitUnusedServers(ctx context.Context) error {
	servers := filepath.Join(r.Dir, "servers")
	// Without the folder there are no servers.
	entries, _ := os.ReadDir(servers)
	for _, entry := range entries {
		dir := serverDir(filepath.Join(servers, entry.Name()))
		if entry.IsDir() {
			dir.awaitExit(ctx, saveTimeout)
		}
	}
	return ctx.Err()
}

// awaitExit waits for a keeper to end, unless its server is in use.
func (dir serverDir) awaitExit(ctx context.Context, timeout time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for dir.hasKeeper() && !dir.used() {
		if !retry.Sleep(ctx, lockRetry) {
			return
		}
	}
}

var errKeeperExited = errors.New("the keeper has ended")

// await waits for as long as the server takes to load, and reports the percentage that is loaded.
func (dir serverDir) await(ctx context.Context, report func(int)) (serverInfo, error) {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
	percentages := make(chan int)
	watched := false
	for delay := lockRetry; dir.hasKeeper(); delay = min(delay+lockRetry, 200*time.Millisecond) {
		if s, err := dir.serverInfo(); err == nil {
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
			return serverInfo{}, ctx.Err()
		}
	}
	return serverInfo{}, errKeeperExited
}

func (s serverInfo) healthy(ctx context.Context, client *http.Client) bool {
	_, ready := s.health(ctx, client)
	return ready
}

// health reports whether a server answers at all, and whether it has loaded its model.
func (s serverInfo) health(ctx context.Context, client *http.Client) (listens, ready bool) {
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

func (r *Runner) release(timeout time.Duration) {
	l := r.lease
	if l == nil {
		return
	}
	r.lease = nil
	l.cancel()
	l.markClosed(l.session)
	// If Unlock fails, the lock is released when the process exits.
	_ = l.users.Unlock()
	l.awaitExit(context.Background(), timeout)
}

// used reports whether any pith has a lease on the server. In that case the lock can be shared, but not taken exclusively.
func (dir serverDir) used() bool {
	lock := dir.lock(usersLock)
	defer lock.Close()
	if alone, err := lock.TryLock(); alone || err != nil {
		return false
	}
	// If the lock cannot be shared either, the keeper holds it.
	shared, _ := lock.TryRLock()
	return shared
}
