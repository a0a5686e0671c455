//go:build !windows

package ports

import "syscall"

const errAddressInUse = syscall.EADDRINUSE
