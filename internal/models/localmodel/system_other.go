//go:build !linux && !darwin && !windows

package localmodel

import "syscall"

func systemMemory() int64 { return 0 }

func systemGPUs() []Vendor { return nil }

func tiedToParent() *syscall.SysProcAttr { return nil }
