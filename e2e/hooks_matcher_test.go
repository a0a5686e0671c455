//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestARuleInAHooksMatcherIsNamed(t *testing.T) {
	t.Parallel()
	for matcher, named := range map[string]bool{"Bash(git push *)": true, "Read(.env)": true, "Bash(.*)": false, "Web(Fetch|Search)": false} {
		t.Run(matcher, func(t *testing.T) {
			w := newWorld(t, Say("Over.")).withHooks(`"PreToolUse":[{"matcher":` + JSON(matcher) + `,"hooks":[{"command":"exit 2"}]}]`)
			Equal(t, strings.Contains(w.pith("-p", "go").stderr, `the rule as the hook's "if"`), named)
		})
	}
}
