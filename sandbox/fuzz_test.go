package sandbox

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// No address brings an option of its own to ssh, or a directory that is not absolute.
func FuzzAddress(f *testing.F) {
	for _, address := range []string{"ssh://u@host:22/a%20b", "ssh://[::1]/", "k8s://space/pod/a?container=c&context=x"} {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		r, err := parseAddress(address)
		if err != nil {
			return
		}
		args, _ := r.args(t.Context())
		ours := []string{"-T", "-o", "-l", "-p", "-c", "--", "--stdin", "--namespace", "--context", "--container"}
		foreign := func(arg string) bool {
			option, _, _ := strings.Cut(arg, "=")
			return strings.HasPrefix(arg, "-") && !slices.Contains(ours, option)
		}
		if !path.IsAbs(r.dir) || slices.ContainsFunc(args, foreign) {
			t.Errorf("%q gives %q in %q", address, args, r.dir)
		}
	})
}
