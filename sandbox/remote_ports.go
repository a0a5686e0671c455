package sandbox

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/sandbox/ports"
	"github.com/pith/pith/sandbox/internal/link"
)

var _ ports.Sandbox = (*remote)(nil)

// tunnels are the further logins over ssh that carry connections to the far end's servers. There is one for each
// address that was asked for. It is a link like the first, and so ends with this process, and is reopened after a drop.
type tunnels struct {
	mu sync.Mutex
	// dir is a private folder for the sockets on which ssh listens, or "".
	dir       string
	byAddress map[string]*tunnel
}

type tunnel struct {
	*remote
	socket string
}

func (r *remote) CheckPorts() error {
	if r.noPorts == nil && runtime.GOOS == "windows" {
		return errors.New("on Windows, pith cannot publish a port over ssh; run `ssh -N -L PORT:localhost:PORT HOST` yourself")
	}
	return r.noPorts
}

// ListeningPorts has those of the whole machine, if that runs Linux.
func (r *remote) ListeningPorts(ctx context.Context) ([]int, error) {
	l, err := r.current(ctx)
	if l == nil || l.Err() != nil {
		return nil, cmp.Or(err, link.ErrDropped)
	}
	table, err := ports.ReadTable(ctx, r.Open)
	return table.Ports(), err
}

func (r *remote) DialPort(ctx context.Context, port int) (net.Conn, error) {
	if err := r.CheckPorts(); err != nil {
		return nil, err
	}
	// Ssh accepts a connection before it knows whether the far end does, so it cannot try one address after the other.
	host := "localhost"
	if table, err := ports.ReadTable(ctx, r.Open); err == nil {
		host = table[port]
	}
	if host == "" {
		return nil, ports.ErrNoServer
	}
	t, err := r.tunnelTo(ports.Address(host, port))
	if err != nil {
		return nil, err
	}
	l, err := t.connect(ctx)
	if err != nil {
		return nil, err
	}
	if strings.Contains(l.Said(), "administratively prohibited") {
		return nil, errors.New("the far end's sshd forbids forwarding; it needs AllowTcpForwarding, and a key that is not restricted")
	}
	return new(net.Dialer).DialContext(ctx, "unix", t.socket)
}

// tunnelTo returns the tunnel to an address at the far end. It may not be open yet.
func (r *remote) tunnelTo(address string) (*tunnel, error) {
	all := &r.tunnels
	all.mu.Lock()
	defer all.mu.Unlock()
	if r.closed.Err() != nil {
		return nil, link.ErrClosed
	}
	if t := all.byAddress[address]; t != nil {
		return t, nil
	}
	if all.dir == "" {
		dir, err := os.MkdirTemp("", "pith-")
		if err != nil {
			return nil, err
		}
		all.dir = dir
		all.byAddress = map[string]*tunnel{}
	}
	socket := filepath.Join(all.dir, strconv.Itoa(len(all.byAddress)))
	// A master that the user has is used, but none is started. The forwardings in the user's configuration
	// are held by the first login, so their failure here must not count.
	forward := []string{
		"-o", "ControlMaster=no", "-o", "ExitOnForwardFailure=no", "-o", "ClearAllForwardings=no",
		"-o", "StreamLocalBindUnlink=yes", "-o", "LogLevel=INFO", "-L", socket + ":" + address,
	}
	way := r.route
	way.dir = "/"
	way.args = func(ctx context.Context) ([]string, error) {
		args, err := r.args(ctx)
		return slices.Concat(forward, args), err
	}
	t := &tunnel{remote: newRemote(way, RemoteOptions{Env: r.options.Env}), socket: socket}
	all.byAddress[address] = t
	return t, nil
}

func (all *tunnels) close() error {
	all.mu.Lock()
	defer all.mu.Unlock()
	var errs []error
	for _, t := range all.byAddress {
		errs = append(errs, t.Close())
	}
	return errors.Join(append(errs, os.RemoveAll(all.dir))...)
}
