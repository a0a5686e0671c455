package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socketLimit says which sockets commands can open. Without a network namespace, the filter must deny the network's.
type socketLimit string

const (
	allowSockets socketLimit = "sockets"
	noNetSockets socketLimit = "no-network-sockets"
	noSockets    socketLimit = "no-sockets"
)

// These are offsets in the kernel's struct seccomp_data.
const (
	callNumber       = 0
	callArchitecture = 4
	firstArgument    = 16
)

// x32Calls is the bit that marks the system calls of the x32 ABI, which have other numbers.
const x32Calls = 1 << 30

// filterCalls applies [callFilter] to this thread.
func filterCalls(sockets socketLimit) error {
	program, err := callFilter(sockets)
	if err != nil {
		return err
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}

// callFilter returns a seccomp program that keeps commands from the user's keyrings, from
// sockets to the hypervisor, and from io_uring, which opens sockets unseen.
func callFilter(sockets socketLimit) ([]unix.SockFilter, error) {
	architecture, err := auditArchitecture()
	if err != nil {
		return nil, err
	}
	allow := bpfReturn(unix.SECCOMP_RET_ALLOW)
	deny := bpfReturn(unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES))
	unsupported := bpfReturn(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
	program := []unix.SockFilter{
		bpfLoad(callArchitecture),
		bpfUnless(unix.BPF_JEQ, architecture), unsupported,
		bpfLoad(callNumber),
		bpfIf(unix.BPF_JGE, x32Calls), unsupported,
		bpfIf(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP), unsupported,
		bpfIf(unix.BPF_JEQ, unix.SYS_KEYCTL), unsupported,
		bpfIf(unix.BPF_JEQ, unix.SYS_ADD_KEY), unsupported,
		bpfIf(unix.BPF_JEQ, unix.SYS_REQUEST_KEY), unsupported,
		bpfUnless(unix.BPF_JEQ, unix.SYS_SOCKET), allow,
		bpfLoad(firstArgument),
	}
	switch sockets {
	case allowSockets:
		return append(program, bpfIf(unix.BPF_JEQ, unix.AF_VSOCK), deny, allow), nil
	case noNetSockets:
		return append(program, bpfIf(unix.BPF_JEQ, unix.AF_UNIX), allow, deny), nil
	}
	return append(program, deny), nil
}

func auditArchitecture() (uint32, error) {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64, nil
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64, nil
	}
	return 0, fmt.Errorf("it needs an amd64 or arm64 processor, and not %s; use a container", runtime.GOARCH)
}

func bpfLoad(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

// bpfIf runs the next instruction only if the comparison of the loaded word with value holds.
func bpfIf(comparison uint16, value uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jf: 1}
}

// bpfUnless is the opposite of [bpfIf].
func bpfUnless(comparison uint16, value uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: 1}
}

func bpfReturn(verdict uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: verdict}
}
