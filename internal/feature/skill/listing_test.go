package skill_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/feature"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/apptest"
)

func writeSkill(t *testing.T, dir, name, description string) {
	t.Helper()
	folder := filepath.Join(dir, "skills", name)
	NoError(t, os.MkdirAll(folder, 0o700))
	text := "---\ndescription: " + description + "\n---\nThe body of " + name + ".\n"
	NoError(t, os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(text), 0o600))
}

func setWindow(t *testing.T, opts feature.Options, script *Script, tokens int) {
	t.Helper()
	text := fmt.Sprintf(`{"providers": {"test": {"baseUrl": "%s/v1", "models": [{"id": "m", "contextWindow": %d}]}}}`, script.URL, tokens)
	NoError(t, os.WriteFile(filepath.Join(opts.User.Dir, "models.json"), []byte(text), 0o600))
}

func TestThreeHundredSkillsFitASmallWindow(t *testing.T) {
	for name, test := range map[string]struct {
		userDir, projectDir, command string
		// replies reach the last skill, and results are what each gets.
		replies func(dir string) []Reply
		results []string
	}{
		"pith's": {
			userDir: ".pith", projectDir: ".pi", command: "/skill:skill-298",
			replies: func(dir string) []Reply {
				return []Reply{Use("read", `{"path": `+JSON(filepath.Join(dir, "skills/skill-299/SKILL.md"))+`}`)}
			},
			results: []string{"The body of skill-299."},
		},
		"Claude Code's": {
			userDir: ".claude", projectDir: ".claude", command: "/skill-298",
			replies: func(string) []Reply {
				return []Reply{Use("skill", `{"name": "topic299"}`), Use("skill", `{"name": "skill-299"}`)}
			},
			results: []string{"- skill-299: About topic299", "The body of skill-299."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			script := StartScript(t).Always(Say("ok"))
			opts := apptest.Options(t, script, "{}")
			opts.Load.Approve = new(true)
			dir := filepath.Join(opts.User.Home, test.userDir)
			for i := range 300 {
				writeSkill(t, dir, fmt.Sprint("skill-", i), fmt.Sprint("About topic", i, strings.Repeat(" and more", 30)))
			}
			writeSkill(t, filepath.Join(opts.Dir, test.projectDir), "zebra", "Of this project")
			setWindow(t, opts, script, 32768)
			user := apptest.NewUser(t, opts)
			user.Enter("/reload")

			script.Then(test.replies(dir)...)
			user.Enter("go")
			first := script.Requests()[0]
			Contains(t, first.Prompt(), "Of this project", "skill-299")
			if size := len(first.Prompt()); size > 13_000 {
				t.Errorf("the first request has %d bytes", size)
			}
			Contains(t, script.Last().Chat(), test.results...)

			setWindow(t, opts, script, 8192)
			user.Enter("/reload")
			user.Enter(test.command)
			Contains(t, script.Last().Latest(), "The body of skill-298.")
			Equal(t, strings.HasPrefix(script.Last().Prompt(), first.Prompt()), true)
		})
	}
}
