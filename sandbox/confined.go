package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/sandbox/egress"
	"github.com/pith/pith/internal/sandbox/guard"
)

// instance is one start of a confined sandbox, such as one container.
type instance interface {
	Sandbox
	// busy reports whether anything that a command started is still running. If
	// not, a protected file that appears is the user's, and stays. An error means
	// that the instance is dead: it is closed, and the next call starts another.
	busy(ctx context.Context) (bool, error)
	// Close ends every process in the instance, and waits for that.
	Close() error
}

// startInstance starts an instance as the plan says. Ctx bounds only the start.
type startInstance func(ctx context.Context, plan guard.Plan) (instance, error)

// errInstanceGone is for a call that a dead instance never got, which is made again in a new one.
var errInstanceGone = errors.New("the sandbox has ended")

const (
	// proxyAddress is on the loopback of a sandbox that has its own.
	proxyAddress = "127.0.0.1:31280"
	proxyPort    = 31280
	// watchInterval is the least time between two sweeps while a command runs.
	watchInterval = 500 * time.Millisecond
	// busyTimeout is how long an instance may take to say whether it is busy.
	busyTimeout = 10 * time.Second
)

// confined makes its instances obey a policy.
type confined struct {
	description string
	guard       *guard.Guard
	proxy       egress.Proxy
	notify      func(string)
	// start plans and starts an instance. The listener is the proxy's, or nil.
	start func(context.Context) (instance, net.Listener, error)
	// dial reaches the servers in an instance, unless noPorts says why nothing can.
	dial    dialInstance
	noPorts error
	notes   notes
	// told holds the refusals that the user has been told of.
	told sync.Map

	// current changes under mu, but is read without: ending an instance may wait for
	// a command whose output is being saved to it.
	current atomic.Pointer[activeInstance]

	mu     sync.Mutex
	closed bool
	// uses are the commands and writes that are under way.
	uses []*use
	// background says that processes have outlived their commands, and are still running.
	background bool
	watch      *time.Timer
	// pendingNotices are notices for the user, which are delivered when mu is unlocked.
	pendingNotices []string
}

// activeInstance is the running instance, with its proxy.
type activeInstance struct {
	instance
	stopProxy func()
	// outdated says that a read which failed here is worth making again.
	outdated atomic.Bool
}

// newConfined returns a sandbox that has no start function yet.
func newConfined(opts Options, kind guard.Kind, description string) (*confined, error) {
	hosts, err := egress.ParseHosts(opts.Policy.AllowedHosts)
	if err != nil {
		return nil, err
	}
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	p := opts.Policy
	g, notices, err := guard.New(guard.Config{
		Kind:          kind,
		Dir:           NewHost(opts.HostOptions).Dir(),
		Shell:         opts.Shell,
		Env:           opts.Env,
		CacheDir:      opts.CacheDir,
		QuarantineDir: opts.QuarantineDir,
		Writable:      p.Writable,
		Readable:      p.Readable,
		Denied:        p.Denied,
		Denials:       guardDenials(p.Denials),
		Secret:        p.Secret,
		Variables:     p.Variables,
		ReadOnly:      p.ReadOnly,
	})
	if err != nil {
		return nil, err
	}
	c := &confined{description: description, guard: g, notify: opts.Notify, pendingNotices: notices}
	c.proxy = egress.Proxy{Hosts: hosts, Refused: c.notes.add}
	return c, nil
}

// open starts the first instance, so that a sandbox that cannot work fails at once.
func (c *confined) open(ctx context.Context) (Owned, error) {
	c.mu.Lock()
	_, err := c.ensureStarted(ctx)
	if err != nil {
		c.pendingNotices = nil
	}
	c.unlock()
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *confined) Description() string { return c.description }

func (c *confined) Close() error {
	c.mu.Lock()
	defer c.unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	if c.watch != nil {
		c.watch.Stop()
	}
	return errors.Join(c.end(), c.guard.Close())
}

func (c *confined) unlock() {
	notices := c.pendingNotices
	c.pendingNotices = nil
	c.mu.Unlock()
	for _, notice := range notices {
		if c.notify != nil {
			c.notify(notice)
		}
	}
}

// tell queues notices for both the user and the model.
func (c *confined) tell(notices ...string) {
	for _, notice := range notices {
		if !slices.Contains(c.pendingNotices, notice) {
			c.pendingNotices = append(c.pendingNotices, notice)
		}
		c.notes.add(notice)
	}
}

// with runs a call in the instance, and sweeps after a call that can write. Writing is nil for a call that only reads.
func (c *confined) with(ctx context.Context, writing *use, call func(Sandbox) error) (err error) {
	writes := writing != nil
	for range 2 {
		var in *activeInstance
		in, err = c.enter(ctx, writing)
		if err != nil {
			return err
		}
		err = call(in)
		gone := errors.Is(err, errInstanceGone)
		if gone || writes {
			c.leave(in, writing, gone)
		} else if (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) && c.guard.Outdated() {
			c.mu.Lock()
			err = errors.Join(err, c.renew())
			c.unlock()
		}
		if !gone && (err == nil || writes || !in.outdated.Load()) {
			break
		}
	}
	return err
}

// renew ends an instance whose plan is out of date, if nothing runs in it. Only then is a restart harmless.
func (c *confined) renew() error {
	in := c.current.Load()
	if in == nil || c.active() || !c.guard.Accept() {
		return nil
	}
	in.outdated.Store(true)
	return c.end()
}

func (c *confined) enter(ctx context.Context, writing *use) (*activeInstance, error) {
	writes := writing != nil
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	running := c.current.Load()
	if running != nil && !writes && !running.outdated.Load() {
		return running, nil
	}
	c.mu.Lock()
	defer c.unlock()
	if writes && c.active() {
		c.settle(c.inCall())
	}
	if writes {
		if err := c.renew(); err != nil {
			return nil, err
		}
	}
	in, err := c.ensureStarted(ctx)
	if err == nil && writes {
		c.uses = append(c.uses, writing)
		c.scheduleSweep(watchInterval)
	}
	return in, err
}

func (c *confined) leave(in *activeInstance, writing *use, gone bool) {
	c.mu.Lock()
	defer c.unlock()
	if gone && c.current.Load() == in {
		_ = c.end() // It is dead already.
	}
	if writing != nil {
		inCall := c.inCall()
		c.uses = slices.DeleteFunc(c.uses, func(other *use) bool { return other == writing })
		c.settle(inCall)
	}
}

// active reports whether the sandbox may be changing files.
func (c *confined) active() bool { return len(c.uses) > 0 || c.background }

// ensureStarted returns the running instance, and starts one if there is none.
func (c *confined) ensureStarted(ctx context.Context) (*activeInstance, error) {
	if c.closed {
		return nil, fmt.Errorf("the sandbox is closed: %w", fs.ErrClosed)
	}
	if in := c.current.Load(); in != nil {
		return in, nil
	}
	started, listener, err := c.start(ctx)
	if err != nil {
		return nil, err
	}
	in := &activeInstance{instance: started, stopProxy: func() {}}
	if listener != nil {
		in.stopProxy = c.proxy.Serve(listener)
	}
	c.current.Store(in)
	return in, nil
}

// end closes the instance, and sweeps up after what ran in it.
func (c *confined) end() error { return c.endAfter(c.inCall()) }

// endAfter is end, for a caller that knows whether a call has run since the last sweep.
func (c *confined) endAfter(inCall bool) error {
	in := c.current.Load()
	if in == nil {
		return nil
	}
	err := in.Close()
	in.stopProxy()
	c.current.Store(nil)
	if c.active() {
		c.sweep(inCall)
	}
	c.background = false
	return err
}

// settle sweeps, and restarts the instance if that is needed. It first asks whether anything is running: if not, nothing can change
// after the sweep.
func (c *confined) settle(inCall bool) {
	in := c.current.Load()
	if in == nil {
		return
	}
	if len(c.uses) == 0 {
		ctx, cancel := context.WithTimeout(context.Background(), busyTimeout)
		defer cancel()
		busy, err := in.busy(ctx)
		c.background = busy || err != nil
		if err != nil {
			c.restart(inCall, "The sandbox ended, with all that ran in it. The next command starts it again.")
			return
		}
	}
	if exposed := c.sweep(inCall); exposed != "" && c.active() {
		c.restart(inCall, exposed+" was replaced or created while processes ran in the sandbox, which left it unguarded. "+
			"All that ran there was ended, and must be started again.")
	}
}

// sweep moves files only if a call has run since the last one. At other times the user may well have written them.
func (c *confined) sweep(inCall bool) (exposed string) {
	look := c.guard.Watch
	if inCall {
		look = c.guard.Sweep
	}
	notices, exposed := look()
	c.tell(notices...)
	return exposed
}

func (c *confined) restart(inCall bool, why string) {
	c.tell(why)
	if err := c.endAfter(inCall); err != nil {
		c.tell(err.Error())
	}
}

// scheduleSweep schedules sweeps for as long as anything runs. They take at most a tenth of the time.
func (c *confined) scheduleSweep(after time.Duration) {
	if c.watch != nil {
		return
	}
	c.watch = time.AfterFunc(after, func() {
		c.mu.Lock()
		defer c.unlock()
		began := time.Now()
		c.watch = nil
		if c.active() {
			c.settle(c.inCall())
		}
		if c.active() && !c.closed {
			c.scheduleSweep(max(watchInterval, 10*time.Since(began)))
		}
	})
}
