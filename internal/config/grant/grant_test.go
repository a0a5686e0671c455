package grant

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/testkit"
)

func write(t *testing.T, root, name, content string) {
	t.Helper()
	path := filepath.Join(root, name)
	testkit.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	testkit.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// Digests are stored in approvals.json, so a change to them would withdraw every approval.
func TestTheDigestKeepsItsForm(t *testing.T) {
	t.Run("without scripts", func(t *testing.T) {
		testkit.Equal(t, New("allow", "Bash(make)", Scripts{}).Digest, "8b4300c37817885447c14a4b94c312ab")
	})
	t.Run("with a script", func(t *testing.T) {
		root := disk.Canonical(t.TempDir())
		write(t, root, "a.sh", "true")
		g := New("hook", "sh a.sh", Scripts{Root: root, Dir: root, Text: "sh a.sh"})
		testkit.Equal(t, g.Text, "hook: sh a.sh [with the content of a.sh]")
		testkit.Equal(t, g.Digest, "b07740a38cf0fc0318a1c4d5a5a67191")
	})
}

func TestTheTextIsSafeToShow(t *testing.T) {
	t.Run("a command stays on one line", func(t *testing.T) {
		testkit.Equal(t, New("hook", "a\n  b", Scripts{}).Text, "hook: a ⏎ b")
	})
	t.Run("an escape sequence does not get through", func(t *testing.T) {
		testkit.Lacks(t, New("hook", "a\x1b[2Kb", Scripts{}).Text, "\x1b")
	})
	t.Run("a file keeps its lines", func(t *testing.T) {
		testkit.Equal(t, File("environment", "a\nb\n", Scripts{}).Text, "environment:\n    | a\n    | b")
	})
}

func TestWhichChangesNeedANewApproval(t *testing.T) {
	for _, c := range []struct {
		name, command, folder, file, content string
		want                                 bool
	}{
		{name: "a script by its extension", command: "./check.sh", file: "check.sh", want: true},
		{name: "a script by its first line", command: "./check", file: "check", content: "#!/bin/sh\n", want: true},
		{name: "a file that an interpreter is given", command: "python3 -u check", file: "check", want: true},
		{name: "a path after a variable", command: "$CLAUDE_PROJECT_DIR/bin/check.sh", file: "bin/check.sh", want: true},
		{name: "a path after cd", command: "cd bin && ./check.sh", file: "bin/check.sh", want: true},
		{name: "a quoted name with a space", command: `"my check.sh"`, file: "my check.sh", want: true},
		{name: "a script in the folder", command: "true", folder: "hooks", file: "hooks/lib.py", want: true},
		{name: "a dependency in the folder", command: "true", folder: "hooks", file: "hooks/node_modules/a.js"},
		{name: "notes that are only printed", command: "cat notes.txt", file: "notes.txt"},
		{name: "a script that is not named", command: "make", file: "check.sh"},
		{name: "a script outside the project", command: "sh ../check.sh", file: "../check.sh"},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := filepath.Join(disk.Canonical(t.TempDir()), "project")
			write(t, root, c.file, c.content)
			scripts := Scripts{Root: root, Dir: root, Text: c.command}
			if c.folder != "" {
				scripts.Folder = filepath.Join(root, c.folder)
			}
			before := New("hook", c.command, scripts)
			pinned := scripts
			verify := pinned.Pin()
			testkit.NoError(t, verify())

			write(t, root, c.file, c.content+"changed")
			testkit.Equal(t, New("hook", c.command, scripts).Digest != before.Digest, c.want)
			testkit.Equal(t, verify() != nil, c.want)
			testkit.Equal(t, New("hook", c.command, pinned).Digest, before.Digest)
		})
	}
}

func TestServer(t *testing.T) {
	root := disk.Canonical(t.TempDir())
	write(t, root, "server/main", "")
	grantFor := func(entry string) (Pinned, bool) { return Server("docs", []byte(entry), root, root) }

	t.Run("an entry that only tunes a server needs no grant", func(t *testing.T) {
		_, needed := grantFor(`{"enabled":true,"exposure":"direct"}`)
		testkit.Equal(t, needed, false)
	})
	t.Run("tuning a server keeps its grant", func(t *testing.T) {
		plain, _ := grantFor(`{"command":"serve"}`)
		tuned, needed := grantFor(`{"command":"serve","exposure":"direct"}`)
		testkit.Equal(t, needed, true)
		testkit.Equal(t, tuned.Digest, plain.Digest)
	})
	t.Run("the script is found among the arguments, from the server's folder", func(t *testing.T) {
		g, _ := grantFor(`{"cwd":"server","command":"node","args":["main"]}`)
		testkit.Contains(t, g.Text, "MCP server docs", "[with the content of server/main]")
	})
}

func TestBesidesReturnsEachNewGrantOnce(t *testing.T) {
	approved := Grant{Digest: "approved"}
	first := Grant{Digest: "first"}
	second := Grant{Digest: "second"}
	others := Besides([]Grant{first, approved, second, first}, []string{approved.Digest})
	testkit.Equal(t, strings.Join(Digests(others), " "), "first second")
}
