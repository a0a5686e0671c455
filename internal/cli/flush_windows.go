package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// flushInput discards what has been typed at a terminal and not yet read.
func flushInput(terminal *os.File) error {
	return windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
