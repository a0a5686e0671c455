package localmodel

import (
	"crypto/rand"
	"errors"
	"net"
)

// freeAddress returns a free port of loopback with a new key, and the arguments that make a server listen there.
func freeAddress() (s serverInfo, args []string, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return s, nil, err
	}
	s = serverInfo{Address: listener.Addr().String(), Key: rand.Text()}
	host, port, err := net.SplitHostPort(s.Address)
	return s, []string{"--host", host, "--port", port}, errors.Join(err, listener.Close())
}
