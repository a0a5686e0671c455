package permission

import (
	"strings"
	"testing"

	"github.com/pith/pith/internal/permission/access"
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
			denying, notice := access.Interpret(test.text, access.Deny, access.Origin{Root: root, Tools: testDialect().Names()})
			rules, more := access.Rules{Deny: denying}.WithTools(nil, []string{"shed"})
			testkit.Contains(t, notice+strings.Join(more, ""), test.spelling)
			policy := policyOf(t, box, access.Open, "")
			policy.Rules = rules
			testkit.Equal(t, policy.newJudge(t.Context(), box).decide(useOf(test.denied), false).Kind, access.Deny)

			allowing, _ := access.Interpret(test.text, access.Allow, access.Origin{Root: root, Tools: testDialect().Names()})
			policy = policyOf(t, box, access.DontAsk, "")
			policy.Rules, _ = access.Rules{Allow: allowing}.WithTools(nil, []string{"shed"})
			for _, rule := range policy.Allow {
				testkit.Equal(t, rule.Text, test.text)
			}
		})
	}
}
