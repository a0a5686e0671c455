package localmodel

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/internal/models/localmodel/tune"
)

// Tune runs a search on servers of its own, and stores the result when the search is complete. It fills in the search's Bench and
// Space.
func (r *Runner) Tune(ctx context.Context, m config.LocalModel, search tune.Search) (tune.Result, error) {
	c, err := r.command(ctx, m, false)
	if err != nil {
		return tune.Result{}, err
	}
	if len(c.flags) == 0 {
		return tune.Result{}, fmt.Errorf("%s does not answer --help as llama-server does; install llama.cpp again", c.program[0])
	}
	dir := r.benchDir()
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return tune.Result{}, err
	}
	lock := dir.lock(keeperLock)
	defer lock.Close()
	// Another pith may hold the lock for a moment, to see whether it is free.
	lockCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_, err = lock.TryLockContext(lockCtx, lockRetry)
	if errors.Is(err, context.DeadlineExceeded) {
		return tune.Result{}, errTuning
	}
	if err != nil {
		return tune.Result{}, err
	}
	// A server whose last user has exited may still be saving its slot.
	if err := r.awaitUnusedServers(ctx); err != nil {
		return tune.Result{}, err
	}
	if pid, running := r.runningServer(); running {
		return tune.Result{}, fmt.Errorf("another pith is running a model (llama-server is process %d). "+
			"A second one might not fit, and would be measured wrongly; end that pith, and try again", pid)
	}

	stored := record{Conditions: r.conditionsOf(ctx, m, c.program), UserDrafted: r.userDrafts(m, c.flags)}
	search.Bench = &bench{runner: r, model: m, command: c, serverDir: dir}
	search.Space = r.spaceOf(m, c.flags)
	result, err := search.Run(ctx)
	if err != nil {
		return result, err
	}
	if own := ownSettings(search.Space, stored.UserDrafted); len(own) > 0 {
		result.Notes = append(result.Notes, "Your own arguments or variables decide "+strings.Join(own, ", ")+".")
	}
	stored.Result = &result
	if err := r.store(m, stored); err != nil {
		return result, fmt.Errorf("cannot store the result: %w", err)
	}
	return result, nil
}

// ownSettings names the settings that a search leaves to the user.
func ownSettings(space tune.Space, userDrafts bool) []string {
	var names []string
	if !space.ReadThreads {
		names = append(names, "the threads to read")
	}
	if !space.WriteThreads {
		names = append(names, "the threads to write")
	}
	if !space.Batch {
		names = append(names, "the batch")
	}
	if userDrafts {
		names = append(names, "the drafting")
	}
	return names
}

var errTuning = errors.New("pith tune is measuring a model on this machine; wait for it to end, or stop it")

// benchDir returns the folder that holds the lock and the log of pith tune on this host.
func (r *Runner) benchDir() serverDir {
	// Hosts whose name is unknown share one folder.
	host, _ := os.Hostname()
	return serverDir(filepath.Join(r.tuningDir(), "bench-"+digest(host)))
}

// checkNotTuning keeps a pith from loading a model beside the one that is being measured.
func (r *Runner) checkNotTuning() error {
	if r.benchDir().hasKeeper() {
		return errTuning
	}
	return nil
}

// runningServer returns the process of any server that a pith is using on this host.
func (r *Runner) runningServer() (pid int, running bool) {
	servers := filepath.Join(r.Dir, "servers")
	// The folder does not exist before the first start.
	entries, _ := os.ReadDir(servers)
	for _, entry := range entries {
		dir := serverDir(filepath.Join(servers, entry.Name()))
		s, err := dir.serverInfo()
		if err != nil || !dir.hasKeeper() {
			continue
		}
		// A home folder can be shared, and another host's server is not in the way.
		if dial(s.Address) == nil {
			return s.PID, true
		}
	}
	return 0, false
}

// bench starts llama-server as pith would, but with the settings of one trial.
type bench struct {
	runner    *Runner
	model     config.LocalModel
	command   command
	serverDir serverDir
}

func (b *bench) Probe(ctx context.Context) (tune.Profile, error) {
	var profile tune.Profile
	began := time.Now()
	err := b.serve(ctx, tune.Settings{}, func(client tune.Client) (err error) {
		profile.Load = time.Since(began)
		profile.Speed, profile.Window, err = client.Probe(ctx)
		return err
	})
	// Only the log tells the server's own choice.
	profile.Threads = usableCores()
	log, _ := os.ReadFile(b.serverDir.path(logFile))
	if match := regexp.MustCompile(`\bn_threads = (\d{1,4})\b`).FindSubmatch(log); match != nil {
		// The pattern matches only digits.
		profile.Threads, _ = strconv.Atoi(string(match[1]))
	}
	return profile, err
}

func (b *bench) Measure(ctx context.Context, settings tune.Settings, work tune.Work, limit time.Duration) (tune.Speed, error) {
	var speed tune.Speed
	err := b.serve(ctx, settings, func(client tune.Client) (err error) {
		limited := ctx
		if limit > 0 {
			var cancel context.CancelFunc
			limited, cancel = context.WithTimeout(ctx, limit)
			defer cancel()
		}
		speed, err = client.Measure(limited, work)
		if err != nil && limited.Err() != nil {
			return errors.New("far too slow")
		}
		return err
	})
	return speed, err
}

// serve calls use while a server with some settings is ready. The server is gone when serve returns.
func (b *bench) serve(ctx context.Context, settings tune.Settings, use func(tune.Client) error) error {
	// [tiedToParent] ties the server to the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	alive, kill := context.WithCancel(ctx)
	defer kill()
	server, s, err := b.start(alive, settings)
	if err != nil {
		return fmt.Errorf("cannot start llama-server: %w", err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer kill()
		// The server's log tells how it ended.
		_ = server.Wait()
	}()
	defer func() {
		kill()
		<-ended
	}()

	transport := &http.Transport{DisableKeepAlives: true}
	healthClient := &http.Client{Transport: transport, Timeout: 5 * time.Second}
	for !s.healthy(alive, healthClient) {
		if !retry.Sleep(alive, 50*time.Millisecond) {
			break
		}
	}
	if alive.Err() != nil {
		err = fmt.Errorf("llama-server could not load %s:\n%s", b.model.ID, b.serverDir.failure())
	} else {
		err = use(tune.Client{URL: "http://" + s.Address, Key: s.Key, HTTP: &http.Client{Transport: transport}})
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// start runs the server as a child of this process, since no other pith is to share it.
func (b *bench) start(ctx context.Context, settings tune.Settings) (*exec.Cmd, serverInfo, error) {
	s, listen, err := freeAddress()
	if err != nil {
		return nil, s, err
	}
	log, err := os.OpenFile(b.serverDir.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, s, err
	}
	defer log.Close()
	speed := b.command.flags.filterArgs(settings.Args(), b.model.Args, b.runner.Environ)
	argv := slices.Concat(b.command.argv(), speed, listen)
	server := exec.CommandContext(ctx, argv[0], argv[1:]...)
	server.Dir = b.runner.Dir
	server.Env = append(slices.Clip(b.command.environ), "LLAMA_API_KEY="+s.Key)
	server.Stdout = log
	server.Stderr = log
	server.SysProcAttr = tiedToParent()
	return server, s, server.Start()
}
