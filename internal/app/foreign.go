package app

// insteadOf says how to do in pith what a command of another agent does, if pith has no command
// for that. It returns "" for any other name. The commands that pith does have carry their aliases.
func insteadOf(name string) string {
	switch name {
	case "add", "mention", "read", "read-only":
		return "Name a file in your prompt with @, and the model reads it"
	case "drop":
		return "/delete takes messages out of the context, and /compact summarizes them"
	case "run", "test", "lint", "git", "commit":
		return "!COMMAND runs a command, and /goal sets a check that must pass"
	case "ask", "architect":
		return "/plan has the model work without changing anything"
	case "code":
		return "/plan off lets the model change files again"
	case "chat", "save", "load":
		return "Every session is saved: /name names this one, and /resume finds another"
	case "editor", "paste", "details", "terminal-setup":
		return "pith has keys for such things, which /hotkeys lists"
	case "doctor":
		return "!pith doctor checks the set-up, and says what to do about a fault"
	case "add-dir":
		return "The setting permissions.additionalDirectories names more folders for the rules"
	case "tools":
		return "/context shows the tools that the model has"
	}
	return ""
}
