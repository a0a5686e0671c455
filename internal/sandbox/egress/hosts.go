package egress

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Hosts are what may be reached. An empty list allows nothing.
type Hosts []pattern

// pattern has a name or an address. A port of zero stands for 80 and 443.
type pattern struct {
	host string
	port uint16
}

// ParseHosts reads entries such as "example.com", "*.example.com", "*" and "10.0.0.5:8080".
func ParseHosts(entries []string) (hosts Hosts, err error) {
	for _, entry := range entries {
		host := entry
		port := uint16(0)
		ok := true
		if name, digits, err := net.SplitHostPort(entry); err == nil {
			host = name
			port, ok = parsePort(digits)
		}
		name, wild := strings.CutPrefix(host, "*.")
		name = canonical(name)
		if wild && name != "" {
			host = "*." + name
		} else if host != "*" {
			host = name
		}
		if !ok || host == "" {
			return nil, fmt.Errorf("sandbox.allowedHosts has %q; "+
				"write a host as example.com, *.example.com or example.com:8443, without a scheme or path", entry)
		}
		hosts = append(hosts, pattern{host, port})
	}
	return hosts, nil
}

func parsePort(digits string) (uint16, bool) {
	port, err := strconv.ParseUint(digits, 10, 16)
	return uint16(port), err == nil && port > 0
}

// canonical returns the one spelling of a name or address, or "" if it is neither.
func canonical(host string) string {
	if address, err := netip.ParseAddr(host); err == nil && address.Zone() == "" {
		return address.Unmap().String()
	}
	host = strings.TrimSuffix(host, ".")
	foreign := func(r rune) bool {
		isLetter := (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z')
		isDigit := r >= '0' && r <= '9'
		return !isLetter && !isDigit && !strings.ContainsRune("-_.", r)
	}
	if len(host) > 253 || strings.ContainsFunc(host, foreign) || slices.Contains(strings.Split(host, "."), "") {
		return ""
	}
	return strings.ToLower(host)
}

func (p pattern) hasPort(port uint16) bool {
	return p.port == port || p.port == 0 && (port == 80 || port == 443)
}

// allow reports whether an entry matches a canonical host and a port.
func (h Hosts) allow(host string, port uint16) bool {
	return slices.ContainsFunc(h, func(p pattern) bool {
		suffix, wild := strings.CutPrefix(p.host, "*")
		return p.hasPort(port) && (p.host == host || wild && strings.HasSuffix(host, suffix))
	})
}

// deny is allow, but an entry without a port stands for every port.
func (h Hosts) deny(host string, port uint16) bool {
	return slices.ContainsFunc(h, func(p pattern) bool { return Hosts{{p.host, cmp.Or(p.port, port)}}.allow(host, port) })
}

// list reports whether an address is named itself, and not by a wildcard.
func (h Hosts) list(address netip.AddrPort) bool {
	return slices.ContainsFunc(h, func(p pattern) bool { return p.host == address.Addr().String() && p.hasPort(address.Port()) })
}
