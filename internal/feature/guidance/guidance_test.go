package guidance_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

type files map[string]string

// create makes a link of a text that starts with "-> ".
func (f files) create(t *testing.T, dir string) {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			NoError(t, os.Symlink(target, path))
		} else {
			NoError(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
}

// rulesIn returns the rules that a request has outside its system prompt.
func rulesIn(r *Request) string {
	return strings.Join(regexp.MustCompile(`RULE-\w+`).FindAllString(r.Chat(), -1), " ")
}

func readPage() Reply { return Use("read", `{"path": "pkg/web/page.go"}`) }

func TestADependencysInstructionsAreNotLoaded(t *testing.T) {
	for _, folder := range []string{"node_modules/lib", "vendor/example.com/lib", ".venv/lib/site-packages/lib"} {
		t.Run(folder, func(t *testing.T) {
			dir := "pkg/" + folder
			script := StartScript(t, Use("read", `{"path": "`+dir+`/code.txt"}`), Say("Done."))
			opts := apptest.Options(t, script, "")
			files{"pkg/AGENTS.md": "RULE-own", dir + "/AGENTS.md": "RULE-agents", dir + "/CLAUDE.md": "RULE-claude", dir + "/code.txt": "x"}.create(t, opts.Dir)
			apptest.NewUser(t, opts).Enter("go")
			Equal(t, rulesIn(script.Last()), "RULE-own")
		})
	}
}

func TestNestedInstructions(t *testing.T) {
	both := files{"pkg/web/AGENTS.md": "RULE-agents", "pkg/web/CLAUDE.md": "RULE-claude"}
	untrusted := func(o *feature.Options) {
		files{".pi/settings.json": "{}"}.create(t, o.Dir)
		o.Load.Approve = new(false)
	}
	for name, test := range map[string]struct {
		files    files
		settings string
		adjust   func(*feature.Options)
		want     string
	}{
		"each folder down":    {files: files{"AGENTS.md": "RULE-top", "pkg/AGENTS.md": "RULE-pkg", "pkg/web/AGENTS.md": "RULE-web", "pkg/db/AGENTS.md": "RULE-db"}, want: "RULE-pkg RULE-web"},
		"beside a CLAUDE.md":  {files: both, want: "RULE-agents RULE-claude"},
		"linked to CLAUDE.md": {files: files{"pkg/AGENTS.md": "RULE-one", "pkg/CLAUDE.md": "-> AGENTS.md"}, want: "RULE-one"},
		"an override":         {files: files{"pkg/AGENTS.md": "RULE-usual", "pkg/AGENTS.override.md": "RULE-override"}, want: "RULE-override"},
		"without trust":       {files: both, adjust: untrusted, want: "RULE-agents"},
		"without Claude Code": {files: both, settings: `{"claudeCode": {"enabled": false}}`, want: "RULE-agents"},
		"--no-context-files":  {files: both, adjust: func(o *feature.Options) { o.Load.NoContextFiles = true }},
		"a link to outside":   {files: files{"../outside.md": "RULE-outside", "pkg/AGENTS.md": "-> ../../outside.md"}},
		"a link to a secret":  {files: files{".env": "RULE-secret", "pkg/AGENTS.md": "-> ../.env"}},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t, readPage(), Use("write", `{"path": "pkg/web/new.go", "content": "x"}`), Say("Done."))
			opts := apptest.Options(t, script, test.settings)
			test.files.create(t, opts.Dir)
			files{"pkg/web/page.go": "package web"}.create(t, opts.Dir)
			if test.adjust != nil {
				test.adjust(&opts)
			}
			apptest.NewUser(t, opts).Enter("go")
			Equal(t, rulesIn(script.Requests()[1]), test.want)
			Equal(t, rulesIn(script.Last()), test.want)
		})
	}
}

func TestNestedInstructionsComeAgainAfterACompaction(t *testing.T) {
	script := StartScript(t, readPage(), Say("Done."), Say("A summary."), readPage(), Say("Done."))
	opts := apptest.Options(t, script, "{}")
	files{"pkg/web/page.go": "package web", "pkg/web/AGENTS.md": "RULE-web"}.create(t, opts.Dir)
	user := apptest.NewUser(t, opts)
	for _, input := range []string{"go", "/compact 0", "again"} {
		user.Enter(input)
	}
	Equal(t, rulesIn(script.Requests()[3]), "")
	Equal(t, rulesIn(script.Last()), "RULE-web")
}
