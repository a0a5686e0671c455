package wire

import "net/netip"

// IsLoopback reports whether the host of a URL is this machine by its very name or address. It looks nothing up.
func IsLoopback(host string) bool {
	if host == "localhost" {
		return true
	}
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback()
}
