package todo_test

import (
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

func writeList(status string) Reply {
	return Use("todo", `{"todos": [{"content": "Dig", "status": "completed"}, {"content": "Sow", "status": "`+status+`"}]}`)
}

func TestThePanelShowsTheListWhileItIsOpen(t *testing.T) {
	script := StartScript(t, writeList("in_progress"), Say("ok"), writeList("completed"), Say("ok"))
	user := apptest.NewUser(t, apptest.Options(t, script, `{"defaultTools": ["+todo"]}`))

	user.Enter("Plan the work")
	Equal(t, script.Last().Latest(), "1 of 2 are done.")
	Equal(t, user.Panel("todo"), "[x] Dig\n[>] Sow")

	user.Enter("Finish it")
	Equal(t, user.Panel("todo"), "")
	user.Enter("/todos")
	Equal(t, strings.Join(user.Shown, ""), "[x] Dig\n[x] Sow")
}

func TestTheListBelongsToItsSession(t *testing.T) {
	script := StartScript(t, writeList("pending"), Say("ok"))
	user := apptest.NewUser(t, apptest.Options(t, script, `{"defaultTools": ["+todo"]}`))
	user.Enter("Plan the work")
	first := user.Log().Path()

	user.Enter("/new")
	Equal(t, user.Panel("todo"), "")
	NoError(t, user.Sessions.Switch(t.Context(), first))
	Equal(t, user.Panel("todo"), "[x] Dig\n[ ] Sow")
}

func TestTheToolIsOffUnlessItIsAskedFor(t *testing.T) {
	for _, test := range []struct {
		name, settings string
		offered        bool
	}{
		{"by default", `{}`, false},
		{"by its name", `{"defaultTools": ["+todo"]}`, true},
		{"by a rule that allows an alias", `{"permissions": {"allow": ["TodoWrite"]}}`, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			script := StartScript(t, Say("ok"))
			apptest.NewUser(t, apptest.Options(t, script, test.settings)).Enter("hello")
			Equal(t, slices.Contains(strings.Split(script.Last().ToolNames(), ","), "todo"), test.offered)
		})
	}
}
