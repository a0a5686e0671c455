package dialect

import "github.com/pith/pith/tool"

// Lookup stands in for access.NamesOf(tools).Lookup, with the tools of all features.
func Lookup(name string) (theirs, own string, ok bool) { return StandIn().Names().Lookup(name) }

// StandIn is for callers that do not yet give the tools of all features to [New].
func StandIn() *Dialect {
	file := map[string]string{"path": "file_path"}
	edit := map[string]string{"path": "file_path", "oldText": "old_string", "newText": "new_string", "replaceAll": "replace_all"}
	return New([]tool.Tool{
		{Name: "bash", Aliases: []string{"Bash"}},
		{Name: "read", Aliases: []string{"Read"}, ParameterAliases: file},
		{Name: "edit", Aliases: []string{"Edit", "MultiEdit"}, ParameterAliases: edit, Batch: "edits"},
		{Name: "write", Aliases: []string{"Write"}, ParameterAliases: file},
		{Name: "grep", Aliases: []string{"Grep"}, ParameterAliases: map[string]string{"ignoreCase": "-i"}},
		{Name: "find", Aliases: []string{"Glob"}},
		{Name: "ls", Aliases: []string{"LS"}},
		{Name: "web_fetch", Aliases: []string{"WebFetch"}},
		{Name: "web_search", Aliases: []string{"WebSearch"}},
		{Name: "subagent", Aliases: []string{"Agent", "Task"}, ParameterAliases: map[string]string{"agent": "subagent_type", "task": "prompt"}, Batch: "tasks"},
		{Name: "skill", Aliases: []string{"Skill", "SlashCommand"}, ParameterAliases: map[string]string{"name": "skill", "arguments": "args"}},
		{Name: "todo", Aliases: []string{"TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"}, Harmless: true},
		{Name: "question", Aliases: []string{"AskUserQuestion"}, Harmless: true},
		{Name: "task_stop", Aliases: []string{"TaskStop", "KillShell", "KillBash"}, ParameterAliases: map[string]string{"id": "task_id"}, Harmless: true},
	})
}
