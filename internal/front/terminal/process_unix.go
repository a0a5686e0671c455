//go:build unix

package terminal

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// watchScreen signals when the terminal is resized.
func watchScreen(changed chan<- os.Signal) { signal.Notify(changed, syscall.SIGWINCH) }

// watchContinue signals when the process goes on after it was stopped.
func watchContinue(continued chan<- os.Signal) { signal.Notify(continued, syscall.SIGCONT) }

// stopProcess returns once the shell has continued the job.
func stopProcess() error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if err := syscall.Kill(0, syscall.SIGTSTP); err != nil {
		return err
	}
	select {
	case <-continued:
	case <-time.After(200 * time.Millisecond): // Without job control, the signal does nothing.
	}
	return nil
}
