package access

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/spelling"
)

// otherNames are what other agents, and people, call the tools. They are in lower case, without "_" and "-".
var otherNames = []struct{ tool, names string }{
	{Bash, "shell sh exec execute run command cmd terminal runshellcommand runcommand executecommand runterminalcmd"},
	{Read, "readfile readfiles fileread view open file path"},
	{Edit, "editfile fileedit modify update replace strreplace applypatch delete"},
	{Write, "writefile filewrite create createfile writetofile"},
	{Grep, "search"},
	{Glob, ""},
	{WebFetch, "webfetch fetch web url http"},
	{WebSearch, "websearch"},
	{Agent, "subagent"},
	{Skill, ""},
}

// lackingTools are Claude Code's, and have no counterpart in pith. A rule about one needs no notice.
var lackingTools = []string{
	"NotebookEdit", "NotebookRead", "BashOutput", "TaskOutput", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree",
	"LSP", "PowerShell", "ToolSearch", "MCPSearch", "ListMcpResourcesTool", "ReadMcpResourceTool",
	"CronCreate", "CronDelete", "CronList", "Monitor", "SendMessage",
}

// toolMeant returns the name in rules of the tool that a name most likely stands for, or "".
func (n ToolNames) toolMeant(name string) string {
	if tool, _, ok := n.Lookup(name); ok {
		return tool
	}
	if strings.ContainsAny(name, `*./\ `) || slices.Contains(lackingTools, name) {
		return ""
	}
	folded := spelling.Fold(name)
	for _, other := range otherNames {
		isSlip := isCapitalized(name) && spelling.IsSlip(folded, other.tool)
		if isSlip || slices.Contains(strings.Fields(other.names), folded) {
			return other.tool
		}
	}
	return ""
}

// respellMCP corrects the separators in the name of a server's tool, as in mcp:server:tool or mcp__server.tool.
func respellMCP(text string) (spelt string, ok bool) {
	if len(text) < len("mcp_x") || !strings.EqualFold(text[:3], "mcp") || !strings.ContainsAny(text[3:4], "_:(") {
		return "", false
	}
	if strings.HasPrefix(text, "mcp__") && (strings.Contains(text, "(") || strings.Contains(text[len("mcp__"):], "__")) {
		return text, true
	}
	parts := strings.FieldsFunc(strings.TrimLeft(text[3:], "_"), func(r rune) bool { return strings.ContainsRune(":./(), ", r) })
	return "mcp__" + strings.Join(parts, "__"), true
}

// WithTools checks the rules against the tools that extensions have brought, and the names of the MCP servers.
// A rule that denies or asks and names none of those is taken as it was most likely meant. Each such rule gets a notice.
func (r Rules) WithTools(tools, servers []string) (checked Rules, notices []string) {
	tools = slices.Concat(tools, lackingTools, []string{"tool_search", "tool_call"})
	for _, other := range otherNames {
		tools = append(tools, other.tool)
	}
	for _, kind := range []Kind{Deny, Ask, Allow} {
		list := checked.List(kind)
		for _, rule := range *r.List(kind) {
			*list = append(*list, rule)
			meant, unknown := rule.guess(tools, servers)
			if !unknown {
				continue
			}
			notice := fmt.Sprintf("%s: the %s rule %.100q names no tool that pith has", rule.Source, kind, rule.Text)
			switch {
			case len(meant) == 0:
				notice += ", and has no effect; the usual ones are Bash, Read, Edit, WebFetch and mcp__server"
			case kind == Allow:
				notice += ", and has no effect; did you mean " + strings.Join(meant, " or ") + "?"
			default:
				notice += ", so it is taken as " + strings.Join(meant, " and ") + "; write the rule that you mean"
				for _, guessed := range parseAll(meant, kind, rule.names) {
					*list = append(*list, guessed.inPlaceOf(rule))
				}
			}
			notices = append(notices, notice)
		}
	}
	return checked, notices
}

// inPlaceOf returns r as if it had been written where another rule was, with the same exceptions.
func (r Rule) inPlaceOf(other Rule) Rule {
	other.Text = r.Text
	other.Tool = r.Tool
	other.Specifier = r.Specifier
	return other
}

// guess reports whether a rule names a tool that does not exist, and returns the rules that it may stand for.
func (r Rule) guess(tools, servers []string) (meant []string, unknown bool) {
	rest := strings.TrimPrefix(r.Text, r.Tool)
	if name, ok := strings.CutPrefix(r.Tool, "mcp__"); ok {
		return guessServer(name, rest, servers)
	}
	if r.IsKnown() || r.reported || r.Names(tools...) {
		return nil, false
	}
	if tool := r.names.toolMeant(r.Tool); tool != "" {
		return []string{tool + rest}, true
	}
	for _, tool := range tools {
		if spelling.IsSlip(r.Tool, tool) {
			return []string{tool + rest}, true
		}
	}
	for _, server := range servers {
		if r.Tool == server || strings.HasPrefix(r.Tool, server+"__") {
			return []string{"mcp__" + r.Text}, true
		}
	}
	if r.Scoped() {
		return nil, true
	}
	return []string{"Bash(" + r.Tool + " *)", "Read(" + r.Tool + ")"}, true
}

// guessServer corrects a server's name only if it is close to one that exists. Any other may be another project's.
func guessServer(name, rest string, servers []string) (meant []string, unknown bool) {
	written, _, _ := strings.Cut(name, "__")
	same := func(a, b string) bool { return strings.ReplaceAll(a, "-", "_") == strings.ReplaceAll(b, "-", "_") }
	if strings.Contains(written, "*") || slices.ContainsFunc(servers, func(server string) bool { return same(server, written) }) {
		return nil, false
	}
	for _, server := range servers {
		if tool, ok := strings.CutPrefix(name, server+"_"); ok && written == name {
			return []string{"mcp__" + server + "__" + tool + rest}, true
		}
		if spelling.IsSlip(written, server) {
			return []string{"mcp__" + server + name[len(written):] + rest}, true
		}
	}
	return nil, false
}
