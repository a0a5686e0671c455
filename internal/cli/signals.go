package cli

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// signalled is why a run ended that a signal stopped.
type signalled struct{ signal syscall.Signal }

func (s signalled) Error() string { return "stopped by a signal: " + s.signal.String() }

func (s signalled) exitCode() int { return 128 + int(s.signal) }

// stopOnSignal lets the first signal end the run in good order, with the
// partial reply stored and commands ended. A second one exits at once.
func (c *cli) stopOnSignal() {
	signals := make(chan os.Signal, 2)
	for _, s := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGABRT} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	// With this, a write to a closed pipe is an error and not sudden death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		first := signalled{(<-signals).(syscall.Signal)}
		for c.borrowers.Load() > 0 && (first.signal == syscall.SIGINT || first.signal == syscall.SIGQUIT) { // keys for the user's editor
			first.signal = (<-signals).(syscall.Signal)
		}
		c.stop(first)
		for <-signals == syscall.SIGHUP { // a terminal that closes sends several
		}
		if tidy := c.beforeExit.Load(); tidy != nil {
			(*tidy)()
		}
		os.Exit(first.exitCode())
	}()
}

// lend is told when another program takes the terminal, and when it gives it back. The
// Ctrl+C that has ended that program may be noticed here only a moment later.
func (c *cli) lend(taken bool) {
	if taken {
		c.borrowers.Add(1)
	} else {
		time.AfterFunc(time.Second, func() { c.borrowers.Add(-1) })
	}
}
