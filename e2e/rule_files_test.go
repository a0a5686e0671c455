//go:build linux

package e2e

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// resultAndNotices runs one call with -p, and returns what the model and the user are told.
func (w *world) resultAndNotices(call Reply, args ...string) (result, notices string) {
	w.t.Helper()
	w.model.Then(call, Say("ok"))
	notices = w.pith(append(args, "-p", "go")...).stderr
	return w.model.Last().Latest(), notices
}

func TestTheRulesOfOuterFoldersHoldInASubfolder(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, file, rule, secret, asNamed string }{
		{"a name, at the root", ".pi/settings.json", "Read(.env)", ".env", "../../.env"},
		{"a name, in the subfolder", ".pi/settings.json", "Read(.env)", "app/src/.env", ".env"},
		{"a relative path", ".pi/settings.json", "Read(./keys/**)", "keys/a", "../../keys/a"},
		{"a path from the root", ".pi/settings.json", "Read(/keys/**)", "keys/a", "../../keys/a"},
		{"a relative path, in a folder between", "app/.pi/settings.json", "Read(config/prod.json)", "app/config/prod.json", "../config/prod.json"},
		{"a path from a folder between", "app/.pi/settings.json", "Read(/keys)", "app/keys/a", "../keys/a"},
		{"a path that leads up", "app/.pi/settings.json", "Read(../keys/**)", "keys/a", "../../keys/a"},
		{"Claude Code's folder between", "app/.claude/settings.json", "Read(config/prod.json)", "app/config/prod.json", "../config/prod.json"},
		{"a path from the root, in the user's file", "~/.pith/settings.json", "Read(/keys/**)", "keys/a", "../../keys/a"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t).with(test.file, `{"permissions":{"deny":[`+JSON(test.rule)+`]}}`).with(test.secret, "SECRET").with("app/src/open", "OPEN")
			w.git("init", "-q")
			w.dir = w.path("app/src")
			for _, trust := range []string{"--approve", "--no-approve"} {
				Contains(t, w.outcomeOf("go", readCall(test.asNamed), trust), "denies it")
			}
			Contains(t, w.outcomeOf("go", readCall("open")), "OPEN")
		})
	}
	t.Run("outside a repository", func(t *testing.T) {
		w := newWorld(t).with(".pi/settings.json", `{"permissions":{"deny":["Read(.env)"]}}`).with(".env", "SECRET").with("src/a", "")
		w.dir = w.path("src")
		result, notices := w.resultAndNotices(readCall("../.env"))
		Contains(t, result, "denies it")
		Equal(t, notices, "")
	})
}

func TestWhatAnOuterFolderAllowsNeedsTrust(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with(".pi/settings.json", `{"permissions":{"allow":["Bash(touch *)"]}}`).with("src/a", "")
	w.git("init", "-q")
	w.dir = w.path("src")
	result, notices := w.resultAndNotices(bashCall("touch b"), "--permission-mode", "dontAsk")
	Contains(t, result, "no rule allows it")
	Contains(t, notices, "not loading .pi/settings.json")
	Contains(t, w.pith("trust").stdout, "Bash(touch *)")
	w.outcomeOf("go", bashCall("touch b"), "--permission-mode", "dontAsk")
	Equal(t, w.has("b"), true)

	w.write("../.pi/settings.json", `{"permissions":{"allow":["Bash"]}}`)
	result, notices = w.resultAndNotices(bashCall("touch c"), "--permission-mode", "dontAsk")
	Contains(t, result, "no rule allows it")
	Contains(t, notices, "you have not approved")
}

func TestTheSandboxOfAnOuterFolderHoldsInASubfolder(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t).with(".pi/settings.json", `{"sandbox":{"use":"local","denied":["src/key"]}}`).with("src/key", "SECRET").with("src/open", "OPEN")
	w.git("init", "-q")
	w.dir = w.path("src")
	result := w.outcomeOf("go", bashCall("cat open key"), "--approve")
	Contains(t, result, "OPEN")
	Lacks(t, result, "SECRET")
}

func TestAMisplacedDenyHoldsAndIsNamed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, settings, notice string }{
		{"a bare path", `{"permissions":{"deny":[".env"]}}`, "is taken as Read(.env)"},
		{"a bare name", `{"permissions":{"deny":["cat"]}}`, "is taken as Bash(cat *)"},
		{"a capital", `{"permissions":{"Deny":["Read(.env)"]}}`, "permissions.Deny is taken as permissions.deny"},
		{"another word", `{"permissions":{"blocked":["Read(.env)"]}}`, "is taken as permissions.deny"},
		{"a misspelt group", `{"permission":{"deny":["Read(.env)"]}}`, "permission.deny is taken as permissions.deny"},
		{"no group", `{"deny":["Read(.env)"]}`, "deny is taken as permissions.deny"},
		{"a dotted key", `{"permissions.deny":["Read(.env)"]}`, `inside one "permissions"`},
		{"an old key", `{"ignorePatterns":[".env"]}`, "is taken as permissions.deny"},
		{"a repeated list", `{"permissions":{"deny":["Read(.env)"],"deny":["Read(a)"]}}`, `write "deny" once`},
		{"a repeated group", `{"permissions":{"deny":["Read(.env)"]},"permissions":{}}`, `write "deny" once`},
		{"by tool", `{"permission":{"read":{".env":"deny"}}}`, `write "deny": ["Read(.env)"]`},
		{"a text for a list", `{"permissions":{"deny":"Read(.env)"}}`, ""},
	} {
		for _, file := range []string{"~/.pith/settings.json", "~/.claude/settings.json", ".pi/settings.json", ".claude/settings.json"} {
			t.Run(test.name+" in "+file, func(t *testing.T) {
				w := newWorld(t).with(file, test.settings).with(".env", "SECRET")
				result, notices := w.resultAndNotices(bashCall("cat .env"))
				Contains(t, result, "denies it")
				Contains(t, notices, test.notice)
				Lacks(t, notices, "unknown:")
			})
		}
	}
	for _, file := range []string{".pith/settings.json", ".pi/settings.local.json"} {
		t.Run("the file "+file, func(t *testing.T) {
			w := newWorld(t).with(file, `{"permissions":{"deny":["Read(.env)"]}}`).with(".env", "SECRET")
			result, notices := w.resultAndNotices(readCall(".env"))
			Contains(t, result, "denies it")
			Contains(t, notices, "belong in .pi/settings.json")
		})
	}
}

func TestWhatCannotBeUsedInPermissionsIsNamed(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, file, settings, notice string }{
		{"a misspelt allow", "~/.pith/settings.json", `{"permissions":{"Allow":["Bash"]}}`, `permissions.Allow has no effect; write "allow"`},
		{"an allow of no tool", "~/.pith/settings.json", `{"permissions":{"allow":["Shell(touch *)"]}}`, "did you mean Bash(touch *)?"},
		{"an unknown key", "~/.claude/settings.json", `{"permissions":{"rules":["Bash"]}}`, "permissions.rules has no effect"},
		{"an exception to nothing", "~/.pith/settings.json", `{"permissions":{"except":{"Bash(a)":["Bash"]}}}`, `the exceptions to "Bash(a)"`},
		{"a broken file without trust", ".pi/settings.json", `{"permissions":{"deny":["Read(.env)"`, "are not all in force"},
		{"a hook's condition", "~/.claude/settings.json", `{"hooks":{"Stop":[{"command":"true","if":"Shell(a)"}]}}`, "did you mean Bash(a)?"},
		{"a guard in one of Pi's skills", "~/.pith/skills/a/SKILL.md", "---\ndescription: A\ndisallowed-tools: Bash\n---\nA", "disallowed-tools has no effect"},
		{"misspelt hooks", "~/.claude/settings.json", `{"Hooks":{}}`, "Hooks has no effect"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t).with(test.file, test.settings)
			result, notices := w.resultAndNotices(bashCall("touch a"), "--permission-mode", "dontAsk")
			Contains(t, result, "no rule allows it")
			Contains(t, notices, test.notice)
		})
	}
}

func TestAMisspeltGuardInFrontMatterHolds(t *testing.T) {
	t.Parallel()
	for name, header := range map[string]string{
		"underscores":  "disallowed_tools: Read(.env)",
		"a capital":    "Disallowed-Tools: Read(.env)",
		"a bare path":  "disallowed-tools: .env",
		"quotes":       `disallowed-tools: Read(".env")`,
		"another name": "disallowed-tools: view",
		"two keys":     "disallowed-tools: Write\ndisallowedTools: Read(.env)",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t).with("~/.claude/commands/look.md", "---\n"+header+"\n---\nLook.").with(".env", "SECRET")
			Contains(t, w.outcomeOf("/look", readCall(".env")), "denies it")
		})
	}
}
