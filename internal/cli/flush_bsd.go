//go:build unix && !linux

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// flushInput discards what has been typed at a terminal and not yet read.
func flushInput(terminal *os.File) error {
	return unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
