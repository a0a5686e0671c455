package market

import (
	"path/filepath"
	"strings"
	"testing"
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
