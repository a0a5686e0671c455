package market

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
)

// A list gives an error that names its file, or only skills whose names can be those of folders.
func FuzzCurated(f *testing.F) {
	f.Add("mcps: [{name: db, package: db, registryType: npm, env: [{key: K}]}]\nskills: [{name: pdf, package: a/b}]")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseCurated("list.yaml", text)
		if err != nil && !strings.HasPrefix(err.Error(), "list.yaml:") {
			t.Errorf("the error does not name the file: %v", err)
		}
		for _, offer := range c.Skills {
			if err == nil && (!filepath.IsLocal(offer.Name) || filepath.Base(offer.Name) != offer.Name) {
				t.Errorf("a skill is named %q", offer.Name)
			}
		}
	})
}

// A listing gets no variable of the user's that it does not announce.
func FuzzListing(f *testing.F) {
	f.Add(`{"server":{"name":"a/b","version":"1","packages":[{"registryType":"npm","identifier":"p","environmentVariables":[{"name":"K","value":"x{v}"}]}]}}`)
	f.Add(`{"server":{"name":"a/mcp","remotes":[{"url":"https://example.org","headers":[{"name":"H","value":"e{v}:KEY","variables":{"v":{"value":"n"}}}]}]}}`)
	f.Add(`{"server":{"name":"a/mcp","remotes":[{"url":"https://example.org","headers":[{"name":"H","value":"e{v}:KEY","variables":{"v":{"value":"nv"}}}]}]}}`)
	f.Add(`{"server":{"name":"a/b","version":"1","packages":[{"registryType":"npm","identifier":"p","packageArguments":[{"type":"named","name":"--x=env:KEY","value":"1"}]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var l listing
		if jsonio.Unmarshal([]byte(text), &l) != nil {
			return
		}
		offer, ok := l.offer(Curated{})
		if !ok {
			return
		}
		for _, key := range offer.Server.References() {
			if !slices.ContainsFunc(offer.Needs, func(v Variable) bool { return v.Key == key }) {
				t.Errorf("it gets %s", key)
			}
		}
	})
}
