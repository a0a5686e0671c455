package help_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

func TestHelpIsGroupedAndCanBeSearched(t *testing.T) {
	user := apptest.NewUser(t, apptest.Options(t, StartScript(t), `{}`))

	user.Enter("/help")
	Contains(t, user.Shown[0], "\nSessions\n  /new ", "\nContext\n  /compact [N]")
	Equal(t, strings.Contains(user.Shown[0], "/clear"), false)

	user.Enter("/help /clear")
	Equal(t, user.Shown[1], "Sessions\n  /new  Start a new session. Also /clear, /reset")

	_, err := user.Submit(t.Context(), app.Input{Text: "/help zebra"})
	Contains(t, err.Error(), `no command matches "zebra"`)
}

func TestAliasesLeadToCommandsUnlessTheUserHasTheName(t *testing.T) {
	script := StartScript(t, Say("Done."))
	opts := apptest.Options(t, script, `{}`)
	prompts := filepath.Join(opts.User.Dir, "prompts")
	NoError(t, os.Mkdir(prompts, 0o700))
	NoError(t, os.WriteFile(filepath.Join(prompts, "status.md"), []byte("Report on the work."), 0o600))
	user := apptest.NewUser(t, opts)

	user.Enter("/status")
	Equal(t, script.Last().Latest(), "Report on the work.")

	user.Enter("/rename spring")
	Equal(t, user.Session().Name(), "spring")

	user.Enter("/clear")
	Equal(t, len(user.Session().Messages()), 0)

	user.Enter("/help tokens and cost")
	Contains(t, user.Shown[len(user.Shown)-1], "Also /cost, /usage, /stats")

	user.Enter("/skills") // Its fixed argument finds /reload, which reads skills.
	Contains(t, user.Shown[len(user.Shown)-1], "/reload")
}
