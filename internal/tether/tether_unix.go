//go:build unix

package tether

import (
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
)

// watch reads the id of a process group, and kills that group when its input ends.
const watch = `read group && { read _; kill -s KILL -- "-$group"; }`

// tree is a process group, with the watchdog that ends it if this process dies.
type tree struct {
	group int
	kill  func()
}

func start(cmd *exec.Cmd) (*tree, error) {
	watchdog := exec.Command("/bin/sh", "-c", watch) //nolint:noctx // it must outlive this process
	watchdog.Dir, watchdog.Env, watchdog.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	lifeline, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, err
	}
	dismiss := func() { _, _ = watchdog.Process.Kill(), watchdog.Wait() }
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	t := &tree{group: cmd.Process.Pid}
	t.kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-t.group, syscall.SIGKILL) // an error means that the group has gone
		dismiss()
	})
	if _, err := fmt.Fprintln(lifeline, t.group); err != nil {
		t.kill()
		return nil, errors.Join(err, cmd.Wait())
	}
	return t, nil
}

func (t *tree) terminate() { _ = syscall.Kill(-t.group, syscall.SIGTERM) }

func (t *tree) alive() bool { return syscall.Kill(-t.group, 0) == nil }
