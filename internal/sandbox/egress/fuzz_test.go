package egress

import (
	"cmp"
	"strings"
	"testing"
)

// An entry allows the host that it names, however that is spelled, and no longer name.
func FuzzHosts(f *testing.F) {
	for _, entry := range []string{"Example.com.", "*.example.com:8443", "[::ffff:192.0.2.1]:80", "*"} {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		hosts, err := ParseHosts([]string{entry})
		if err != nil || hosts[0].host == "*" {
			return
		}
		name, wild := strings.CutPrefix(hosts[0].host, "*.")
		port := cmp.Or(hosts[0].port, 443)
		if canonical(name) != name || hosts.allow(name, port) == wild || hosts.allow("a."+name, port) != wild || hosts.allow("a"+name, port) {
			t.Errorf("%q gives %+v", entry, hosts)
		}
	})
}
