// Package web has the tools web_fetch and web_search.
package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Network is how web_fetch resolves names and connects. The zero value uses this machine's network.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// notPublic has what is private, special, or a way of spelling another address.
const notPublic = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3
	::/96 64:ff9b:1::/48 2001::/32 2002::/16 fc00::/7 fe80::/10 fec0::/10 ff00::/8`

func isPublic(address netip.Addr) bool {
	address = address.Unmap()
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		address, _ = netip.AddrFromSlice(address.AsSlice()[12:])
	}
	inside := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	return address.IsValid() && address.Zone() == "" && !slices.ContainsFunc(strings.Fields(notPublic), inside)
}

// dial resolves a name once, and connects to one of those very addresses if all are public.
func (n Network) dial(ctx context.Context, network, hostPort string) (conn net.Conn, err error) {
	if n.Lookup == nil {
		n = Network{net.DefaultResolver.LookupNetIP, new(net.Dialer).DialContext}
	}
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if err != nil {
		addresses, err = n.Lookup(ctx, "ip", host)
		if err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(addresses, func(address netip.Addr) bool { return !isPublic(address) }) {
		return nil, fmt.Errorf("%s is refused: its address is not public", host)
	}
	err = errors.New(host + " has no address")
	for _, address := range addresses {
		conn, err = n.Dial(ctx, network, net.JoinHostPort(address.Unmap().String(), port))
		if err == nil {
			break
		}
	}
	return conn, err
}

// client returns a client that uses no proxy, since a proxy would resolve the name again.
func (n Network) client() *http.Client {
	return &http.Client{
		Transport:     &http.Transport{DialContext: n.dial, DisableKeepAlives: true, MaxResponseHeaderBytes: 256 << 10},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
