//go:build linux

package link_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/sandbox/ports"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

func TestSSHPublishesPorts(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	box := open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env})
	sandboxtest.Ports(t, box)
	NoError(t, box.Close())
	// There is one login for the sandbox, and one for each port, however many connections that carries.
	Equal(t, server.cut(), 3)
}

// greeter is a server at the far end that says hello. The function connects to it, and returns what it has got.
func greeter(t *testing.T, server *sshServer) func() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello")
			_ = conn.Close()
		}
	}()
	box := open(t, "ssh://box"+t.TempDir(), sandbox.RemoteOptions{Env: server.env})
	return func() (string, error) {
		conn, err := box.(ports.Sandbox).DialPort(t.Context(), listener.Addr().(*net.TCPAddr).Port)
		if err != nil {
			return "", err
		}
		defer conn.Close()
		text, _ := io.ReadAll(conn)
		return string(text), nil
	}
}

func TestAPortOutlastsADropOfSSH(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	greet := greeter(t, server)
	for range 2 {
		sandboxtest.Eventually(t, "the server answers", func() bool {
			text, _ := greet()
			return text == "hello"
		})
		server.cut()
	}
}

func TestSSHSaysThatForwardingIsForbidden(t *testing.T) {
	t.Parallel()
	server := startSSH(t)
	config := filepath.Join(filepath.Dir(strings.TrimPrefix(server.env[1], "TEST_SSH_CONFIG=")), "server")
	NoError(t, os.WriteFile(config, []byte("AllowTcpForwarding no\n"+ReadFile(t, config)), 0o600))
	greet := greeter(t, server)
	sandboxtest.Eventually(t, "the refusal is named", func() bool {
		text, err := greet()
		Equal(t, text, "")
		return err != nil && strings.Contains(err.Error(), "AllowTcpForwarding")
	})
}

func TestAPodsPortsAreLeftToKubectl(t *testing.T) {
	t.Parallel()
	server := startAPI(t, os.Getenv("PATH"))
	box := open(t, "k8s://dev/web/src?container=app&context=first", sandbox.RemoteOptions{Env: server.env})
	ErrorContains(t, box.(ports.Sandbox).CheckPorts(), "`kubectl port-forward --namespace=dev --context=first web PORT`")
}
