package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// filterCalls keeps this thread from the user's keyrings, from sockets to the
// hypervisor, and from io_uring, which opens sockets unseen. Without a network
// namespace, it must also deny sockets: all of them, or all but Unix sockets.
func filterCalls(denySockets, denyNetwork bool) error {
	architecture, known := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64,
		"arm64": unix.AUDIT_ARCH_AARCH64,
	}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("it needs an amd64 or arm64 processor, and not %s; use a container", runtime.GOARCH)
	}
	// These are offsets in struct seccomp_data.
	const callNumber, callArchitecture, firstArgument = 0, 4, 16
	const x32Calls = 1 << 30
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	// A test skips the given number of instructions if it holds, or if it does not.
	test := func(kind uint16, value uint32, ifSo, ifNot uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | kind | unix.BPF_K, K: value, Jt: ifSo, Jf: ifNot}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	deny := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)}
	lack := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	program := []unix.SockFilter{
		load(callArchitecture), test(unix.BPF_JEQ, architecture, 1, 0), lack,
		load(callNumber), test(unix.BPF_JGE, x32Calls, 0, 1), lack,
	}
	for _, call := range []uint32{unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY} {
		program = append(program, test(unix.BPF_JEQ, call, 0, 1), lack)
	}
	program = append(program, test(unix.BPF_JEQ, unix.SYS_SOCKET, 1, 0), allow, load(firstArgument))
	switch {
	case denySockets:
		program = append(program, deny)
	case denyNetwork:
		program = append(program, test(unix.BPF_JEQ, unix.AF_UNIX, 0, 1), allow, deny)
	default:
		program = append(program, test(unix.BPF_JEQ, unix.AF_VSOCK, 0, 1), deny, allow)
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
