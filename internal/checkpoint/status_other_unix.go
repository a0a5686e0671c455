//go:build unix && !linux && !darwin

package checkpoint

import "golang.org/x/sys/unix"

func statusOf(path string) (status, error) {
	var s unix.Stat_t
	err := unix.Lstat(path, &s)
	return statusFrom(&s), err
}
