package access

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

func testNames() ToolNames {
	return NamesOf([]tool.Tool{
		tool.Bash(), tool.Read(tool.ReadOptions{}), tool.Edit(), tool.Write(), tool.Grep(), tool.Find(), tool.Ls(),
		{Name: "web_fetch", Aliases: []string{"WebFetch"}},
		{Name: "web_search", Aliases: []string{"WebSearch"}},
		{Name: "subagent", Aliases: []string{"Agent", "Task"}},
		{Name: "skill", Aliases: []string{"Skill"}},
	})
}

func TestARuleThatIsSpeltWellGetsNoNotice(t *testing.T) {
	root := t.TempDir()
	testkit.NoError(t, os.Mkdir(filepath.Join(root, "src"), 0o700))
	for _, text := range []string{
		"Read(.env)", "read(./.env)", "Read", "bash", "MultiEdit", "Edit(/src/**)", "Edit(/bin/**)", "Edit(/tmp/**)",
		"Read(//etc/passwd)", "Read(~/.ssh/**)", "Read(*.{pem,key})", "Read(*)", "Read(app/[id]/**)", "Read(my notes.txt)",
		"Read(limit:5)", "Bash(git push:*)", "Bash(git push)", "Bash(rm -rf .*)", `Bash(echo "a, b" | sh)`, `Bash("a" "b")`,
		"Bash(command -v:*)", "Bash(echo $(date))", "WebFetch(domain:*.a.example)", "WebFetch(a.example)", "mcp__shed",
		"mcp__shed__*", "mcp__pond__fill", "mcp__my.server__dig", "NotebookEdit", "NotebookEdit(a.ipynb)", "Task(Plan)",
		"Skill(a:b)", "deploy", "tool_search", "Web*", "*",
	} {
		t.Run(text, func(t *testing.T) {
			denying, notice := Interpret(text, Deny, Origin{Root: root, Tools: testNames()})
			rules, more := Rules{Deny: denying}.WithTools([]string{"deploy"}, []string{"shed"})
			testkit.Equal(t, notice+strings.Join(more, ""), "")
			testkit.Equal(t, len(rules.Deny), 1)
		})
	}
}

func TestARuleThatCannotBeUsedIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"Read([.env)":        "its pattern is malformed",
		"Read(!.env.sample)": `list Read(.env.sample) under "except"`,
		"WebSearch(secrets)": "write WebSearch for all of its calls",
		"Teleport(home)":     "names no tool that pith has",
		"":                   "neither Tool nor Tool(specifier)",
	} {
		t.Run(text, func(t *testing.T) {
			denying, notice := Interpret(text, Deny, Origin{Tools: testNames()})
			_, more := Rules{Deny: denying}.WithTools(nil, nil)
			testkit.Contains(t, notice+strings.Join(more, ""), "has no effect", want)
		})
	}
}

func FuzzNoRuleIsDroppedInSilence(f *testing.F) {
	for _, text := range []string{".env", `Read(".env"), Edit a`, "mcp:a", "read", "Read:", "a[", "'"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []Kind{Allow, Deny} {
			rules, notice := Interpret(text, kind, Origin{Tools: testNames()})
			if len(rules) == 0 && notice == "" || kind == Allow && len(rules) > 1 {
				t.Errorf("%q gives %v and the notice %q", text, rules, notice)
			}
			Rules{Deny: rules}.WithTools([]string{"deploy"}, []string{"shed"})
		}
	})
}
