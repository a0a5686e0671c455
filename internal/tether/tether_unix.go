//go:build unix

package tether

import (
	"fmt"
	"os/exec"
	"sync"
	"syscall"
)

// watch reads the id of a session, and kills that session when its input ends.
const watch = `read id && { read _; kill -s KILL -- "-$id"; pkill -KILL -s "$id"; }`

// Start starts a command in a session of its own, which is killed if this process dies before dismiss is called.
func Start(cmd *exec.Cmd) (dismiss func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	watchdog := exec.Command("/bin/sh", "-c", watch) //nolint:noctx // it must outlive this process
	watchdog.Dir, watchdog.Env, watchdog.SysProcAttr = "/", []string{}, cmd.SysProcAttr
	lifeline, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	if err != nil {
		return nil, err
	}
	dismiss = func() { _, _ = watchdog.Process.Kill(), watchdog.Wait() }
	if err := cmd.Start(); err != nil {
		dismiss()
		return nil, err
	}
	_, _ = fmt.Fprintln(lifeline, cmd.Process.Pid) // only a watchdog that was killed does not take it
	return dismiss, nil
}

// tree is a process group.
type tree struct {
	group int
	kill  func()
}

func start(cmd *exec.Cmd) (*tree, error) {
	dismiss, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	t := &tree{group: cmd.Process.Pid}
	t.kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-t.group, syscall.SIGKILL) // an error means that the group has gone
		dismiss()
	})
	return t, nil
}

func (t *tree) terminate() { _ = syscall.Kill(-t.group, syscall.SIGTERM) }

func (t *tree) alive() bool { return syscall.Kill(-t.group, 0) == nil }
