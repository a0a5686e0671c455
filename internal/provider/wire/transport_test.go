package wire

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func TestABodyInPiecesArrivesWhole(t *testing.T) {
	body := [][]byte{[]byte("start"), nil, bytes.Repeat([]byte("0123456789"), 1<<20), []byte("end")}
	want := bytes.Join(body, nil)
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
			return
		}
		_, _ = w.Write(got)
	})
	for _, server := range []*httptest.Server{httptest.NewServer(echo), httptest.NewTLSServer(echo)} {
		defer server.Close()
		transport := NewTransport()
		transport.TLSClientConfig = server.Client().Transport.(*http.Transport).TLSClientConfig
		defer transport.CloseIdleConnections()
		send := func(path string, prepare func(*http.Request)) []byte {
			post, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+path, strings.NewReader("other"))
			testkit.NoError(t, err)
			prepare(post)
			resp, err := (&http.Client{Transport: transport}).Do(post)
			testkit.NoError(t, err)
			defer resp.Body.Close()
			got, err := io.ReadAll(resp.Body)
			testkit.NoError(t, err)
			return got
		}
		for _, path := range []string{"/", "/moved"} {
			testkit.Equal(t, bytes.Equal(send(path, func(post *http.Request) { setBody(post, body) }), want), true)
		}
		testkit.Equal(t, string(send("/", func(*http.Request) {})), "other")
	}
}

type watchedConn struct {
	net.Conn
	longestWrite *atomic.Int64
}

func (c watchedConn) Write(p []byte) (int, error) {
	c.longestWrite.Store(max(c.longestWrite.Load(), int64(len(p))))
	return c.Conn.Write(p)
}

// This rests on how net/http hands a body over, which a new Go may change.
func TestAPieceIsNotCopiedOnItsWay(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer server.Close()
	var longestWrite atomic.Int64
	transport := NewTransport()
	defer transport.CloseIdleConnections()
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return gatheringConn{watchedConn{conn.(gatheringConn).Conn, &longestWrite}}, nil
	}
	post, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil)
	testkit.NoError(t, err)
	setBody(post, [][]byte{make([]byte, 64<<10), make([]byte, 1<<20)})
	resp, err := transport.RoundTrip(post)
	testkit.NoError(t, err)
	defer resp.Body.Close()
	testkit.Equal(t, longestWrite.Load(), 1<<20)
}
