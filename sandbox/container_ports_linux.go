package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"github.com/pith/pith/internal/base/bounded"
	"github.com/pith/pith/internal/sandbox/ports"
	"github.com/pith/pith/sandbox/internal/link"
)

// exitNoServer is the exit code of the helper for a port on which nothing listens.
const exitNoServer = 3

// containerDialer reaches into a container that has no network. For each connection, a copy of this program
// connects inside, and hands the socket out. A running container can get no new mounts, so the copy
// and the way out for the socket are in its /tmp. Commands can change both, which gains them nothing.
type containerDialer struct {
	// temp is the folder of this machine that is the container's /tmp.
	temp string

	mu sync.Mutex
	// helper is the name of the copy, or "".
	helper string
}

// allowContainerPorts sets how a container's servers are reached.
func allowContainerPorts(c *confined) {
	if !hasHelper.Load() {
		c.noPorts = fmt.Errorf("to publish a port, %w", errNoHelper)
		return
	}
	c.dial = (&containerDialer{temp: c.guard.Temp()}).dial
}

func (d *containerDialer) dial(ctx context.Context, in instance, port int) (net.Conn, error) {
	helper, err := d.copyHelper()
	if err != nil {
		return nil, fmt.Errorf("cannot copy pith into the container: %w", err)
	}
	// By way of the folder's descriptor, the socket's path is short enough wherever the folder is.
	folder, err := os.Open(d.temp)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	name := ".pith-socket-" + rand.Text()
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name)})
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	script := fmt.Sprintf("exec /tmp/%s %s connect %d /tmp/%s", helper, helperFlag, port, name)
	if err := runConnect(ctx, in.(*container), script); err != nil {
		return nil, err
	}
	file, err := acceptFile(socket)
	if err != nil {
		return nil, err
	}
	return asConnection(file)
}

// copyHelper returns the name of the copy, and makes one if there is none or a command has removed it.
func (d *containerDialer) copyHelper() (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, err := os.Lstat(filepath.Join(d.temp, d.helper)); d.helper != "" && err == nil {
		return d.helper, nil
	}
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		return "", err
	}
	defer program.Close()
	name := ".pith-helper-" + rand.Text()
	// With O_EXCL, no link that a command has made is followed.
	file, err := os.OpenFile(filepath.Join(d.temp, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(file, program)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	d.helper = name
	return name, nil
}

// runConnect runs the helper, without the user's prefix for commands.
func runConnect(ctx context.Context, c *container, script string) error {
	l, err := c.connect(ctx)
	if err != nil {
		return err
	}
	output := &bounded.Tail{Max: endingSize}
	exitCode, err := l.Run(ctx, link.Command{Dir: "/", Shell: "sh", Script: script, Stdout: output, Stderr: output, Merged: true})
	switch {
	case err != nil, exitCode == 0:
		return err
	case exitCode == exitNoServer:
		return ports.ErrNoServer
	}
	return fmt.Errorf("pith must run in the container for that, which takes a pith built with CGO_ENABLED=0, "+
		"and an engine that shares this machine's kernel (%s)", link.StderrLine([]byte(output.String())))
}

// sendConnection runs in the helper, and is the other end of [containerDialer.dial]. It takes a port and a socket's path.
func sendConnection(args []string) error {
	if len(args) != 2 {
		return errors.New("the sandbox's helper was given no port and socket")
	}
	port, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	file, err := connectTo(context.Background(), port)
	if errors.Is(err, syscall.ECONNREFUSED) {
		syscall.Exit(exitNoServer)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	return sendFileTo(args[1], file)
}
