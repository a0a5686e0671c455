package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// signalError is the cause with which a signal ends a run.
type signalError struct{ signal syscall.Signal }

func (s signalError) Error() string { return "stopped by a signal: " + s.signal.String() }

func (s signalError) exitCode() int { return 128 + int(s.signal) }

// stopOnSignal lets the first signal end the run gracefully, with the partial reply stored and commands ended. A
// second signal makes pith exit at once. So does an output that nobody reads, after [stuckTime].
func (c *cli) stopOnSignal() {
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT} {
		// A signal stays ignored if it was when pith started, as under nohup.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	// With this, a write to a closed pipe is an error and not sudden death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		first := signalError{(<-signals).(syscall.Signal)}
		// While another program has the terminal, such as the user's editor, Ctrl+C and Ctrl+\ are meant for it.
		for c.foregroundPrograms.Load() > 0 && (first.signal == syscall.SIGINT || first.signal == syscall.SIGQUIT) {
			first.signal = (<-signals).(syscall.Signal)
		}
		c.stop(first)
		awaitForcedExit(signals)
		time.AfterFunc(writeGraceTime, func() { os.Exit(first.exitCode()) }) // Tidying writes to the terminal, which may be stuck.
		if tidy := c.beforeExit.Load(); tidy != nil {
			(*tidy)()
		}
		os.Exit(first.exitCode())
	}()
}

// stuckTime is how long pith tries to end gracefully while nobody reads its output. An [interruptibleWriter] gives up sooner. This
// limit is for the other writes, such as those to a terminal that has been paused.
const stuckTime = 15 * time.Second

// awaitForcedExit returns at another signal, or when the output has been stuck for too long.
func awaitForcedExit(signals <-chan os.Signal) {
	lastFree := time.Now()
	for time.Since(lastFree) < stuckTime {
		select {
		case s := <-signals:
			if s != syscall.SIGHUP { // A terminal that closes sends several.
				return
			}
		case <-time.After(time.Second):
		}
		if !outputIsStuck() {
			lastFree = time.Now()
		}
	}
}

// setTerminalLent is told when another program takes the terminal, and when it gives it back. The
// Ctrl+C that has ended that program may be noticed here only a moment later.
func (c *cli) setTerminalLent(taken bool) {
	if taken {
		c.foregroundPrograms.Add(1)
	} else {
		time.AfterFunc(time.Second, func() { c.foregroundPrograms.Add(-1) })
	}
}
