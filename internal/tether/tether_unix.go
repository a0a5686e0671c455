//go:build unix

package tether

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// watched leaves a watchdog in the process group, which kills the group when its
// pipe closes. It is forked twice, so that the program has no child that it did not start.
const watched = `( (trap '' TERM HUP INT; read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-`

// tree is a process group. The watchdog keeps its id from being used again.
type tree struct {
	group    int
	lifeline *os.File
	once     sync.Once
}

func start(cmd *exec.Cmd) (*tree, error) {
	watch, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer watch.Close()
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", watched, "pith", cmd.Path}, cmd.Args[1:]...)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{watch}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	return &tree{group: cmd.Process.Pid, lifeline: lifeline}, nil
}

// An error from a signal means that the group has gone.
func (t *tree) terminate() { _ = syscall.Kill(-t.group, syscall.SIGTERM) }

func (t *tree) kill() {
	t.once.Do(func() { _, _ = syscall.Kill(-t.group, syscall.SIGKILL), t.lifeline.Close() })
}
