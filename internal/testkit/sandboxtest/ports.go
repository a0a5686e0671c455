package sandboxtest

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/sandbox/ports"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

const serverAddress = "PITH_TEST_SERVER_ADDRESS"

// ServeAsServer is for TestMain. In the process that [Ports] starts in a sandbox, it serves until it is killed. In any other it returns at once.
func ServeAsServer() {
	address := os.Getenv(serverAddress)
	if address == "" {
		return
	}
	listener, err := net.Listen("tcp", address)
	for err == nil {
		var conn net.Conn
		conn, err = listener.Accept()
		if err == nil {
			go serve(conn.(*net.TCPConn))
		}
	}
	fmt.Println(err)
	os.Exit(1)
}

// serve echoes until the client has finished, and then says bye. If the first
// line is "listen", it finishes first, and writes what it then gets to a file.
func serve(conn *net.TCPConn) {
	defer conn.Close()
	input := bufio.NewReader(conn)
	first, _ := input.ReadString('\n')
	if first == "listen\n" {
		_ = conn.CloseWrite()
		heard, _ := io.ReadAll(input)
		_ = os.WriteFile("heard", heard, 0o600)
		return
	}
	_, _ = io.Copy(conn, io.MultiReader(strings.NewReader(first), input, strings.NewReader("bye")))
}

// FreePort returns a port of this machine on which nothing listens.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", ports.Address(ports.LoopbackV4, 0))
	NoError(t, err)
	NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

// Ports checks published ports, in a sandbox whose working directory is on this machine. The servers are this test binary.
func Ports(t *testing.T, box sandbox.Owned) {
	program, err := os.ReadFile("/proc/self/exe")
	NoError(t, err)
	NoError(t, os.WriteFile(filepath.Join(box.Dir(), "server"), program, 0o700))
	NoError(t, box.(ports.Sandbox).CheckPorts())
	for _, host := range []string{ports.LoopbackV4, ports.LoopbackV6} {
		t.Run(host, func(t *testing.T) { checkPort(t, box, host) })
	}
}

func checkPort(t *testing.T, box sandbox.Owned, host string) {
	servers := box.(ports.Sandbox)
	outside := FreePort(t)
	var inside int
	failures := make(chan error, 100)
	dial := func(ctx context.Context) (net.Conn, error) { return servers.DialPort(ctx, inside) }
	for inside = outside; inside == outside; {
		inside = FreePort(t)
	}
	published, err := ports.Publish(outside, dial, func(err error) { failures <- err })
	NoError(t, err)
	defer published.Close()
	connect := func() *net.TCPConn {
		conn, err := net.Dial("tcp", ports.Address(host, outside))
		NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn.(*net.TCPConn)
	}
	rest := func(conn net.Conn) string {
		text, _ := io.ReadAll(conn) // A connection that is refused or withdrawn may be reset.
		return string(text)
	}

	// The port is published before its server starts.
	Equal(t, rest(connect()), "")
	Equal(t, errors.Is(<-failures, ports.ErrNoServer), true)
	Shell(t, box, fmt.Sprintf("%s='%s' ./server >/dev/null 2>&1 &", serverAddress, ports.Address(host, inside)))
	Eventually(t, "the server listens", func() bool {
		listening, _ := servers.ListeningPorts(t.Context())
		return slices.Contains(listening, inside)
	})

	// Each side speaks in turn on a connection that stays open, as on a WebSocket.
	open := connect()
	lines := bufio.NewReader(open)
	exchange := func(line string) {
		_, err := io.WriteString(open, line)
		NoError(t, err)
		answer, err := lines.ReadString('\n')
		NoError(t, err)
		Equal(t, answer, line)
	}
	exchange("one\n")

	// Several clients at once send every byte, finish, and still get the rest.
	data := make([]byte, 1<<20)
	for i := range data {
		data[i] = byte(i)
	}
	var clients sync.WaitGroup
	for range 4 {
		conn := connect()
		clients.Go(func() {
			_, _ = conn.Write(data) // The comparison below shows a loss.
			_ = conn.CloseWrite()
		})
		clients.Go(func() {
			if got := rest(conn); got != string(data)+"bye" {
				t.Errorf("got %d bytes back, or other ones, for %d", len(got), len(data))
			}
		})
	}
	clients.Wait()

	// The server finishes first, and still listens.
	conn := connect()
	_, err = io.WriteString(conn, "listen\n")
	NoError(t, err)
	Equal(t, rest(conn), "")
	_, err = io.WriteString(conn, host)
	NoError(t, errors.Join(err, conn.Close()))
	Eventually(t, "the server has heard the rest", func() bool {
		heard, _ := os.ReadFile(filepath.Join(box.Dir(), "heard"))
		return bytes.Equal(heard, []byte(host))
	})

	exchange("two\n")
	published.Close()
	Equal(t, rest(open), "")
	Equal(t, ports.IsFree(outside), true)
	Equal(t, len(failures), 0)
}
