package shell_test

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/tool/shell"
)

func TestControls(t *testing.T) {
	for _, c := range []struct {
		script, ids string
		stop, mixed bool
	}{
		{script: "wait t1", ids: "t1"},
		{script: " kill -9 %t2 t13 2>/dev/null || true\n", ids: "t2 t13", stop: true},
		{script: "kill -0 t1"},
		{script: "kill 1234"},
		{script: "wait"},
		{script: "echo 'a; kill t1'"},
		{script: "cat <<E\nwait t1\nE"},
		{script: "wait t1 && rm -r out", mixed: true},
		{script: "kill t1 2>&1; npm start", mixed: true},
		{script: "wait t1\nrm -r out", mixed: true},
	} {
		t.Run(c.script, func(t *testing.T) {
			control, ok := shell.ParseControl(c.script)
			Equal(t, ok, c.ids != "")
			Equal(t, strings.Join(control.IDs, " "), c.ids)
			Equal(t, control.Stop, c.stop)
			Equal(t, !ok && shell.MixesControl(c.script), c.mixed)
		})
	}
}
