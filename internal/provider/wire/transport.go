package wire

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
)

// NewTransport returns the transport for model servers. It asks for no
// compression, which makes proxies hold a stream back. Without TLS it gives a
// request's history to the kernel at once, where net/http would copy it by 32 KB.
func NewTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return gatheringConn{conn}, nil
	}
	return transport
}

// pieces is a body that was never joined.
type pieces struct{ rest net.Buffers }

func setBody(post *http.Request, body [][]byte) {
	post.GetBody = func() (io.ReadCloser, error) { return &pieces{slices.Clone(body)}, nil }
	post.Body, _ = post.GetBody()
	post.ContentLength = totalSize(body)
}

func totalSize(body [][]byte) (size int64) {
	for _, piece := range body {
		size += int64(len(piece))
	}
	return size
}

func (p *pieces) Read(into []byte) (int, error) { return p.rest.Read(into) }

func (p *pieces) Close() error { return nil }

type gatheringConn struct{ net.Conn }

// ReadFrom is how net/http sends a body, which it has limited to the stated length.
func (c gatheringConn) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*pieces); ok && totalSize(body.rest) == limited.N {
			return body.rest.WriteTo(c.Conn)
		}
	}
	return io.Copy(c.Conn, r)
}
