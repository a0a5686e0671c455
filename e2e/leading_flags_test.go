package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestASubcommandRunsAfterFlags(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"--agent-dir D mcp list":                          "shed",
		"--agent-dir=D mcp list --json":                   `"name":"shed"`,
		"--plan --thinking high --agent-dir D mcp list":   "shed",
		"--agent-dir elsewhere mcp list --agent-dir D":    "shed",
		"-nc -t read --agent-dir D --offline doctor":      "MCP server shed",
		"--agent-dir D --model m2 doctor":                 "local/m2",
		"--agent-dir D mcp add pond -- pond-server --all": "D/mcp.json",
		"--agent-dir D mcp":                               "Usage: pith mcp COMMAND",
		"--agent-dir D trust":                             "is trusted",
		"--agent-dir D completion bash":                   "complete -o default",
		"--agent-dir D env list":                          "pith env create",
		"--agent-dir D auth --help":                       "Usage: pith auth COMMAND",
		"--agent-dir D list":                              "package",
		"--agent-dir D help":                              "Other commands:",
		"--help mcp list":                                 "Usage: pith mcp list",
	} {
		t.Run(line, func(t *testing.T) {
			w := newWorld(t)
			w.write("D/models.json", w.modelsJSON())
			w.write("D/mcp.json", `{"mcpServers":{"shed":{"command":"shed-server","enabled":false}}}`)
			o := w.finish(w.command(binary, strings.Fields(line)...))
			Contains(t, o.stdout+o.stderr, want)
			Equal(t, len(w.model.Requests()), 0)
		})
	}
}

func TestAFlagThatASubcommandCannotHonourIsNamed(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		"--sandbox local env up web":  "--sandbox does not go with pith env up",
		"--plan env web":              "--plan does not go with pith env up",
		"-c update":                   "--continue does not go with pith update",
		"--agentdir D mcp list":       "unknown flag --agentdir",
		"--of-an-extension mcp list":  "unknown flag --of-an-extension",
		"--agent-dir D mcp something": "pith mcp has no such command",
	} {
		t.Run(line, func(t *testing.T) {
			w := newWorld(t)
			w.fails(want, strings.Fields(line)...)
			Equal(t, len(w.model.Requests()), 0)
		})
	}
}

func TestTheNameOfASubcommandCanBeAPrompt(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"-p doctor", "--model m2 -p doctor", "--model m2 -- doctor", "--mode json doctor", "--name list -p doctor"} {
		t.Run(line, func(t *testing.T) {
			w := newWorld(t, Say("ok"))
			w.pith(strings.Fields(line)...)
			Equal(t, w.model.Last().Latest(), "doctor")
		})
	}
}

func TestLeadingFlagsDecideWhichServersAreListed(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with(".pi/mcp.json", `{"mcpServers":{"shed":{"command":"shed-server","enabled":false}}}`)
	Contains(t, w.pith("--approve", "mcp", "list").stdout, "shed")
	w.pith("trust")
	Lacks(t, w.pith("--no-approve", "mcp", "list").stdout, "shed")
	Lacks(t, w.pith("--no-mcp", "mcp", "list").stdout, "shed")
}
