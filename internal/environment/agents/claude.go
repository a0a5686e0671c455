package agents

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/wildcard"
	"github.com/pith/pith/internal/config/envfile"
)

// claudeRules converts the permissions to the form of Claude Code, which pith shares. In that form, a rule that asks or denies beats
// any rule that allows. In an environment's file, a longer pattern is an exception to a shorter one. Only pith can take those
// exceptions, so they are returned separately.
func (j *Job) claudeRules() (rules, exceptions object) {
	lists := map[string][]string{}
	tools := []struct {
		name  string
		pairs []envfile.Pair
	}{{"Read", j.Read}, {"Edit", j.Edit}, {"Bash", j.Bash}}
	for _, tool := range tools {
		for _, pair := range tool.pairs {
			var except []string
			for _, other := range tool.pairs {
				if isException(other, pair) {
					except = append(except, ruleFor(tool.name, other.Key))
				}
			}
			rule := ruleFor(tool.name, pair.Key)
			lists[pair.Value] = append(lists[pair.Value], rule)
			exceptions = exceptions.with(rule, except)
		}
	}
	for _, decision := range decisions {
		rules = rules.with(decision, lists[decision])
	}
	return rules, exceptions
}

// decisions are the values of a permission rule, from the least strict to the strictest.
var decisions = []string{"allow", "ask", "deny"}

// isException reports whether narrow is less strict than wide, for a part of what wide matches.
func isException(narrow, wide envfile.Pair) bool {
	lessStrict := slices.Index(decisions, narrow.Value) < slices.Index(decisions, wide.Value)
	return lessStrict && len(narrow.Key) >= len(wide.Key) && wildcard.Match(wide.Key, narrow.Key)
}

// ruleFor returns the rule for a tool and a pattern. An absolute path gets two slashes, because in a rule a single slash starts at
// the folder of the settings.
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
	config := j.writeMCPConfig(j.mcpServers(braces, asIs))
	// With "=", the flag does not take the arguments after it for more files.
	args := []string{"--mcp-config=" + config, "--strict-mcp-config"}
	args = append(args, flag("--append-system-prompt-file", j.instructions("CLAUDE.md"))...)
	args = append(args, flag("--model", j.Model)...)
	rules, exceptions := j.claudeRules()
	if exceptions.Object != nil {
		j.Warn("In Claude Code a rule that denies or asks has no exceptions, so these are NOT in force: " + string(exceptions.json()))
	}
	if rules.Object != nil {
		args = append(args, "--settings", j.write("settings.json", object{}.with("permissions", rules).json()))
	}
	if len(j.Skills) > 0 {
		j.write("plugin/.claude-plugin/plugin.json", object{}.with("name", j.Name).json())
		args = append(args, "--plugin-dir="+j.agentPath("plugin"))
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
