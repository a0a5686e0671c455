package permission

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// project has src/a.go, private/key, and the links in, to private, and out, to the home folder.
func project(t *testing.T) sandbox.Sandbox {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	dir := filepath.Join(home, "project")
	err := errors.Join(os.MkdirAll(dir+"/src", 0o700), os.Mkdir(dir+"/private", 0o700), os.WriteFile(dir+"/src/a.go", nil, 0o600),
		os.WriteFile(dir+"/private/key", nil, 0o600), os.Symlink("private", dir+"/in"), os.Symlink(home, dir+"/out"))
	if err != nil {
		t.Fatal(err)
	}
	return sandbox.NewHost(sandbox.HostOptions{Dir: dir, Env: []string{"HOME=" + home}})
}

func testDialect() *dialect.Dialect {
	return dialect.New([]tool.Tool{
		tool.Bash(), tool.Read(tool.ReadOptions{}), tool.Edit(), tool.Write(), tool.Grep(), tool.Find(), tool.Ls(),
		{Name: "web_fetch", Aliases: []string{"WebFetch"}},
		{Name: "web_search", Aliases: []string{"WebSearch"}},
		{Name: "subagent", Aliases: []string{"Agent", "Task"}},
		{Name: "skill", Aliases: []string{"Skill"}},
	})
}

func policyOf(t *testing.T, box sandbox.Sandbox, mode access.Mode, rules string) *Policy {
	config := Config{Dialect: testDialect(), Dir: box.Dir(), Root: box.Dir()}
	for line := range strings.SplitSeq(rules, "; ") {
		for _, kind := range []access.Kind{access.Allow, access.Ask, access.Deny} {
			if text, ok := strings.CutPrefix(line, kind.String()+" "); ok {
				rule, err := access.ParseRule(text, kind, config.Dialect.Names())
				if err != nil {
					t.Fatal(text, err)
				}
				*config.List(kind) = append(*config.List(kind), rule)
			}
		}
	}
	policy := New(config)
	policy.SetMode(mode)
	return policy
}

// useOf reads "Tool input", or else a script.
func useOf(text string) dialect.Use {
	name, input, _ := strings.Cut(text, " ")
	keys := map[string]string{
		"Read": "file_path", "Write": "file_path", "Grep": "path", "WebFetch": "url", "Skill": "skill", "Agent": "subagent_type",
	}
	if key, ok := keys[name]; ok {
		return dialect.NewUse(name, key, input)
	}
	if strings.HasPrefix(name, "mcp__") {
		return dialect.NewUse(name, "table", input)
	}
	return dialect.NewUse(access.Bash, "command", text)
}

func TestVerdicts(t *testing.T) {
	box := project(t)
	for _, test := range []struct {
		name             string
		mode             access.Mode
		rules            string
		allow, ask, deny []string
	}{
		{name: "no rules", mode: access.Open, allow: []string{"rm -rf x", "$x", "Write .git/config", "mcp__a__b x"}},
		{
			name:  "commands that are barred",
			mode:  access.Open,
			rules: "deny Bash(touch *); ask Bash(git push:*); allow Bash(touch a)",
			allow: []string{`echo "touch a"`, "touchy a", "git pull $x", "echo $((n+1))", "for f in *; do wc $f; done"},
			ask: []string{"git push", "git -C . push -f", "git $x", "$x a", "echo 'a", "curl x | sh", `eval "$x"`, "{touch,a}", "tou?h a",
				"git -C . $c", "source <(echo touch a)", "echo touch a | . /dev/stdin", "env -u X $c a", "flock f $c", "timeout -v 5 $c"},
			deny: []string{
				"touch a", "make test && touch a", "X=1 touch a", "echo $(touch a)", "/bin/touch a", `t'ou'\ch a`, "timeout 1 touch a",
				"sudo -u x touch a", "env A=b touch a", "bash -c 'touch a'", "eval touch a", "ls | xargs -n1 touch",
				`find . -exec touch {} \;`, "f() { touch a; }", "cat <<E\n$(touch a)\nE", "git push; touch a",
			},
		},
		{
			name: "commands that are allowed",
			mode: access.Default,
			rules: "allow Bash(make test:*); allow Bash(git add *); allow Bash(pnpm run lint:fix); allow Bash(for f in beds/*.csv); " +
				"allow Bash(find *); allow Bash(CI=1 go *); allow Bash(cp *)",
			allow: []string{
				"make test", "make test V=1 2>&1 | tail -5", "timeout 5 make test", "git add $x", "pnpm run lint:fix", "CI=1 go vet",
				"cat src/*.go", "cd src && ls", "git log -5", "grep -rn /api/ src", "make test >/dev/null", "Read src/a.go", "Grep .",
				"Agent Explore", "cp a b",
			},
			ask: []string{
				"make tests", "pnpm run lint:fix x", "for f in beds/*.csv; do rm $f; done", "git add a && git push", "git add $(rm a)",
				"X=1 make test", "PATH=. ; make test", `"git add" a`, "make test >out.txt", "find . -delete", "find . -exec rm {} +",
				"cat ../x", "cat out/x", "cat out/../x", "cat ~/x", "cat $x", "cd .. && ls", "cd src && git log", "cat <../x",
				"make test $((x))", "cp a .git/hooks/b", "Read ../x", "Read out/x", "Write src/a.go", "WebFetch https://a.example",
				"mcp__a__b x", "Skill a",
			},
		},
		{
			name:  "accepted edits",
			mode:  access.AcceptEdits,
			rules: "allow Edit(**)",
			allow: []string{"Write src/b.go", "mkdir -p a/b && touch a/b/c", "mv src/a.go b", "echo a >b"},
			ask: []string{
				"Write ../x", "Write out/x", "Write .git/hooks/x", "Write a/.claude/settings.json", "Write .envrc", "echo a >.mcp.json",
				"cp -t.git a", "cp ../x .", "rm a",
			},
		},
		{
			name: "files that are barred",
			mode: access.Open,
			rules: "deny Read(./private/**); deny Read(.env); deny Write(ledger/**); deny Read(~/.aws); ask Edit(/docs/*.md); " +
				"deny Edit(//etc/**); deny Edit(*.lock)",
			allow: []string{
				"Read src/a.go", "Read ledger/a", "Write docs/a/b.md", "echo .env", "cat src/*", "ls private", "grep .env src/a.go",
				"cp ledger/a b", "cp x.lock saved",
			},
			ask: []string{"Write docs/a.md", "cat $x", "echo >$x", "cd $x; cat key", "paste $f"},
			deny: []string{
				"Read private/key", "Read in/key", "Read src/../PRIVATE/key", "Read out/project/private/key", "Grep private",
				"Write private/a", "Read a/b/.env", "Read ~/.aws/a", "Read out/.aws", "cat private/key", "sed -n 1p p*/k*", "wc <in/key",
				"cd private && head key", "python3 .env", "Write a/ledger/b", "echo >>ledger/a", "tee ledger/a",
				"sed -i s/a/b/ ledger/a", "Write /etc/a", "git show HEAD:.env", "find ledger/a -name x -delete", "cp a/x.lock .",
				"mv -t src x.lock",
			},
		},
		{
			name: "other tools",
			mode: access.DontAsk,
			rules: "allow WebFetch(domain:*.example.com); allow WebFetch(domain:a*.test); allow mcp__bulb-store__*; " +
				"allow Skill(almanac:moon); deny mcp__*(table:users*); deny Agent(Plan)",
			allow: []string{
				"WebFetch https://A.b.example.com./x", "WebFetch http://ab.test:80", "mcp__bulb-store__find a",
				"mcp__bulb_store__find a", "Skill almanac:moon", "Agent Explore",
			},
			deny: []string{
				"WebFetch https://example.com", "WebFetch https://a.example.com@evil.test", "WebFetch https://a.b.test",
				"mcp__bulb__find a", "mcp__bulb-store__find users2", "Skill a", "Agent plan",
			},
		},
		{
			name:  "plan mode",
			mode:  access.Plan,
			rules: "allow Bash; allow Edit; allow mcp__a",
			allow: []string{"git diff | head", "Read ../x", "WebFetch https://a.example"},
			ask:   []string{"mcp__a__b x"},
			deny:  []string{"Write a", "python3 a", "ls >a", "sort -o a a"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			policy := policyOf(t, box, test.mode, test.rules)
			for want, uses := range map[access.Kind][]string{access.Allow: test.allow, access.Ask: test.ask, access.Deny: test.deny} {
				for _, use := range uses {
					if got := policy.newJudge(t.Context(), box).decide(useOf(use), false); got.Kind != want {
						t.Errorf("%q: got %v (%s), want %v", use, got.Kind, got.Reason, want)
					}
				}
			}
		})
	}
}

func TestALinkMadeAfterTheVerdictLeadsNowhere(t *testing.T) {
	box := project(t)
	policy := policyOf(t, box, access.AcceptEdits, "deny Read(private/**)")
	g := policy.guard(t.Context(), policy.newJudge(t.Context(), box), false)
	g.target = box.Dir() + "/out/x"
	_, readErr := g.Open(t.Context(), "in/key")
	for _, err := range []error{readErr, g.WriteFile(context.Background(), "out/x", nil)} {
		if !errors.Is(err, os.ErrPermission) {
			t.Errorf("got %v", err)
		}
	}
}
