package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

const (
	homeVariable = "USERPROFILE"
	// maxScriptArgument is below the 8,191 characters that MSYS shells accept.
	maxScriptArgument = 8000
)

func withoutTerminal() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

// terminate ends the shell's process tree by force: a process without a window
// cannot be asked. A failure means that it has already gone.
func terminate(shell int) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(shell)).Run() //nolint:noctx // The context has ended.
}

// kill has nothing left to do after terminate.
func kill(int) {}

// replaceable is false because a new file would lose the old one's access list.
func replaceable(fs.FileInfo) bool { return false }

func copyAttributes(string, string, fs.FileInfo) error { return errors.ErrUnsupported }

func startWatched(cmd *exec.Cmd) (dismiss func(), err error) { return func() {}, cmd.Start() }
