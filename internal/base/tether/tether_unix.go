//go:build unix

package tether

import (
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// watchdogScript reads the id of a session, and kills that session when its input ends. It seeks the
// mark in $0 among the variables that /proc shows if $1 is true, or if pith dies between
// starting a command and giving the id. pkill is repeated for what was forked while it looked.
const watchdogScript = `marked() { grep -ls "$0" /proc/[0-9]*/environ | tr -cd '0-9\n'; }
if read ids; then read _; $1 && ids="$ids $(marked)"; else sleep 0.1; ids=$(marked); fi
for id in $ids; do kill -s KILL -- "-$id" "$id"; pkill -KILL -s "$id" && pkill -KILL -s "$id" && pkill -KILL -s "$id"; done`

// startWatchdog marks a command that is about to start, and starts its watchdog.
func startWatchdog(cmd *exec.Cmd, daemons bool) (watchdog *exec.Cmd, lifeline io.WriteCloser, err error) {
	mark := "PITH_TETHER=" + rand.Text()
	cmd.Env = append(cmd.Environ(), mark)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// The script travels in a variable. Among the arguments, a command's "pgrep -f sleep" would find it.
	watchdog = exec.Command("/bin/sh", "-c", `"$_0" "$_1"`, mark, strconv.FormatBool(daemons)) //nolint:noctx // it must outlive this process
	watchdog.Env = []string{"_0=eval", "_1=" + watchdogScript}
	watchdog.Dir = "/"
	watchdog.SysProcAttr = cmd.SysProcAttr
	lifeline, err = watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	return watchdog, lifeline, err
}

// Start starts a command in a session of its own, which is killed if this process dies before dismiss is called.
func Start(cmd *exec.Cmd) (dismiss func(), err error) {
	t, err := start(cmd, false)
	if err != nil {
		return nil, err
	}
	return t.dismiss, nil
}

// tree is a process group, with its watchdog.
type tree struct {
	group    int
	watchdog *exec.Cmd
	kill     func()
	// daemons is [Command.Daemons]. They are left alone unless the program was terminated.
	daemons, terminated bool
}

func start(cmd *exec.Cmd, daemons bool) (*tree, error) {
	watchdog, lifeline, err := startWatchdog(cmd, daemons)
	if err != nil {
		return nil, err
	}
	t := &tree{watchdog: watchdog, daemons: daemons}
	if err := cmd.Start(); err != nil {
		t.dismiss()
		return nil, err
	}
	t.group = cmd.Process.Pid
	_, _ = fmt.Fprintln(lifeline, t.group) // This fails only if the watchdog was killed.
	t.kill = sync.OnceFunc(func() {
		_ = syscall.Kill(-t.group, syscall.SIGKILL) // An error means that the group has gone.
		if t.daemons && t.terminated {
			// Closing the lifeline makes the watchdog act as if pith had died.
			_ = lifeline.Close()
			_ = watchdog.Wait()
		} else {
			t.dismiss()
		}
	})
	return t, nil
}

func (t *tree) dismiss() {
	_ = t.watchdog.Process.Kill()
	_ = t.watchdog.Wait()
}

func (t *tree) terminate() {
	t.terminated = true
	_ = syscall.Kill(-t.group, syscall.SIGTERM)
}

func (t *tree) alive() bool { return syscall.Kill(-t.group, 0) == nil }
