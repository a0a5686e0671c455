package agents

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/config/envfile"
)

// piSyntax escapes what Pi and pith would take for a variable or a command.
func piSyntax(prefix, key string) string {
	prefix = strings.ReplaceAll(prefix, "$", "$$")
	if strings.HasPrefix(prefix, "!") {
		prefix = "$" + prefix
	}
	return braces(prefix, key)
}

func (j *Job) skillFlags() []string {
	args := []string{"--no-skills"}
	for _, name := range j.Skills {
		args = append(args, "--skill", j.agentPath(path.Join(SkillsDir, name)))
	}
	return args
}

func pithArgs(j *Job) []string {
	j.instructions("AGENTS.md", "CLAUDE.md")
	servers := j.mcpServers(piSyntax, func(s envfile.Server, entry object) object {
		return entry.with("exposure", s.Exposure)
	})
	j.writeMCPConfig(servers)
	rules, exceptions := j.claudeRules()
	j.write("settings.json", object{}.with("permissions", rules.with("except", exceptions)).json())
	return slices.Concat([]string{"--overlay", j.SeenAt}, flag("--model", j.Model), j.skillFlags())
}

// piExtension takes the place of Pi's own MCP extension, with one that reads no mcp.json.
const piExtension = `import { createMcpExtension } from "@earendil-works/pi-coding-agent";

export default async function (pi) {
	await createMcpExtension({ loadConfig: () => ({ servers: [], errors: [] }) })(pi);
	for (const [name, config] of Object.entries(%s)) pi.registerMcpServer(name, config);
}
`

func piArgs(j *Job) []string {
	j.warnRulesIgnored()
	j.dropSSE()
	servers := j.mcpServers(piSyntax, func(s envfile.Server, entry object) object {
		return entry.with("exposure", cmp.Or(s.Exposure, "direct"))
	})
	extension := j.write("servers.js", fmt.Appendf(nil, piExtension, servers.json()))
	args := slices.Concat([]string{"-e", extension}, flag("--model", j.Model), j.skillFlags())
	if file := j.instructions("AGENTS.md"); file != "" {
		args = append(args, "--append-system-prompt", file)
		// With that flag Pi ignores the user's APPEND_SYSTEM.md, so it is passed too.
		if own, err := textfile.Read(filepath.Join(j.piDir(), "APPEND_SYSTEM.md")); err == nil {
			args = append(args, "--append-system-prompt", j.write("APPEND_SYSTEM.md", []byte(own)))
		}
	}
	return args
}

func (j *Job) dropSSE() {
	j.Servers = slices.DeleteFunc(j.Servers, func(s envfile.Server) bool {
		if s.SSE {
			j.Warn("The server " + s.Name + " is left out, since this agent does not speak SSE.")
		}
		return s.SSE
	})
}

func (j *Job) piDir() string { return j.folder("PI_CODING_AGENT_DIR", ".pi/agent") }

const piFiles = "models.json keybindings.json AGENTS.md CLAUDE.md SYSTEM.md APPEND_SYSTEM.md prompts themes extensions npm git"

func providerVariables() (names []string) {
	for _, p := range cloud.Providers {
		names = append(names, p.KeyVar, p.BearerVar)
	}
	return append(names, "LLAMA_*", "OLLAMA_HOST", "AZURE_OPENAI_*", "CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_GATEWAY_ID")
}

func piHome(j *Job) Home {
	h := Home{Variables: providerVariables(), Clouds: true}
	h.add(j.piDir(), ".pi/agent", piFiles+" settings.json", "auth.json mcp-auth.json trust.json")
	h.Sessions = []string{".pi/agent/sessions"}
	return h
}

func pithHome(j *Job) Home {
	h := Home{Variables: append(providerVariables(), "EXECUTOR_*"), Clouds: true}
	h.add(j.Dirs[0], ".pith", piFiles+" settings.json", "auth.json mcp-tokens.json trust.json approvals.json permissions.json")
	if len(j.Dirs) > 1 {
		h.add(j.Dirs[1], ".pi/agent", piFiles+" settings.json trust.json", "auth.json")
	}
	h.add(j.claudeDir(), ".claude", claudeFiles, "")
	h.Sessions = []string{".pith/sessions", ".pith/checkpoints"}
	// The state folder has the worktrees of subagents.
	h.SessionVariables = map[string]string{"XDG_STATE_HOME": "state"}
	return h
}
