package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/pith/pith/internal/sandbox/guard"
)

// A container that has allowed hosts gets these two files.
const (
	containerHelper = "/run/pith/helper"
	containerSocket = "/run/pith/socket"
)

// confineContainer returns a container that obeys opts.Policy. It calls start
// at once, and again whenever the instance has died or the mounts must change. It
// does all the rest: the checks on file operations, the quarantine, the wording
// of refusals, the proxy and its way into the instance, and the temporary folder.
// The instance applies opts.Shell and opts.CommandPrefix.
func confineContainer(ctx context.Context, opts Options, description string, start startInstance) (Owned, error) {
	if len(opts.Policy.AllowedHosts) > 0 && !hasHelper.Load() {
		return nil, fmt.Errorf("cannot start the sandbox %s: the policy allows hosts, and for those %w", description, errNoHelper)
	}
	c, err := newConfined(opts, guard.Container, description)
	if err != nil {
		return nil, err
	}
	allowContainerPorts(c)
	c.start = func(ctx context.Context) (instance, net.Listener, error) {
		if len(c.proxy.Hosts) > 0 {
			return startWithProxy(ctx, c.guard, start)
		}
		plan, err := c.guard.Plan("")
		if err != nil {
			return nil, nil, err
		}
		started, err := start(ctx, plan)
		return started, nil, err
	}
	return c.open(ctx)
}

// startWithProxy runs this program once in the container, to listen on its
// loopback and hand the listener out.
func startWithProxy(ctx context.Context, g *guard.Guard, start startInstance) (instance, net.Listener, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	path := filepath.Join(g.Private(), "socket")
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		return nil, nil, err
	}
	defer socket.Close()
	plan, err := g.Plan(proxyAddress,
		guard.Mount{Source: program, Target: containerHelper, Access: guard.ReadOnly},
		guard.Mount{Source: path, Target: containerSocket, Access: guard.ReadOnly})
	if err != nil {
		return nil, nil, err
	}
	started, err := start(ctx, plan)
	if err != nil {
		return nil, nil, err
	}
	listener, err := fetchListener(ctx, started, socket)
	if err != nil {
		return nil, nil, errors.Join(errors.New("sandbox.allowedHosts needs pith itself to run in the container, "+
			"which takes a Linux host and a pith built with CGO_ENABLED=0"), err, started.Close())
	}
	return started, listener, nil
}
