// Package ports lets programs on this machine reach the servers in a sandbox.
package ports

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
)

// Sandbox is a sandbox as one who publishes its ports sees it. Its methods may be called concurrently.
type Sandbox interface {
	// CheckPorts returns why no port of this sandbox can be published, or nil.
	CheckPorts() error
	// ListeningPorts returns the ports on which servers can be reached now, in order. It starts nothing.
	ListeningPorts(ctx context.Context) ([]int, error)
	// DialPort connects to a port of the sandbox's 127.0.0.1, or else of its ::1. The
	// connection has a CloseWrite method. Ctx bounds only the connecting.
	DialPort(ctx context.Context, port int) (net.Conn, error)
}

var (
	// ErrNoServer is the error of [Sandbox.DialPort] for a port on which nothing listens.
	ErrNoServer = errors.New("nothing listens on that port")
	// ErrIdle is the error of [Sandbox.ListeningPorts] if nothing runs, so that no server can appear before the next command.
	ErrIdle = errors.New("nothing runs in the sandbox")
)

// The addresses of a loopback.
const (
	LoopbackV4 = "127.0.0.1"
	LoopbackV6 = "::1"
)

const maxPort = 65535

// Mapping leads from a port of this machine to one of the sandbox.
type Mapping struct{ Host, Sandbox int }

// Parse reads "PORT", or "HOSTPORT:PORT" for another port on this machine.
func Parse(text string) (Mapping, error) {
	host, inside, differs := strings.Cut(text, ":")
	if !differs {
		inside = host
	}
	m := Mapping{Host: parsePort(host), Sandbox: parsePort(inside)}
	if m.Host == 0 || m.Sandbox == 0 {
		const form = "%.40q is no port: give a number from 1 to %d, such as 3000, or 8080:3000 to reach the sandbox's 3000 at localhost:8080"
		return Mapping{}, fmt.Errorf(form, text, maxPort)
	}
	return m, nil
}

// ParseAll is [Parse] for each of several texts.
func ParseAll(texts []string) (list []Mapping, err error) {
	for _, text := range texts {
		m, err := Parse(text)
		if err != nil {
			return nil, err
		}
		list = append(list, m)
	}
	return list, nil
}

// parsePort returns zero for anything but a port's number.
func parsePort(text string) int {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}

// String returns the form that [Parse] reads.
func (m Mapping) String() string {
	if m.Host == m.Sandbox {
		return strconv.Itoa(m.Host)
	}
	return fmt.Sprintf("%d:%d", m.Host, m.Sandbox)
}

// URL returns the address for a browser.
func (m Mapping) URL() string { return "http://localhost:" + strconv.Itoa(m.Host) }

// Address joins a host and a port.
func Address(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
