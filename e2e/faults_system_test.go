//go:build linux

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "github.com/pith/pith/internal/testkit"
)

// inOwnMounts runs the test again in a process that has its own mounts and
// adopts all orphans. It reports whether this is that process.
func inOwnMounts(t *testing.T) bool {
	const marker = "PITH_TEST_OWN_MOUNTS"
	if os.Getenv(marker) != "" {
		NoError(t, errors.Join(unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)))
		return true
	}
	NeedIsolation(t)
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), marker+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	uid, gid := os.Getuid(), os.Getgid()
	if uid != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		Need(t, "a mount namespace", err)
	}
	t.Logf("%s", out)
	NoError(t, err)
	return false
}

func mountSmallDisk(t *testing.T, dir string) {
	NoError(t, unix.Mount("tmpfs", dir, "tmpfs", 0, "size=32m"))
	t.Cleanup(func() { NoError(t, unix.Unmount(dir, unix.MNT_DETACH)) })
}

// fillDisk makes a file that takes all of the disk but for so many bytes.
func fillDisk(t testing.TB, path string, spare int64) {
	file, err := os.Create(path)
	NoError(t, err)
	var disk unix.Statfs_t
	for err = unix.ENOSPC; errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EINTR); { // pith may take some meanwhile
		NoError(t, unix.Statfs(path, &disk))
		err = unix.Fallocate(int(file.Fd()), 0, 0, max(int64(disk.Bavail)*int64(os.Getpagesize())-spare, 1))
		if disk.Bavail == 0 {
			err = nil
		}
	}
	NoError(t, errors.Join(err, file.Close()))
}

// survivors waits for all adopted processes to end. It kills those that do not, and returns their command lines.
func survivors(t testing.TB) (commands []string) {
	for deadline := time.Now().Add(patience); ; {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			return commands
		case pid > 0:
		case time.Now().After(deadline):
			commands = append(commands, killChildren(t)...)
			fallthrough
		default:
			time.Sleep(time.Millisecond)
		}
	}
}

func killChildren(t testing.TB) (commands []string) {
	processes, err := filepath.Glob("/proc/[0-9]*")
	NoError(t, err)
	for _, dir := range processes {
		status, _ := os.ReadFile(dir + "/status") // it may have ended
		if strings.Contains(string(status), "\nPPid:\t"+strconv.Itoa(os.Getpid())+"\n") {
			command, _ := os.ReadFile(dir + "/cmdline")
			pid, _ := strconv.Atoi(filepath.Base(dir))
			commands = append(commands, strings.ReplaceAll(string(command), "\x00", " "))
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
	return commands
}
