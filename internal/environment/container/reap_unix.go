//go:build unix

package container

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// reap collects the exited children, as a container's first process must. It returns the agent's exit code, and stops the agent when
// ctx ends.
func reap(ctx context.Context, agent *os.Process) int {
	context.AfterFunc(ctx, func() {
		// The agent may have exited already.
		_ = agent.Signal(syscall.SIGTERM)
		time.Sleep(exitTimeout)
		_ = agent.Kill()
	})
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR), err == nil && pid != agent.Pid:
			// The agent is still running.
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
