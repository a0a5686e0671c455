//go:build unix

package checkpoint

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

func statusFrom(s *unix.Stat_t) status {
	return status{
		size:    s.Size,
		written: s.Mtim.Nano(),
		changed: s.Ctim.Nano(),
		born:    s.Mtim.Nano(),
		inode:   int64(s.Ino),
		mode:    modeOf(uint32(s.Mode)), //nolint:unconvert // the field has 16 bits on macOS
	}
}

func modeOf(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	switch bits & unix.S_IFMT {
	case unix.S_IFREG:
		return mode
	case unix.S_IFLNK:
		return fs.ModeSymlink
	case unix.S_IFDIR:
		if bits&unix.S_ISGID != 0 {
			mode |= fs.ModeSetgid
		}
		if bits&unix.S_ISVTX != 0 {
			mode |= fs.ModeSticky
		}
		return mode | fs.ModeDir
	}
	return fs.ModeIrregular
}
