package sandbox

import (
	"context"
	"errors"

	"github.com/pith/pith/internal/sandbox/egress"
)

// LandlockVersion is the kernel's.
var LandlockVersion = landlockVersion

// LongestCall is the time after which a command counts as a background process.
var LongestCall = &longestCall

// OpenBubblewrap is the local sandbox without the fallback, as on a kernel with that
// version of Landlock, and with the proxy on the given network.
func OpenBubblewrap(ctx context.Context, opts Options, bwrap string, landlock int, network egress.Network) (Owned, error) {
	c, err := newBubblewrap(opts, bwrap, landlock)
	if err != nil {
		return nil, err
	}
	c.proxy.Network = network
	return c.open(ctx)
}

// OpenBubblewrapShell is the local sandbox of a program that has not called RunHelper.
func OpenBubblewrapShell(ctx context.Context, opts Options, bwrap string, landlock int) (Owned, error) {
	c, err := newBubblewrapShell(opts, bwrap, landlock)
	if err != nil {
		return nil, err
	}
	return c.open(ctx)
}

// OpenLandlock is the fallback, as on a kernel with that version.
func OpenLandlock(ctx context.Context, opts Options, version int) (Owned, error) {
	return openLandlock(ctx, opts, version, errors.New("a test says so"))
}
