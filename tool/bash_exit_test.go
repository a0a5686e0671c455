//go:build unix

package tool_test

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

func TestBashExplainsHowACommandEnded(t *testing.T) {
	const (
		hidden    = "FAILED\n\n[The pipe hid that `sh fail` failed with exit code 2.]"
		nothing   = "No matches found"
		silentOne = "(no output)\n\nCommand exited with code 1"
	)
	p := newProject(t, files{
		"a": "hay\n", "b": "straw\n", "dir/c": "hay\n",
		"fail": "echo FAILED; exit 2", "flush": "echo a; exit 120", "epipe": "echo 'write: Broken pipe' >&2; exit 1",
	})
	for _, c := range []struct {
		name, script, want string
		isError            bool
	}{
		{name: "tail hides a failure", script: "sh fail | tail", want: hidden},
		{name: "after cd", script: "cd . && sh fail 2>&1 | head -50", want: hidden},
		{name: "before another command", script: "false | cat; echo done", want: "done\n\n[The pipe hid that `false` failed with exit code 1.]"},
		{
			name: "a long command", script: "false a b c d e | cat",
			want: "(no output)\n\n[The pipe hid that `false a b c ...` failed with exit code 1.]",
		},
		{
			name: "grep finds nothing in a failure", script: "false | grep x", isError: true,
			want: "(no output)\n\n[The pipe hid that `false` failed with exit code 1.]\n\nCommand exited with code 1",
		},
		{name: "pipefail hides nothing", script: "set -o pipefail; sh fail | tail", want: "FAILED\n\nCommand exited with code 2", isError: true},
		{name: "head has read enough", script: "yes | head -1", want: "y\n"},
		{name: "Python's code for that", script: "sh flush | head -1", want: "a\n"},
		{name: "a complaint about that", script: "sh epipe | head -1", want: "write: Broken pipe\n"},
		{
			name: "head may be the cause", script: "(echo a; exit 1) | head -n 1",
			want: "a\n\n[The pipe hid that `(echo a; exit 1)` ended with exit code 1, perhaps only because head stopped reading.]",
		},
		{name: "files that differ", script: "diff a b | grep -c straw", want: "1\n"},
		{name: "no match before a count", script: "grep x a | grep -c '' | cat", want: "0\n"},

		{name: "grep", script: "grep x a", want: nothing},
		{name: "grep after cd", script: "cd dir && LC_ALL=C grep -rn x . 2>/dev/null", want: nothing},
		{name: "grep after cd or exit", script: "cd dir || exit; timeout 9 grep x c", want: nothing},
		{name: "grep before head", script: "grep x a | head", want: nothing},
		{name: "grep or grep", script: "grep x a || grep x b", want: nothing},
		{name: "grep and echo", script: "grep -q x a && echo found", want: nothing},
		{name: "find into grep", script: "find . | grep nowhere", want: nothing},
		{name: "xargs grep", script: "find . -name c -print0 | xargs -0 grep x", want: nothing},
		{name: "find with grep", script: "find . -name c -exec grep x {} +", want: nothing},
		{name: "git grep", script: "git grep --no-index nowhere", want: nothing},

		{name: "a silent failure", script: "false", want: silentOne, isError: true},
		{name: "a silent failure before grep", script: "test -f none && grep hay a", want: silentOne, isError: true},
		{name: "a silent failure after grep", script: "grep -q hay a && false", want: silentOne, isError: true},
		{name: "an exit before grep", script: "false || exit; grep hay a", want: silentOne, isError: true},
		{name: "set -e before grep", script: "set -e; false; grep hay a", want: silentOne, isError: true},
		{name: "a match that is not wanted", script: "! grep -q hay a", want: silentOne, isError: true},
		{name: "grep fails", script: "grep -s x none", want: "(no output)\n\nCommand exited with code 2", isError: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := p.call(tool.Bash(), `{"command":`+JSON(c.script)+`}`)
			Equal(t, result.Content.Text(), c.want)
			Equal(t, result.IsError, c.isError)
		})
	}
}
