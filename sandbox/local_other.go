//go:build !linux && !darwin

package sandbox

import (
	"context"
	"errors"
	"net"
)

func openLocal(context.Context, Options) (Owned, error) {
	return nil, errors.New("it needs Linux or macOS; run pith in WSL, or use an ssh sandbox")
}

func fetchListener(context.Context, instance, *net.UnixListener) (net.Listener, error) {
	return nil, errors.ErrUnsupported
}

// becomeHelper returns, since no sandbox here starts a helper.
func becomeHelper(string, []string) {}
