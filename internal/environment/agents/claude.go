package agents

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/environment"
)

// claudeRules puts the permissions into the form of Claude Code, which pith shares. There a rule
// that asks or denies beats any that allows, so one for "*" that has exceptions becomes the mode.
// With open, all calls run unless a rule says otherwise, and that must stay so for the other tools.
func (j *Job) claudeRules(open bool) object {
	lists, mode := map[string][]string{}, ""
	var unbounded []string
	for _, kind := range []struct {
		tool  string
		rules []environment.Pair
	}{{"Read", j.Read}, {"Edit", j.Edit}, {"Bash", j.Bash}} {
		excepts := kind.tool != "Read" && slices.ContainsFunc(kind.rules, func(rule environment.Pair) bool { return rule.Value == "allow" })
		bounded := false
		for _, rule := range kind.rules {
			if all := rule.Key == "*" || rule.Key == "**"; all && excepts && rule.Value != "allow" {
				mode, bounded = max(mode, map[string]string{"ask": "default", "deny": "dontAsk"}[rule.Value]), true
			} else {
				lists[rule.Value] = append(lists[rule.Value], kind.tool+"("+patternFor(kind.tool, rule.Key)+")")
			}
		}
		if !bounded {
			unbounded = append(unbounded, kind.tool)
		}
	}
	if mode != "" && open {
		lists["allow"] = append(lists["allow"], unbounded...)
		for _, s := range j.Servers {
			lists["allow"] = append(lists["allow"], "mcp__"+s.Name)
		}
	}
	return object{}.with("defaultMode", mode).with("allow", lists["allow"]).with("ask", lists["ask"]).with("deny", lists["deny"])
}

// patternFor marks an absolute path as one: in a rule, a single slash starts at the settings' folder.
func patternFor(tool, pattern string) string {
	if tool != "Bash" && strings.HasPrefix(pattern, "/") && !strings.HasPrefix(pattern, "//") {
		return "/" + pattern
	}
	return pattern
}

func claudeArgs(j *Job) []string {
	// With "=", the flag does not take the arguments after it for more files.
	args := slices.Concat([]string{"--mcp-config=" + j.writeMCPConfig(j.mcpServers(braces, asIs)), "--strict-mcp-config"},
		flag("--append-system-prompt-file", j.instructions("CLAUDE.md")), flag("--model", j.Model))
	if rules := j.claudeRules(false); rules.Object != nil {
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
	h := Home{Variables: []string{"ANTHROPIC_*", "CLAUDE_CODE_*", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"}}
	h.add(j.claudeDir(), ".claude", claudeFiles, ".credentials.json")
	h.add(j.folder("CLAUDE_CONFIG_DIR", ""), "", "", ".claude.json")
	return h
}
