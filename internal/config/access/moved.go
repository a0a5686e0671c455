package access

// orStandIn supplies the names for callers that give none yet. It goes when all of them use config.WithTools.
func (n ToolNames) orStandIn() ToolNames {
	if n != nil {
		return n
	}
	return standIn
}

var standIn = ToolNames{
	{"bash", []string{Bash}},
	{"read", []string{Read}},
	{"edit", []string{Edit, "MultiEdit"}},
	{"write", []string{Write}},
	{"grep", []string{Grep}},
	{"find", []string{Glob}},
	{"ls", []string{LS}},
	{"web_fetch", []string{WebFetch}},
	{"web_search", []string{WebSearch}},
	{"subagent", []string{Agent, "Task"}},
	{"skill", []string{Skill, "SlashCommand"}},
	{"todo", []string{"TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"}},
	{"question", []string{"AskUserQuestion"}},
	{"task_stop", []string{"TaskStop", "KillShell", "KillBash"}},
}
