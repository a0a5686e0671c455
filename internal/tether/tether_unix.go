//go:build unix

package tether

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
)

// watch reads the id of a session, and kills that session when its input ends. If pith dies
// between starting a command and giving the id, it seeks the mark in $0 among the variables
// that /proc shows. pkill is repeated for what was forked while it looked.
const watch = `if read ids; then read _; else sleep 0.1; ids=$(grep -ls "$0" /proc/[0-9]*/environ | tr -cd '0-9\n'); fi
for id in $ids; do kill -s KILL -- "-$id" "$id"; pkill -KILL -s "$id" && pkill -KILL -s "$id" && pkill -KILL -s "$id"; done`

// startWatchdog marks a command that is about to start, and starts its watchdog.
func startWatchdog(cmd *exec.Cmd) (watchdog *exec.Cmd, lifeline io.WriteCloser, err error) {
	mark := "PITH_TETHER=" + rand.Text()
	cmd.Env, cmd.SysProcAttr = append(cmd.Environ(), mark), &syscall.SysProcAttr{Setsid: true}
	watchdog = exec.Command("/bin/sh", "-c", watch, mark) //nolint:noctx // it must outlive this process
	watchdog.Dir, watchdog.Env, watchdog.SysProcAttr = "/", []string{}, cmd.SysProcAttr
	if lifeline, err = watchdog.StdinPipe(); err == nil {
		err = watchdog.Start()
	}
	return watchdog, lifeline, err
}

// Start starts a command in a session of its own, which is killed if this process dies before dismiss is called.
func Start(cmd *exec.Cmd) (dismiss func(), err error) {
	watchdog, lifeline, err := startWatchdog(cmd)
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
