package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/pith/pith/internal/sandbox/guard"
)

func openLocal(ctx context.Context, opts Options) (Owned, error) {
	if !hasHelper.Load() {
		return nil, fmt.Errorf("on macOS %w", errNoHelper)
	}
	program, err := os.Executable()
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	if err != nil {
		return nil, err
	}
	c, err := newConfined(opts, guard.Paths, "local (Seatbelt, untested)")
	if err != nil {
		return nil, err
	}
	c.pendingNotices = append(c.pendingNotices, "The sandbox uses Seatbelt, on which pith is untested. "+
		"Commands cannot connect to localhost, which they share with you.")
	c.noPorts = errors.New("under Seatbelt no server can run, since commands may not listen on a port; start it outside the sandbox")
	c.start = func(ctx context.Context) (instance, net.Listener, error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, nil, err
		}
		var started instance
		plan, err := c.guard.Plan(listener.Addr().String(), guard.Mount{Source: program, Target: program, Access: guard.ReadOnly})
		if err == nil {
			args := append(plan.Seatbelt(listener.Addr().(*net.TCPAddr).Port), program, helperFlag, "serve")
			started, _, err = startHelper(ctx, exec.Command("/usr/bin/sandbox-exec", args...), opts.HostOptions, plan, "")
		}
		if err != nil {
			return nil, nil, errors.Join(err, listener.Close())
		}
		return started, listener, nil
	}
	return c.open(ctx)
}

// runRole runs the helper. It keeps track of process groups, since no process can adopt orphans here.
func runRole(role string, _ []string) error {
	if role != "serve" {
		return fmt.Errorf("the sandbox's helper has no role %q", role)
	}
	var mu sync.Mutex
	var groups []int
	signalAll := func(signal syscall.Signal) (anyLeft bool) {
		mu.Lock()
		defer mu.Unlock()
		groups = slices.DeleteFunc(groups, func(group int) bool { return syscall.Kill(-group, signal) != nil })
		return len(groups) > 0
	}
	defer signalAll(syscall.SIGKILL)
	server := helperServer{busy: func() bool { return signalAll(0) }, started: func(pid int) {
		mu.Lock()
		defer mu.Unlock()
		groups = append(groups, pid)
	}}
	return server.serve()
}
