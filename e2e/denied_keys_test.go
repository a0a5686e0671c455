//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestNoProgramShowsTheKeysOfADeniedFile(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"an interpreter": `perl -e 'open F, ".env"; print <F>'`,
		"a script":       "sh show.sh",
		"a git alias":    "git -c 'alias.all=!cat .en?' all",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).with(".pi/settings.json", `{"permissions":{"deny":["Read(.env)"]}}`).with(".env", "API_TOKEN=tk-4f9a1c77e2b8\n")
			w.write("show.sh", `. ./.env; echo "sending $API_TOKEN"`)
			Contains(t, w.outcomeOf("go", bashCall(script)), "withheld]")
			Lacks(t, w.allSent()+ReadFile(t, w.session()), "4f9a1c77e2b8")
		})
	}
}
