//go:build linux || darwin

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/sandbox/ports"
)

// becomeHelper runs the helper in one of its roles, and exits.
func becomeHelper(role string, args []string) {
	// Commands must not inherit descriptors, or end the helper by a careless signal.
	open, _ := os.ReadDir("/dev/fd")
	for _, entry := range open {
		if descriptor, _ := strconv.Atoi(entry.Name()); descriptor > 2 {
			syscall.CloseOnExec(descriptor)
		}
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
	if err := runRole(role, args); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	// A call of os.Exit would wait a second under the race detector.
	syscall.Exit(0)
}

// helperServer is the host, as it looks from inside the sandbox.
type helperServer struct {
	host atomic.Pointer[host]
	// started is told of each shell, and busy says whether anything is left of them.
	started func(pid int)
	busy    func() bool
}

// serve returns when the control socket closes.
func (s *helperServer) serve() error {
	control, err := asSocket(os.NewFile(controlFile, "control"))
	if err != nil {
		return err
	}
	for {
		files, err := receiveFiles(control)
		if err != nil || len(files) == 0 {
			return nil //nolint:nilerr // Whoever could be told has gone.
		}
		go s.answer(files[0], files[1:])
	}
}

// answer drops a call whose caller has gone.
func (s *helperServer) answer(socket *os.File, streams []*os.File) {
	defer closeFiles(streams)
	conn, err := asSocket(socket)
	if err != nil {
		return
	}
	defer conn.Close()
	var request helperRequest
	if line, err := bufio.NewReader(conn).ReadBytes('\n'); err != nil || jsonio.Unmarshal(line, &request) != nil {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	}()
	reply, file, err := s.do(ctx, request, streams)
	closeFiles(streams)
	var files []*os.File
	if err != nil {
		reply.Error = err.Error()
		reply.Denied = errors.Is(err, fs.ErrPermission)
		reply.Errno, _ = errors.AsType[syscall.Errno](err)
	} else if file != nil {
		defer file.Close()
		files = append(files, file.(*os.File))
	}
	if sendFiles(conn, files...) == nil {
		_, _ = conn.Write(jsonio.MustMarshal(reply))
	}
}

func (s *helperServer) do(ctx context.Context, request helperRequest, streams []*os.File) (reply helperReply, file io.Closer, err error) {
	h := s.host.Load()
	path := string(request.Path)
	env := convertAll[string](request.Env)
	var info fs.FileInfo
	switch request.Op {
	case opSetup:
		h = &host{HostOptions{Dir: path, Shell: request.Shell, CommandPrefix: string(request.Data), Env: env}, s.started}
		s.host.Store(h)
		err = os.Setenv("PATH", h.getenv("PATH"))
		if err == nil && request.Listen != "" {
			file, err = listenOn(request.Listen)
		}
	case opBusy:
		reply.Busy = s.busy()
	case opResolve:
		path, err = h.Resolve(ctx, path)
		reply.Path = []byte(path)
	case opStat:
		info, err = h.Stat(ctx, path)
	case opLstat:
		info, err = os.Lstat(path)
	case opReadDir:
		var entries []fs.DirEntry
		entries, err = h.ReadDir(ctx, path)
		for _, entry := range entries {
			reply.Files = append(reply.Files, helperFile{Base: []byte(entry.Name()), FileMode: entry.Type()})
		}
	case opOpen:
		file, err = h.Open(ctx, path)
	case opWriteFile:
		err = h.WriteFile(ctx, path, request.Data)
	case opCreateTemp:
		file, path, err = h.CreateTemp(ctx, path)
		reply.Path = []byte(path)
	case opRun:
		reply.ExitCode, file, err = runRequest(ctx, h, request, streams)
	case opConnect:
		file, err = connectTo(ctx, request.Port)
	}
	if info != nil {
		reply.Files = []helperFile{{[]byte(info.Name()), info.Size(), info.Mode(), info.ModTime().UnixNano()}}
	}
	return reply, file, err
}

// runRequest runs a command. It returns a socket if that has left processes running; see [offerLeftovers].
func runRequest(ctx context.Context, h *host, request helperRequest, streams []*os.File) (exitCode int, socket io.Closer, err error) {
	command := Command{
		Script:     string(request.Data),
		Env:        convertAll[string](request.Env),
		Stdout:     streams[0],
		Stderr:     streams[1],
		NearestDir: request.NearestDir,
	}
	if request.OneOutput {
		command.Stderr = command.Stdout
	}
	if len(streams) > 2 {
		command.Stdin = streams[2]
	}
	var left *Leftovers
	if request.WantsLeft {
		command.Left = func(found Leftovers) { left = &found }
	}
	exitCode, err = h.Run(ctx, command)
	if left == nil {
		return exitCode, nil, err
	}
	if err != nil { // An error brings no file, so nobody could stop them later.
		left.Stop()
		return exitCode, nil, err
	}
	socket, err = offerLeftovers(*left)
	return exitCode, socket, err
}

// listenOn returns a listener as a file. It stays on this network wherever it is sent.
func listenOn(address string) (*os.File, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.(*net.TCPListener).File()
}

// connectTo returns a connection to a port of the loopback as a file. It stays on this
// network wherever it is sent, so nothing in the sandbox gains a route to another.
func connectTo(ctx context.Context, port int) (*os.File, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", ports.Address(ports.LoopbackV4, port))
	if err != nil {
		var errV6 error
		conn, errV6 = new(net.Dialer).DialContext(ctx, "tcp", ports.Address(ports.LoopbackV6, port))
		if errV6 != nil {
			return nil, err // The second may only say that there is no IPv6.
		}
	}
	defer conn.Close()
	return conn.(*net.TCPConn).File()
}
