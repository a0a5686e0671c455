//go:build linux || darwin

package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/sandbox/guard"
)

// helperTimeout is how long the helper may take to end a command, or itself.
const helperTimeout = 5 * time.Second

// helperInstance is a local sandbox, with the helper in it.
type helperInstance struct {
	dir     string
	cmd     *exec.Cmd
	control *net.UnixConn
	// lifeline ends the sandbox when it closes, as it does if this process is killed.
	lifeline io.Closer
}

// startHelper runs cmd, which starts the helper in a sandbox. Its ExtraFiles
// follow the control socket. If listen is an address, the helper listens on it.
func startHelper(ctx context.Context, cmd *exec.Cmd, opts HostOptions, plan guard.Plan, listen string) (instance, net.Listener, error) {
	control, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	stderr := bounded.Tail{Max: endingSize}
	// No variable may reach the program that confines: it is not confined itself.
	cmd.Dir = "/"
	cmd.Env = []string{}
	cmd.Stderr = &stderr
	cmd.SysProcAttr = withoutTerminal()
	cmd.WaitDelay = drainTime
	cmd.ExtraFiles = append([]*os.File{theirs}, cmd.ExtraFiles...)
	lifeline, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	_ = theirs.Close()
	if err != nil {
		return nil, nil, errors.Join(err, control.Close())
	}
	c := &helperInstance{plan.Dir, cmd, control, lifeline}
	var listener net.Listener
	_, file, err := c.call(ctx, helperRequest{
		Op:     opSetup,
		Path:   []byte(plan.Dir),
		Data:   []byte(opts.CommandPrefix),
		Env:    convertAll[[]byte](plan.Env),
		Shell:  opts.Shell,
		Listen: listen,
	})
	if file != nil {
		listener, err = asListener(file)
	}
	if err == nil {
		return c, listener, nil
	}
	_ = c.Close()
	if text := strings.TrimSpace(stderr.String()); text != "" && ctx.Err() == nil {
		err = errors.New(text)
	}
	return nil, nil, err
}

func (c *helperInstance) Close() error {
	_ = c.control.Close()
	_ = c.lifeline.Close()
	overdue := time.AfterFunc(helperTimeout, func() { kill(c.cmd.Process.Pid) })
	_ = c.cmd.Wait() // How it ended does not matter.
	if !overdue.Stop() {
		return errors.New("the sandbox did not end in time; some of its processes may be left")
	}
	return nil
}

// call returns the reply, and the file that came with it.
func (c *helperInstance) call(ctx context.Context, request helperRequest, streams ...*os.File) (reply helperReply, file *os.File, err error) {
	if err := ctx.Err(); err != nil {
		return reply, nil, err
	}
	conn, theirs, err := socketPair()
	if err != nil {
		return reply, nil, err
	}
	defer conn.Close()
	err = sendFiles(c.control, append([]*os.File{theirs}, streams...)...)
	_ = theirs.Close()
	if err != nil {
		return reply, nil, errInstanceGone
	}
	stop := context.AfterFunc(ctx, func() {
		_ = conn.CloseWrite()
		_ = conn.SetDeadline(time.Now().Add(helperTimeout))
	})
	defer stop()
	files, err := exchange(conn, request, &reply)
	switch {
	case err == nil && reply.Error == "" && len(files) == 1:
		return reply, files[0], nil
	case err == nil && reply.Error == "":
	case ctx.Err() != nil:
		err = ctx.Err()
	case err != nil:
		err = errors.New("the sandbox ended during the call")
	default:
		err = helperError{reply}
	}
	closeFiles(files)
	return reply, nil, err
}

func exchange(conn *net.UnixConn, request helperRequest, reply *helperReply) (files []*os.File, err error) {
	if _, err := conn.Write(append(jsonio.MustMarshal(request), '\n')); err != nil {
		return nil, err
	}
	files, err = receiveFiles(conn)
	if err != nil {
		return files, err
	}
	text, err := io.ReadAll(conn)
	return files, cmp.Or(err, jsonio.Unmarshal(text, reply))
}

func (c *helperInstance) Dir() string { return c.dir }

func (c *helperInstance) busy(ctx context.Context) (bool, error) {
	reply, _, err := c.call(ctx, helperRequest{Op: opBusy})
	return reply.Busy, err
}

func (c *helperInstance) Resolve(ctx context.Context, path string) (string, error) {
	reply, _, err := c.call(ctx, helperRequest{Op: opResolve, Path: []byte(path)})
	return string(reply.Path), err
}

func (c *helperInstance) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	return c.describe(ctx, opStat, path)
}

func (c *helperInstance) describe(ctx context.Context, op helperOp, path string) (fs.FileInfo, error) {
	reply, _, err := c.call(ctx, helperRequest{Op: op, Path: []byte(path)})
	if err != nil {
		return nil, err
	}
	return reply.Files[0], nil
}

// ReadDir takes an absolute path.
func (c *helperInstance) ReadDir(ctx context.Context, path string) (entries []fs.DirEntry, err error) {
	reply, _, err := c.call(ctx, helperRequest{Op: opReadDir, Path: []byte(path)})
	for _, file := range reply.Files {
		entries = append(entries, helperEntry{fs.FileInfoToDirEntry(file), c, path})
	}
	return entries, err
}

// helperEntry asks for more than its name and type only when it must.
type helperEntry struct {
	fs.DirEntry
	instance *helperInstance
	dir      string
}

func (e helperEntry) Info() (fs.FileInfo, error) {
	return e.instance.describe(context.Background(), opLstat, filepath.Join(e.dir, e.Name()))
}

func (c *helperInstance) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	_, file, err := c.call(ctx, helperRequest{Op: opOpen, Path: []byte(path)})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (c *helperInstance) WriteFile(ctx context.Context, path string, data []byte) error {
	_, _, err := c.call(ctx, helperRequest{Op: opWriteFile, Path: []byte(path), Data: data})
	return err
}

func (c *helperInstance) CreateTemp(ctx context.Context, pattern string) (io.WriteCloser, string, error) {
	reply, file, err := c.call(ctx, helperRequest{Op: opCreateTemp, Path: []byte(pattern)})
	if err != nil {
		return nil, "", err
	}
	return file, string(reply.Path), nil
}

// Run needs both writers.
func (c *helperInstance) Run(ctx context.Context, command Command) (exitCode int, err error) {
	var relays relays
	defer func() { err = cmp.Or(err, relays.drain()) }()
	for _, w := range []io.Writer{command.Stdout, command.Stderr} {
		if _, err := relays.add(w); err != nil {
			return 0, err
		}
	}
	streams := relays.writeEnds
	if command.Stdin != nil {
		readEnd, writeEnd, err := os.Pipe()
		if err != nil {
			return 0, err
		}
		defer readEnd.Close()
		streams = append(streams, readEnd)
		go feed(writeEnd, command.Stdin)
	}
	reply, leftovers, err := c.call(ctx, helperRequest{
		Op:         opRun,
		Data:       []byte(command.Script),
		Env:        convertAll[[]byte](command.Env),
		OneOutput:  sameWriter(command.Stdout, command.Stderr),
		NearestDir: command.NearestDir,
		WantsLeft:  command.Left != nil,
	}, streams...)
	if leftovers != nil && command.Left != nil {
		err = receiveLeftovers(leftovers, command.Left)
	}
	return reply.ExitCode, err
}

// fetchListener has the helper in a container send a listener to socket.
func fetchListener(ctx context.Context, in instance, socket *net.UnixListener) (net.Listener, error) {
	var output strings.Builder
	exitCode, err := in.Run(ctx, Command{
		Script: containerHelper + " " + helperFlag + " listen",
		Stdout: &output,
		Stderr: &output,
	})
	if err != nil || exitCode != 0 {
		return nil, cmp.Or(err, errors.New(strings.TrimSpace(output.String())))
	}
	file, err := acceptFile(socket)
	if err != nil {
		return nil, err
	}
	return asListener(file)
}

// acceptFile returns the file that the helper in a container has sent to socket.
func acceptFile(socket *net.UnixListener) (*os.File, error) {
	deadline := time.Now().Add(helperTimeout)
	if err := socket.SetDeadline(deadline); err != nil {
		return nil, err
	}
	conn, err := socket.AcceptUnix()
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	files, err := receiveFiles(conn)
	if len(files) != 1 {
		closeFiles(files)
		return nil, cmp.Or(err, fmt.Errorf("got %d files from the container, and not one", len(files)))
	}
	return files[0], nil
}
