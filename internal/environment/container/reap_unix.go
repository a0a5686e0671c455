//go:build unix

package box

import (
	"context"
	"errors"
	"os"
	"syscall"
	"time"
)

// reap is the duty of a container's first process. It returns the agent's exit code, and ends the agent with ctx.
func reap(ctx context.Context, agent *os.Process) int {
	context.AfterFunc(ctx, func() {
		_ = agent.Signal(syscall.SIGTERM) // it may have ended
		time.Sleep(endTime)
		_ = agent.Kill()
	})
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR), err == nil && pid != agent.Pid:
		case status.Signaled():
			return 128 + int(status.Signal())
		default:
			return status.ExitStatus()
		}
	}
}
