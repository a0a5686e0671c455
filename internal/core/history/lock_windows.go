package history

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lock claims the file until it is closed or the process dies. Windows locks
// keep readers out, so the byte that is locked lies far past the end.
func lock(file *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	at := windows.Overlapped{OffsetHigh: math.MaxInt32}
	if err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &at); errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrInUse
	}
	return nil
}

// release ends the claim and closes the file.
func release(file *os.File) error {
	return file.Close()
}
