package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/pith/pith/internal/sandbox/guard"
	"github.com/pith/pith/sandbox/internal/link"
)

// newBubblewrapShell returns the local sandbox for a program that has not called [RunHelper].
// Like a container, it does its work through a shell. The helper is what applies Landlock
// inside bubblewrap, so the host's sockets are hidden as on a kernel without that.
func newBubblewrapShell(opts Options, bwrap string, landlock int) (*confined, error) {
	if len(opts.Policy.AllowedHosts) > 0 {
		return nil, fmt.Errorf("the policy allows hosts, and for those %w", errNoHelper)
	}
	c, err := newConfined(opts, guard.Namespaces, bubblewrapDescription)
	if err != nil {
		return nil, err
	}
	c.noPorts = fmt.Errorf("to publish a port, %w", errNoHelper)
	if landlock >= landlockSockets {
		c.pendingNotices = append(c.pendingNotices, "Commands can reach a socket that the host creates in a readable folder after the sandbox has started. "+
			"To prevent that, call sandbox.RunHelper() first thing in this program's main.")
	}
	c.start = func(ctx context.Context) (instance, net.Listener, error) {
		plan, err := c.guard.Plan("")
		if err != nil {
			return nil, nil, err
		}
		plan.Mounts = append(plan.Mounts, boundSockets(plan)...)
		started, err := startShell(ctx, bwrap, opts.HostOptions, plan)
		return started, nil, err
	}
	return c, nil
}

func startShell(ctx context.Context, bwrap string, opts HostOptions, plan guard.Plan) (instance, error) {
	mounts, err := mountFlags(plan)
	if err != nil {
		return nil, err
	}
	filter, err := filterFile()
	if err != nil {
		return nil, err
	}
	defer filter.Close()
	// The filter is the first file after the three standard ones.
	args := slices.Concat(isolationFlags(), mounts, []string{"--die-with-parent", "--seccomp", "3"})
	for _, pair := range plan.Env {
		// The link itself needs these. The others go through it, out of the sight of ps.
		name, value, _ := strings.Cut(pair, "=")
		if name == "HOME" || name == "PATH" || name == "TMPDIR" {
			args = append(args, "--setenv", name, value)
		}
	}
	args = append(args, "--chdir", "/", "--", "/bin/sh", "-c", link.Boot)
	shell := newRemote(route{
		dir:         plan.Dir,
		description: bubblewrapDescription,
		program:     bwrap,
		args:        fixed(args...),
		files:       []*os.File{filter},
		once:        true,
		remedy:      "without sandbox.RunHelper, it needs /bin/sh and the POSIX utilities",
	}, RemoteOptions{
		Shell:         opts.Shell,
		CommandPrefix: opts.CommandPrefix,
		Env:           []string{}, // No variable may reach bubblewrap, which is not confined itself.
		Variables:     plan.Env,
	})
	if err := connectOnOwnThread(ctx, shell); err != nil {
		return nil, errors.Join(err, shell.Close())
	}
	return shell, nil
}

// connectOnOwnThread keeps the thread that starts bubblewrap until that has been closed.
// The parent that --die-with-parent watches is a thread, and Go may end any other.
func connectOnOwnThread(ctx context.Context, shell *remote) error {
	connected := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		_, err := shell.connect(ctx)
		connected <- err
		<-shell.closed.Done()
	}()
	return <-connected
}

// filterFile returns a pipe from which bubblewrap can read the filter of system calls.
func filterFile() (*os.File, error) {
	program, err := callFilter(allowSockets)
	if err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if err := binary.Write(writer, binary.NativeEndian, program); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return reader, nil
}
