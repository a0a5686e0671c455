package localmodel

import (
	"os"
	"syscall"
)

func systemMemory() int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0
	}
	return int64(info.Totalram) * int64(info.Unit)
}

func systemGPUs() []Vendor { return renderGPUs(os.DirFS("/")) }

// tiedToParent ends a process when the thread that started it ends. The process has a group of its
// own, so that Ctrl+C reaches only its parent, which would otherwise take the end for a failure.
func tiedToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
