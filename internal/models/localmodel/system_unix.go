//go:build unix

package localmodel

import "syscall"

// detached keeps a process from the signals of pith's terminal.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// FreeSpace returns how many bytes can be written in an existing folder.
func FreeSpace(dir string) (int64, error) {
	var fs syscall.Statfs_t
	err := syscall.Statfs(dir, &fs)
	return int64(fs.Bavail) * int64(fs.Bsize), err //nolint:unconvert // the types differ between systems
}
