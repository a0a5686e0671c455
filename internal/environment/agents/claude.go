package agents

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/wildcard"
	"github.com/pith/pith/internal/environment"
)

// claudeRules puts the permissions into the form of Claude Code, which pith shares. There a rule that
// asks or denies beats any that allows. In the file, a longer pattern is an exception, and only pith can take those.
func (j *Job) claudeRules() (rules, exceptions object) {
	lists := map[string][]string{}
	strength := []string{"allow", "ask", "deny"}
	for i, pairs := range [][]environment.Pair{j.Read, j.Edit, j.Bash} {
		tool := []string{"Read", "Edit", "Bash"}[i]
		for _, pair := range pairs {
			var except []string
			for _, other := range pairs {
				if len(other.Key) >= len(pair.Key) && slices.Index(strength, other.Value) < slices.Index(strength, pair.Value) && wildcard.Match(pair.Key, other.Key) {
					except = append(except, ruleFor(tool, other.Key))
				}
			}
			lists[pair.Value], exceptions = append(lists[pair.Value], ruleFor(tool, pair.Key)), exceptions.with(ruleFor(tool, pair.Key), except)
		}
	}
	return rules.with("allow", lists["allow"]).with("ask", lists["ask"]).with("deny", lists["deny"]), exceptions
}

// ruleFor marks an absolute path as one: in a rule, a single slash starts at the settings' folder.
func ruleFor(tool, pattern string) string {
	switch {
	case tool == "Bash", strings.HasPrefix(pattern, "//"):
	case pattern == "*":
		pattern = "//**"
	case strings.HasPrefix(pattern, "/"):
		pattern = "/" + pattern
	}
	return tool + "(" + pattern + ")"
}

func claudeArgs(j *Job) []string {
	// With "=", the flag does not take the arguments after it for more files.
	args := slices.Concat([]string{"--mcp-config=" + j.writeMCPConfig(j.mcpServers(braces, asIs)), "--strict-mcp-config"},
		flag("--append-system-prompt-file", j.instructions("CLAUDE.md")), flag("--model", j.Model))
	rules, exceptions := j.claudeRules()
	if exceptions.Object != nil {
		j.Warn("In Claude Code a rule that denies or asks has no exceptions, so these are NOT in force: " + string(exceptions.json()))
	}
	if rules.Object != nil {
		args = append(args, "--settings", j.write("settings.json", object{}.with("permissions", rules).json()))
	}
	if len(j.Skills) > 0 {
		j.write("plugin/.claude-plugin/plugin.json", object{}.with("name", j.Name).json())
		args = append(args, "--plugin-dir="+j.seen("plugin"))
	}
	return args
}

const claudeFiles = "settings.json CLAUDE.md keybindings.json rules commands agents output-styles hooks"

func (j *Job) claudeDir() string { return j.folder("CLAUDE_CONFIG_DIR", ".claude") }

func claudeHome(j *Job) Home {
	h := Home{
		Variables: []string{"ANTHROPIC_*", "CLAUDE_CODE_*", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"},
		Services:  []string{"https://api.anthropic.com", "https://platform.claude.com"},
	}
	h.add(j.claudeDir(), ".claude", claudeFiles, ".credentials.json")
	h.add(j.folder("CLAUDE_CONFIG_DIR", ""), "", "", ".claude.json")
	h.Sessions = []string{".claude/projects"}
	return h
}
