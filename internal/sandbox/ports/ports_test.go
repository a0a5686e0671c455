package ports_test

import (
	"context"
	"io"
	"net"
	"os"
	"runtime"
	"testing"

	"github.com/pith/pith/internal/sandbox/ports"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]ports.Mapping{"3000": {Host: 3000, Sandbox: 3000}, "1:65535": {Host: 1, Sandbox: 65535}} {
		got, err := ports.Parse(text)
		NoError(t, err)
		Equal(t, got, want)
		Equal(t, got.String(), text)
	}
	for _, text := range []string{"", "0", "65536", "-1", "+80", "http", "80:", ":80", "80:0", "0.0.0.0:80", "0.0.0.0:80:80", "1-9"} {
		_, err := ports.Parse(text)
		ErrorContains(t, err, "is no port", "8080:3000")
	}
}

func TestAPortThatIsTakenOnEitherAddressIsRefused(t *testing.T) {
	for _, host := range []string{ports.LoopbackV4, ports.LoopbackV6} {
		t.Run(host, func(t *testing.T) {
			port := sandboxtest.FreePort(t)
			own, err := net.Listen("tcp", ports.Address(host, port))
			Need(t, "a loopback at "+host, err)
			_, err = ports.Publish(port, nil, nil)
			Equal(t, err, ports.ErrTaken)
			NoError(t, own.Close())
			Equal(t, ports.IsFree(port), true)
		})
	}
}

func TestAPublishedPortIsOnlyOnTheLoopback(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a second loopback address of IPv4, and a table of ports")
	}
	port := sandboxtest.FreePort(t)
	published, err := ports.Publish(port, nil, nil)
	NoError(t, err)
	defer published.Close()
	// This would fail if the port were held on all addresses.
	beside, err := net.Listen("tcp", ports.Address("127.0.0.2", port))
	NoError(t, err)
	defer beside.Close()

	open := func(_ context.Context, path string) (io.ReadCloser, error) { return os.Open(path) }
	table, err := ports.ReadTable(t.Context(), open)
	NoError(t, err)
	Equal(t, table[port], ports.LoopbackV4)
	published.Close()
	table, err = ports.ReadTable(t.Context(), open)
	NoError(t, err)
	Equal(t, table[port], "")
}
