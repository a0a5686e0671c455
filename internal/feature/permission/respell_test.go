package permission

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/config/access"
	"github.com/pith/pith/internal/testkit"
)

func TestAMisspeltDenyHoldsAndIsNamed(t *testing.T) {
	box := project(t)
	root := box.Dir()
	for _, test := range []struct{ text, spelling, denied string }{
		{".env", "Read(.env)", "Read .env"},
		{"*.pem", "Read(*.pem)", "Read a/b.pem"},
		{"private/**", "Read(private/**)", "cat private/key"},
		{"~/.ssh", "Read(~/.ssh)", "Read ~/.ssh/id"},
		{"*.{pem,key}", "Read(*.{pem,key})", "Read a.key"},
		{`Read(".env")`, "Read(.env)", "Read .env"},
		{`Read('.env')`, "Read(.env)", "Read .env"},
		{`"Read(.env)"`, "Read(.env)", "Read .env"},
		{"Read .env", "Read(.env)", "Read .env"},
		{"read:.env", "Read(.env)", "Read .env"},
		{"Read[.env]", "Read(.env)", "Read .env"},
		{"Read(.env", "Read(.env)", "Read .env"},
		{"Read(path:.env)", "Read(.env)", "Read .env"},
		{`Read(file_path=".env")`, "Read(.env)", "Read .env"},
		{"Read(.env, .npmrc)", "Read(.env) and Read(.npmrc)", "Read .npmrc"},
		{`Read(".env", ".npmrc")`, "Read(.env) and Read(.npmrc)", "Read .npmrc"},
		{"Read(.env), Edit(src/**)", "Read(.env) and Edit(src/**)", "Write src/a.go"},
		{"Write|Edit", "Write and Edit", "Write a"},
		{`Read(.*\.pem$)`, "Read(*.pem)", "Read a.pem"},
		{`Read(private\key)`, "Read(private/key)", "Read private/key"},
		{"Read(" + root + "/.env)", "Read(/" + root + "/.env)", "Read .env"},
		{root + "/.env", "Read(/" + root + "/.env)", "Read .env"},
		{"Edit(/etc/**)", "Edit(//etc/**)", "Write /etc/a"},
		{"Read($HOME/.aws)", "Read(~/.aws)", "Read ~/.aws/config"},
		{"Read(${CLAUDE_PROJECT_DIR}/.env)", "Read(/.env)", "Read .env"},
		{"Raed(.env)", "Read(.env)", "Read .env"},
		{"read_file(.env)", "Read(.env)", "Read .env"},
		{"Shell(rm *)", "Bash(rm *)", "rm a"},
		{"Shell", "Bash", "true"},
		{"shell", "Bash", "true"},
		{"wirte", "Write", "Write a"},
		{`Bash("rm *")`, "Bash(rm *)", "rm a"},
		{"Bash(command:rm *)", "Bash(rm *)", "rm a"},
		{"Bash(rm)", "Bash(rm *)", "rm a"},
		{"Bash(git push: *)", "Bash(git push *)", "git push origin"},
		{`Bash(^git\s+push.*)`, "Bash(git push*)", "git push origin"},
		{"Bash: git push *", "Bash(git push *)", "git push origin"},
		{"git push", "Bash(git push *)", "git push origin"},
		{"rm -rf *", "Bash(rm -rf *)", "rm -rf a"},
		{"find . -delete", "Bash(find . -delete *)", "find . -delete"},
		{"sudo", "Bash(sudo *)", "sudo ls"},
		{"private", "Read(private)", "Read private/key"},
		{"WebFetch(https://a.example/x)", "WebFetch(domain:a.example)", "WebFetch https://a.example/y"},
		{"Fetch(domain:a.example)", "WebFetch(domain:a.example)", "WebFetch https://a.example/y"},
		{"mcp:shed:dig", "mcp__shed__dig", "mcp__shed__dig x"},
		{"mcp_shed_dig", "mcp__shed__dig", "mcp__shed__dig x"},
		{"mcp__sehd__dig", "mcp__shed__dig", "mcp__shed__dig x"},
		{"shed", "mcp__shed", "mcp__shed__dig x"},
	} {
		t.Run(strings.ReplaceAll(test.text, root, "ROOT"), func(t *testing.T) {
			denying, notice := access.Interpret(test.text, access.Deny, access.Origin{Root: root})
			rules, more := access.Rules{Deny: denying}.WithTools(nil, []string{"shed"})
			testkit.Contains(t, notice+strings.Join(more, ""), test.spelling)
			policy := policyOf(t, box, access.Open, "")
			policy.Rules = rules
			testkit.Equal(t, policy.newJudge(t.Context(), box).decide(useOf(test.denied), false).Kind, access.Deny)

			allowing, _ := access.Interpret(test.text, access.Allow, access.Origin{Root: root})
			policy = policyOf(t, box, access.DontAsk, "")
			policy.Rules, _ = access.Rules{Allow: allowing}.WithTools(nil, []string{"shed"})
			for _, rule := range policy.Allow {
				testkit.Equal(t, rule.Text, test.text)
			}
		})
	}
}

func TestARuleThatIsSpeltWellGetsNoNotice(t *testing.T) {
	root := project(t).Dir()
	for _, text := range []string{
		"Read(.env)", "read(./.env)", "Read", "bash", "MultiEdit", "Edit(/src/**)", "Edit(/bin/**)", "Edit(/tmp/**)", "Read(//etc/passwd)", "Read(~/.ssh/**)",
		"Read(*.{pem,key})", "Read(*)", "Read(app/[id]/**)", "Read(my notes.txt)", "Read(limit:5)", "Bash(git push:*)", "Bash(git push)", "Bash(rm -rf .*)",
		`Bash(echo "a, b" | sh)`, `Bash("a" "b")`, "Bash(command -v:*)", "Bash(echo $(date))", "WebFetch(domain:*.a.example)", "WebFetch(a.example)", "mcp__shed",
		"mcp__shed__*", "mcp__pond__fill", "mcp__my.server__dig", "NotebookEdit", "NotebookEdit(a.ipynb)", "Task(Plan)", "Skill(a:b)", "deploy", "tool_search", "Web*", "*",
	} {
		t.Run(text, func(t *testing.T) {
			denying, notice := access.Interpret(text, access.Deny, access.Origin{Root: root})
			rules, more := access.Rules{Deny: denying}.WithTools([]string{"deploy"}, []string{"shed"})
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
			denying, notice := access.Interpret(text, access.Deny, access.Origin{})
			_, more := access.Rules{Deny: denying}.WithTools(nil, nil)
			testkit.Contains(t, notice+strings.Join(more, ""), "has no effect", want)
		})
	}
}

func FuzzNoRuleIsDroppedInSilence(f *testing.F) {
	for _, text := range []string{".env", `Read(".env"), Edit a`, "mcp:a", "read", "Read:", "a[", "'"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range []access.Kind{access.Allow, access.Deny} {
			rules, notice := access.Interpret(text, kind, access.Origin{})
			if len(rules) == 0 && notice == "" || kind == access.Allow && len(rules) > 1 {
				t.Errorf("%q gives %v and the notice %q", text, rules, notice)
			}
			access.Rules{Deny: rules}.WithTools([]string{"deploy"}, []string{"shed"})
		}
	})
}
