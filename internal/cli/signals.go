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
// partial reply stored and commands ended. A second one exits at once, and so
// does an output that nobody reads, after [stuckTime].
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
		awaitLastResort(signals)
		time.AfterFunc(readerTime, func() { os.Exit(first.exitCode()) }) // Tidying writes to the terminal, which may be stuck.
		if tidy := c.beforeExit.Load(); tidy != nil {
			(*tidy)()
		}
		os.Exit(first.exitCode())
	}()
}

// stuckTime is how long pith tries to end in good order while nobody reads its output. An [outlet] needs
// less; this is for the writes that go another way, such as those to a terminal that has been paused.
const stuckTime = 15 * time.Second

// awaitLastResort returns at another signal, or when the output has been stuck for too long.
func awaitLastResort(signals <-chan os.Signal) {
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

// lend is told when another program takes the terminal, and when it gives it back. The
// Ctrl+C that has ended that program may be noticed here only a moment later.
func (c *cli) lend(taken bool) {
	if taken {
		c.borrowers.Add(1)
	} else {
		time.AfterFunc(time.Second, func() { c.borrowers.Add(-1) })
	}
}
