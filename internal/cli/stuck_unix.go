//go:build unix

package cli

import "golang.org/x/sys/unix"

// outputIsStuck reports whether a write to standard output or standard error would have to wait for a reader.
func outputIsStuck() bool {
	outputs := []unix.PollFd{{Fd: 1, Events: unix.POLLOUT}, {Fd: 2, Events: unix.POLLOUT}}
	ready, err := unix.Poll(outputs, 0)
	return err == nil && ready < len(outputs)
}
