package envfile

import (
	"strings"
	"testing"
)

// An error names the file. A definition that is saved reads back the same.
func FuzzParse(f *testing.F) {
	f.Add(`description: The API
agent: codex
prompt: "Be\n  brief. "
rules: [a.md]
mcp:
  db: &db {command: [npx, -y, db], env: {KEY: "env:KEY"}}
  again: *db
  docs: {url: "https://example.com/mcp", type: sse, headers: {A: b}}
skills: [{name: pdf, package: a/b}, ~/deploy]
permissions: {bash: {"git *": ask}, filesystem: {read: {.env: deny}}, network: {allow: ["*.example.com"]}}
`)
	f.Add("agent: {command: [x], mounts: [{source: a, target: /b}]}\ndeps: {packages: [tmux]}")
	f.Add("description: x\nprompt: y")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := Parse("env.yaml", "e", text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "env.yaml") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		saved, err := d.marshal()
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse("env.yaml", "e", string(saved))
		if err != nil || again.Description != d.Description || again.Prompt != d.Prompt || again.Workdir != d.Workdir || len(again.Servers) != len(d.Servers) {
			t.Errorf("saved as:\n%s\nit reads %+v, %v", saved, again, err)
		}
	})
}
