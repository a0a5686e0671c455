package gateway

import (
	"io"
	"net"

	"github.com/pith/pith/internal/sandbox/egress"
)

// insideAddress is on the sandbox's own loopback.
const insideAddress = "127.0.0.1:31281"

// ServeInside runs inside the sandbox. Until it is closed, it joins each connection to the address in [Upstream.InsideURL]
// to the gateway's socket. An agent thus needs no knowledge of proxies.
func ServeInside(socket string) (io.Closer, error) {
	listener, err := net.Listen("tcp", insideAddress)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			agent, err := listener.Accept()
			if err != nil {
				return
			}
			go join(agent, socket)
		}
	}()
	return listener, nil
}

// join has nobody to tell of an error. The agent sees its connection close.
func join(agent net.Conn, socket string) {
	defer func() { _ = agent.Close() }()
	gateway, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer func() { _ = gateway.Close() }()
	go egress.CopyAndClose(gateway, agent)
	egress.CopyAndClose(agent, gateway)
}
