package sandbox

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"

	"github.com/pith/pith/internal/sandbox/ports"
)

// asConnection closes file. It takes nothing but a TCP connection from a sandbox.
func asConnection(file *os.File) (net.Conn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	if _, isTCP := conn.(*net.TCPConn); !isTCP {
		return nil, errors.Join(errors.New("the sandbox handed out something other than a connection"), conn.Close())
	}
	return conn, nil
}

// dialHelper is the [dialInstance] for a [helperInstance].
func dialHelper(ctx context.Context, in instance, port int) (net.Conn, error) {
	_, file, err := in.(*helperInstance).call(ctx, helperRequest{Op: opConnect, Port: port})
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, errInstanceGone) {
		return nil, ports.ErrNoServer
	}
	if err != nil {
		return nil, err
	}
	return asConnection(file)
}
