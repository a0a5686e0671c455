package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	. "github.com/pith/pith/internal/testkit"
)

func TestAWholeConfigurationAsPeopleSaveIt(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for folder, save := range map[string]func(string) string{
		"My Files (2) é 日本":  func(text string) string { return "\uFEFF" + crlf(text) },
		`[a] {b,c} *? \d`:    func(text string) string { return strings.TrimSuffix(text, "\n") },
		`-it's "$HOME" #%20`: func(text string) string { return utf16(t, crlf(text)) },
	} {
		t.Run("", func(t *testing.T) {
			w := emptyWorld(t)
			w.model = StartScript(t, Use("read", `{"path":"private.txt"}`), Use("bash", `{"command":"cat open.txt"}`)).Always(Say("ok"))
			w.home = filepath.Join(w.home, folder)
			w.dir = filepath.Join(w.dir, folder)
			w.env = append(w.env, "HOME="+w.home, "PITH_CLAUDE_MANAGED_DIR="+w.path("~/managed"))
			for name, text := range map[string]string{
				"~/.pith/settings.json":               "{\n  // mine\n  \"defaultModel\": \"m2\", /* for now */\n  \"defaultProjectTrust\": \"always\",\n  \"skills\": [\"!~/.pith/skills/old*\"],\n}\n",
				"~/.pith/models.json":                 strings.Replace(w.modelsJSON(), "}]", "},\n]", 1),
				"~/.pith/auth.json":                   "{\"local\": {\"type\": \"api_key\", \"key\": \"sk-1\",},} // mine\n",
				"~/.pith/mcp.json":                    "{\"mcpServers\": {\n\"files\": {\"command\": \"true\", \"enabled\": false},\n}}\n",
				"~/.pith/skills/deploy/SKILL.md":      "---\nname: deploy\ndescription: Ship the café\n---\nRun it.\n",
				"~/.pith/envs/api/env.yaml":           "# mine\ndescription: The café API\naudit:\n  persist: FALSE\n",
				"~/.claude.json":                      "{\"mcpServers\": {\n\"theirs\": {\"command\": \"true\", \"enabled\": false}\n}}\n",
				"~/.claude/commands/plan-it.md":       "---\ndescription: Plan\n---\nPlan\n$ARGUMENTS.\n",
				"~/.claude/agents/critic.md":          "---\nname: critic\ndescription: Finds faults\n---\nBe harsh.\n",
				"~/.pith/skills/older/SKILL.md":       "---\nname: older\ndescription: Left out\n---\nRun it.\n",
				"~/managed/managed-settings.d/a.json": "{\"permissions\": {\"deny\": [\"Read(./private.txt)\",],},}\n",
				".claude/rules/style.md":              "Write tersely.\n",
				".pi/settings.json":                   "{\"prompts\": [\"../mine\",],}\n",
				"mine/review.md":                      "---\ndescription: Review\n---\nReview\n$1.\n",
				"AGENTS.md":                           "Use tabs.\nAlways.\n",
				"CLAUDE.md":                           "@docs/more.md\n",
				"docs/more.md":                        "Test first.\n",
			} {
				w.write(name, save(text))
			}
			w.with("private.txt", "hidden words").write("open.txt", "open words")

			Equal(t, w.pith("-p", "/review x").stdout, "ok\n")
			w.pith("-c", "-p", "/plan-it y")
			r := w.model.Last()
			Equal(t, r.Model+" "+r.HTTP.Header.Get("Authorization"), "m2 Bearer sk-1")
			Contains(t, r.Prompt(), "Use tabs.\nAlways.", "Test first.", "Write tersely.", "Ship the café", "Finds faults")
			Contains(t, r.Chat(), "user: Review\nx.\n", "Read(./private.txt)", "open words", "Plan\ny.")
			Lacks(t, r.Prompt(), "\r", "\uFEFF", "hidden words", "Left out")
			Contains(t, w.pith("mcp", "list").stdout, "files: off", "theirs: off")
			Contains(t, w.pith("env", "list").stdout, "The café API")

			w.write("~/.pith/envs/api/env.yaml", save("audit:\n\tpersist: no\n"))
			w.fails("line 2 is indented with a tab", "env", "show", "api")
		})
	}
}

func TestAFolderWhoseNameIsNotUTF8(t *testing.T) {
	w := newWorld(t, Say("first"), Use("bash", `{"command":"cat here"}`), Say("ok"))
	w.dir = filepath.Join(w.dir, "caf\xe9")
	Need(t, "a file system that takes any name", os.Mkdir(w.dir, 0o700))
	w.with("here", "the same folder").pith("-p", "hi")
	w.pith("-c", "-p", "more")
	Contains(t, w.model.Last().Chat(), "first", "the same folder")
	w.fails("rename it", "trust")
}

func utf16(t *testing.T, text string) string {
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	NoError(t, err)
	return encoded
}
