package localmodel

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func systemMemory() int64 {
	size, _ := unix.SysctlUint64("hw.memsize") // zero stands for unknown
	return int64(size)
}

// systemGPUs counts only Apple's own chips: llama.cpp's build for Intel Macs has no Metal.
func systemGPUs() []Vendor {
	if arm, err := unix.SysctlUint32("hw.optional.arm64"); err == nil && arm == 1 {
		return []Vendor{Apple}
	}
	return nil
}

// tied has no means here to end a process with its parent. It only keeps Ctrl+C from the process.
func tied() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
