package sandbox_test

import (
	"fmt"
	"net"
	"testing"

	"github.com/pith/pith/internal/sandbox/ports"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
)

func TestBubblewrapPublishesPorts(t *testing.T) {
	sandboxtest.Ports(t, newSite(t).open().Owned)
}

func TestAPortLeadsOnlyToTheSandboxesOwnServers(t *testing.T) {
	own, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	defer own.Close()
	port := own.Addr().(*net.TCPAddr).Port
	s := newSite(t).open()
	s.works("sleep 600 >/dev/null 2>&1 &")
	servers := s.Owned.(ports.Sandbox)

	_, err = servers.DialPort(t.Context(), port)
	Equal(t, err, ports.ErrNoServer)
	_, err = servers.DialPort(t.Context(), 31280)
	ErrorContains(t, err, "pith's own proxy")
	listening, err := servers.ListeningPorts(t.Context())
	NoError(t, err)
	Equal(t, fmt.Sprint(listening), "[]")
}

func TestASandboxSaysWhyItCannotPublish(t *testing.T) {
	t.Run("Landlock", func(t *testing.T) {
		ErrorContains(t, newSite(t).openLandlock().Owned.(ports.Sandbox).CheckPorts(), "no network at all", "bubblewrap")
	})
	t.Run("without the helper", func(t *testing.T) {
		ErrorContains(t, newSite(t).openShell().Owned.(ports.Sandbox).CheckPorts(), "sandbox.RunHelper()")
	})
}
