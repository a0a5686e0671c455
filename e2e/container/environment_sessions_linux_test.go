package container

import (
	"path/filepath"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestSessionsOutlastTheContainerOfAnEnvironment(t *testing.T) {
	model := StartScript(t, Say("Planted."), Say("ok"), Say("ok"))
	d := newDesk(t, "")
	d.write("~/.pith/models.json", `{"providers":{"local":{"baseUrl":"`+model.URL+`/v1","api":"openai-completions","models":[{"id":"m"}]}}}`)
	d.run(pith, "env", "up", "a", "--docker", "-x", "--", "plant beans")
	d.run(pith, "env", "up", "a", "--docker", "-x", "--", "-c", "and now?")
	Contains(t, model.Last().Chat(), "plant beans", "Planted.")

	d.write("../other/a", "1")
	d.dir = d.path("../other")
	d.run(pith, "env", "up", "a", "--docker", "-x", "--", "-c", "and here?")
	Lacks(t, model.Last().Chat(), "plant beans")

	Contains(t, d.run(pith, "env", "delete", "a", "-y"), "~/.pith/env-sessions/a stays")
	stored, err := filepath.Glob(d.path("~/.pith/env-sessions/a/*/sessions/*/*.jsonl"))
	NoError(t, err)
	Equal(t, len(stored), 2)
}

func TestEachAdapterKeepsItsAgentsSessions(t *testing.T) {
	for agent, file := range map[string]string{
		"pi":          "~/.pi/agent/sessions/s",
		"claude-code": "~/.claude/projects/s",
		"codex":       "~/.codex/sessions/s",
		"opencode":    `"$OPENCODE_DB"`,
	} {
		t.Run(agent, func(t *testing.T) {
			d := newDesk(t, "agent: {install: ['true'], name: "+agent+"}")
			d.run(pith, "env", "shell", "a", "--", "-c", "echo remembered >"+file)
			Contains(t, d.run(pith, "env", "shell", "a", "--", "-c", "cat "+file), "remembered")
			d.run(pith, "env", "delete", "a", "-y")
		})
	}
}
