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

// tied ends a process when the thread that started it ends.
func tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
