//go:build unix

package sandbox

import (
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/pith/pith/internal/base/tether"
)

const (
	homeVariable = "HOME"
	// maxScriptArgument is below Linux's limit of 128 KiB for one argument.
	maxScriptArgument = 100 << 10
)

// withoutTerminal gives the shell a session of its own, in which opening
// /dev/tty fails.
func withoutTerminal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// startWatched starts a shell that ends with this process, unless dismiss is called first.
func startWatched(cmd *exec.Cmd) (dismiss func(), err error) { return tether.Start(cmd) }

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

func terminate(shell int) { signalSession(shell, unix.SIGTERM) }

func kill(shell int) { signalSession(shell, unix.SIGKILL) }

// signalSession signals the shell's process group and, where /proc lists them,
// the other groups of its session, such as timeout(1) makes. It ignores errors,
// which mean that a process has gone or is not ours to end.
func signalSession(shell int, signal unix.Signal) {
	groups := map[int]bool{shell: true}
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(pid); err != nil || session != shell {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil {
			groups[group] = true
		}
	}
	for group := range groups {
		_ = unix.Kill(-group, signal)
	}
}

// replaceable reports whether a rename would leave no hard link behind with
// the old content.
func replaceable(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1
}

// copyAttributes gives the file at to the owner, extended attributes (which
// hold access lists) and mode of the file at from, which info describes.
func copyAttributes(to, from string, info fs.FileInfo) error {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		if err := os.Chown(to, int(stat.Uid), int(stat.Gid)); err != nil {
			return err
		}
	}
	buffer := make([]byte, 64<<10)
	// A file system without extended attributes fails here, and has none to lose.
	size, _ := unix.Listxattr(from, buffer)
	names := string(buffer[:max(size, 0)])
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		size, err := unix.Getxattr(from, name, buffer)
		if err != nil {
			return err
		}
		if err := unix.Setxattr(to, name, buffer[:size], 0); err != nil {
			return err
		}
	}
	return os.Chmod(to, info.Mode())
}
