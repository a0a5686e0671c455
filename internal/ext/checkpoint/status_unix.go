//go:build unix

package checkpoint

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

func statusOf(path string) (status, fs.FileMode, error) {
	var s unix.Stat_t
	err := unix.Lstat(path, &s)
	return status{s.Size, s.Mtim.Nano(), s.Ctim.Nano(), int64(s.Ino)}, fs.FileMode(s.Mode).Perm(), err
}
