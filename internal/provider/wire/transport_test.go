package wire

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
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
