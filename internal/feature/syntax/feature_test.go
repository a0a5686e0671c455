package syntax_test

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

func TestTheResultOfAnEditNamesTheLineThatItBroke(t *testing.T) {
	for name, c := range map[string]struct{ settings, want string }{
		"by default": {`{}`, "Made 1 edit in a.go\nThe file now has a syntax error at line 2: expected operand, found ')'. Fix it.\n2:var x = )"},
		"turned off": {`{"syntaxCheck": false}`, "Made 1 edit in a.go"},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, Use("write", `{"path":"a.go","content":"package a\nvar x = 1\n"}`), Say("Done."))
			user := apptest.NewUser(t, apptest.Options(t, script, c.settings))
			user.Enter("Write it")
			Equal(t, script.Last().Latest(), "Wrote 20 bytes to a.go")

			script.Then(Use("edit", `{"path":"a.go","oldText":"1","newText":")"}`), Say("Done."))
			user.Enter("Change it")
			Equal(t, script.Last().Latest(), c.want)
		})
	}
}
