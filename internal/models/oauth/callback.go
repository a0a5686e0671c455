package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"strconv"
)

// Callback is an address on this machine to which a browser comes back, in a
// sign-in that somebody else conducts.
type Callback struct {
	URL      url.URL
	listener net.Listener
}

// Listen takes the address's port, or else a free one.
func Listen(address url.URL) (*Callback, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the browser: %w", err)
	}
	address.Host = net.JoinHostPort(address.Hostname(), strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	return &Callback{address, listener}, nil
}

// Await sends the user to a page, and returns the query that they come back with. It can be called once.
func (c *Callback) Await(ctx context.Context, page string, ui UI) (url.Values, error) {
	u, err := url.Parse(page)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil, fmt.Errorf("the sign-in is not a web page: %.100s", page)
	}
	a := attempt{state: u.Query().Get("state"), redirect: c.URL, wholeAddress: true}
	a.redirect.Path = cmp.Or(a.redirect.Path, "/")
	return a.await(ctx, c.listener, page, ui)
}

// Close frees the port, unless Await has done so already.
func (c *Callback) Close() { _ = c.listener.Close() }
