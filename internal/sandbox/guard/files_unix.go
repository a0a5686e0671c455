//go:build unix

package guard

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func lstat(path string) (status, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return status{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	s := status{
		identity: identity{uint64(stat.Dev), stat.Ino}, //nolint:unconvert // The type differs by system.
		changed:  stat.Ctim.Nano(),
	}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		s.kind = fs.ModeDir
		s.locked = stat.Mode&0o500 != 0o500 && int(stat.Uid) == os.Getuid()
	case unix.S_IFLNK:
		s.kind = fs.ModeSymlink
	default:
		s.kind = fs.ModeIrregular
	}
	return s, nil
}

func identityOf(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // The type differs by system.
}
