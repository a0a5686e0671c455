package release

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestANameThatLeadsToAnotherFolderIsNoBuild(t *testing.T) {
	for tag, want := range map[string]int{"b1": 1, "v1.0.0": 1, "/../../b1": 0, `\..\..\b1`: 0} {
		r := Release{Assets: []Asset{{Name: "llama-" + tag + "-bin-ubuntu-x64.tar.gz"}}}
		Equal(t, len(r.Packages(Target{OS: "linux", Arch: "amd64"}, CPU)), want)
	}
}
