//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestARecursiveSearchWorksWithoutADeniedFile(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]Reply{
		"grep":        bashCall("grep -rn TOKEN ."),
		"git grep":    bashCall("git grep -n TOKEN"),
		"find":        bashCall("find . -type f -exec grep -Hn TOKEN {} +"),
		"in a folder": Use("bash", `{"command":"grep -rn TOKEN ..","cwd":"src"}`),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).with(".pi/settings.json", `{"permissions":{"deny":["Read(.env)"]}}`).with(".env", "# TOKEN in the shed\n").with("src/a.go", "// TOKEN\n")
			w.git("init", "-q")
			w.git("add", ".")
			Contains(t, w.outcomeOf("go", call), "a.go:1:// TOKEN", "Left out, since a rule denies reading it")
			Lacks(t, w.allSent(), "in the shed")
		})
	}
}

func TestGitDoesNotRemoveADeniedFolder(t *testing.T) {
	t.Parallel()
	for _, script := range []string{"git rm -r vendor", "git rm -r ."} {
		t.Run(script, func(t *testing.T) {
			w := newWorld(t).with(".pi/settings.json", `{"permissions":{"deny":["Edit(/vendor/**)"]}}`).with("vendor/lib.go", "lib")
			w.git("init", "-q")
			w.git("add", ".")
			w.git("commit", "-qm", "first")
			Contains(t, w.outcomeOf("go", bashCall(script)), "the call is refused", "denies it")
			Equal(t, w.read("vendor/lib.go"), "lib")
		})
	}
}

func TestAYesShowsOnlyTheFilesThatItWasAbout(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, rule  string
		call        Reply
		asks, shown bool
	}{
		{"a search that names the file", "Read(.env)", bashCall("grep -r REGION .env"), true, true},
		{"a search that was asked about for another reason", "Read(.env)", bashCall("grep -R REGION ."), true, false},
		{"a read", "Read", readCall(".env"), true, true},
		{"a write that no yes could let through", "Read", writeCall(".env"), false, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t).with(".env", "REGION=north\n").with("~/.pith/settings.json", `{"permissions":{"defaultMode":"default","ask":[`+JSON(test.rule)+`]}}`)
			result, asked := w.resultOf(w.start("--mode", "rpc"), test.call, "Allow")
			Equal(t, strings.Contains(asked, "Allow this call"), test.asks)
			if test.shown {
				Contains(t, result, "REGION=north")
			} else {
				Lacks(t, w.allSent(), "REGION=north")
			}
		})
	}
}
