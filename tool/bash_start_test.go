//go:build unix

package tool_test

import (
	"testing"
	"testing/synctest"

	"github.com/pith/pith/tool"
)

func TestPlainBashEndsACommandWithoutATimeout(t *testing.T) {
	for arguments, seconds := range map[string]string{
		`{"command":"x"}`:                  "600",
		`{"command":"x","timeout":120000}`: "120",
		`{"command":"x","timeout_ms":900}`: "0.9",
		`{"command":"x","timeout":3600}`:   "3600",
	} {
		t.Run(arguments, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := project{t, t.Context(), tool.Call{Sandbox: ticker{}}}
				p.checkError(tool.Bash(), arguments, ".....\n\nCommand timed out after "+seconds+" seconds")
			})
		})
	}
}

func TestBashRunsAllOfAScriptInItsFolderOrNone(t *testing.T) {
	p := newProject(t, map[string]string{"name": "root\n", "web/name": "web\n", "it's $a/name": "odd\n", "other/web/name": "other\n"})
	p.Env = []string{"CDPATH=other"}
	p.check(tool.Bash(), `{"command":"cat name","cwd":"web"}`, "web\n")
	p.check(tool.Bash(), `{"command":"cat name","workdir":"it's $a"}`, "odd\n")
	p.check(tool.Bash(), `{"command":"# first\ncat name & wait\ncat - name <<E\nhere\nE","cwd":"web"}`, "web\nhere\nweb\n")
	for _, script := range []string{"rm name", "false || rm name", `true\nrm name`, "true & rm name"} {
		if !p.call(tool.Bash(), `{"command":"`+script+`","cwd":"missing"}`).IsError {
			t.Errorf("%s: no error for a missing folder", script)
		}
	}
	p.check(tool.Bash(), `{"command":"cat name"}`, "root\n")
}
