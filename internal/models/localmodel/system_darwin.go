package localmodel

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func systemMemory() int64 {
	// A size of zero means unknown.
	size, _ := unix.SysctlUint64("hw.memsize")
	return int64(size)
}

// systemGPUs counts only Apple's own chips: llama.cpp's build for Intel Macs has no Metal.
func systemGPUs() []Vendor {
	if arm, err := unix.SysctlUint32("hw.optional.arm64"); err == nil && arm == 1 {
		return []Vendor{Apple}
	}
	return nil
}

// tiedToParent only keeps Ctrl+C from the child, since macOS cannot end a process with its parent.
func tiedToParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
