package checkpoint

import (
	"errors"

	"golang.org/x/sys/unix"
)

func statusOf(path string) (status, error) {
	var s unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &s)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // The kernel is old, or a container filters the call.
		var plain unix.Stat_t
		err = unix.Lstat(path, &plain)
		return statusFrom(&plain), err
	}
	found := status{
		size:    int64(s.Size),
		written: nanoseconds(s.Mtime),
		changed: nanoseconds(s.Ctime),
		born:    nanoseconds(s.Mtime),
		inode:   int64(s.Ino),
		mode:    modeOf(uint32(s.Mode)),
	}
	if s.Mask&unix.STATX_BTIME != 0 {
		found.born = nanoseconds(s.Btime)
	}
	return found, err
}

func nanoseconds(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
