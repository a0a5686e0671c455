//go:build linux || darwin

package sandbox

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The helper is a copy of this program that does a local sandbox's work from
// inside, so that the kernel holds file operations to the same rules as
// commands. Each call has a socket of its own, which the helper gets over the
// control socket together with the command's streams. The request is a line of
// JSON. The reply is one byte, which may bring a file, and then JSON. To cancel
// a call, the caller ends its half of the socket.

// controlFile is the descriptor of the control socket in the helper.
const controlFile = 3

type helperOp int

const (
	opSetup helperOp = iota
	opBusy
	opResolve
	opStat
	opLstat
	opReadDir
	opOpen
	opWriteFile
	opCreateTemp
	opRun
	opConnect
)

// helperRequest has bytes for text, which need not be UTF-8.
type helperRequest struct {
	Op helperOp
	// Path is the pattern for opCreateTemp, and the working directory for opSetup.
	Path []byte
	// Data is the content, the script or the prefix of every script.
	Data []byte
	Env  [][]byte
	// Shell and Listen, the proxy's address, are for opSetup.
	Shell, Listen string
	// OneOutput says that errors go the way of the output.
	OneOutput bool
	// NearestDir is the command's, and WantsLeft says that it has a Left.
	NearestDir, WantsLeft bool
	// Port is for opConnect.
	Port int
}

type helperReply struct {
	Path     []byte
	Files    []helperFile
	ExitCode int
	Busy     bool
	// Error is the text of an error, and Errno or Denied what it matches.
	Error  string
	Errno  syscall.Errno
	Denied bool
}

// helperFile is an [fs.FileInfo].
type helperFile struct {
	Base     []byte
	Bytes    int64
	FileMode fs.FileMode
	Modified int64
}

func (f helperFile) Name() string       { return string(f.Base) }
func (f helperFile) Size() int64        { return f.Bytes }
func (f helperFile) Mode() fs.FileMode  { return f.FileMode }
func (f helperFile) ModTime() time.Time { return time.Unix(0, f.Modified) }
func (f helperFile) IsDir() bool        { return f.FileMode.IsDir() }
func (f helperFile) Sys() any           { return nil }

type helperError struct{ reply helperReply }

func (e helperError) Error() string { return e.reply.Error }

func (e helperError) Unwrap() error {
	switch {
	case e.reply.Errno != 0:
		return e.reply.Errno
	case e.reply.Denied:
		return fs.ErrPermission
	}
	return nil
}

func convertAll[To, From ~string | ~[]byte](list []From) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = To(item)
	}
	return converted
}

// socketPair returns our end, and the one to hand over.
func socketPair() (*net.UnixConn, *os.File, error) {
	// The lock keeps a fork from inheriting the sockets, since macOS cannot make them close-on-exec in one step.
	syscall.ForkLock.RLock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	ours, err := asSocket(os.NewFile(uintptr(pair[0]), "socket"))
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// asSocket closes file.
func asSocket(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if socket, ok := conn.(*net.UnixConn); ok || err != nil {
		return socket, err
	}
	return nil, errors.Join(syscall.ENOTSOCK, conn.Close())
}

// asListener closes file.
func asListener(file *os.File) (net.Listener, error) {
	defer file.Close()
	return net.FileListener(file)
}

func sendFiles(conn *net.UnixConn, files ...*os.File) error {
	var rights []byte
	if len(files) > 0 {
		descriptors := make([]int, len(files))
		for i, file := range files {
			descriptors[i] = int(file.Fd())
		}
		rights = unix.UnixRights(descriptors...)
	}
	_, _, err := conn.WriteMsgUnix([]byte{0}, rights, nil)
	return err
}

func receiveFiles(conn *net.UnixConn) (files []*os.File, err error) {
	const maxFiles = 4
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message) // Nothing else is sent.
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "sandbox file"))
		}
	}
	return files, err
}

func closeFiles(files []*os.File) {
	for _, file := range files {
		_ = file.Close() // Each was only handed on, or read.
	}
}
