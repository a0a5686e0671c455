//go:build unix

package history

import (
	"errors"
	"os"
	"syscall"
)

// lock claims the file until it is closed or the process dies. A file system
// without locks is used all the same: each write checks for other writers.
func lock(file *os.File) error {
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return ErrInUse
	}
	return nil
}

// release ends the claim and closes the file. Closing alone may leave the
// claim standing, because a child that is being started shares the descriptor
// until it runs its program.
func release(file *os.File) error {
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN) // The file system may have no locks.
	return file.Close()
}
