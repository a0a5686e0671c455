package keys

import "strings"

// The groups of [Map.Help]. Actions of pickers have none.
const (
	moving  = "Moving"
	editing = "Editing"
	sending = "Sending"
	models  = "Models"
	general = "General"
)

// A definition is an action that pith carries out.
type definition struct {
	action Action
	// keys are the default keys, normalized and separated by spaces.
	keys string
	// oldName is the name that early versions of Pi gave the action.
	oldName     string
	group       string
	description string
}

// definitions returns every action, in the order of the help. The columns of the table are
// those of [definition]: action, keys, old name, group and description.
func definitions() []definition {
	return []definition{
		{"tui.input.submit", "enter", "submit", sending, "Send; during a run, steer it"},
		{"tui.input.newLine", "shift+enter ctrl+j", "newLine", sending, "Start a new line"},
		{"app.message.followUp", "alt+enter", "followUp", sending, "Queue for when the run ends"},
		{"app.message.dequeue", "alt+up", "dequeue", sending, "Take queued messages back"},
		{"app.interrupt", "escape", "interrupt", sending, "Stop the run"},
		{"app.thinking.end", "ctrl+n", "", sending, "End the thinking, and have the model answer now"},
		{"app.tools.background", "ctrl+b", "", sending, "Move the running command to the background"},

		{"tui.editor.cursorUp", "up", "cursorUp", moving, "Row up; from the top, an older prompt"},
		{"tui.editor.cursorDown", "down", "cursorDown", moving, "Row down; from the bottom, a newer prompt"},
		{"tui.editor.cursorLeft", "left ctrl+b", "cursorLeft", moving, "Character left"},
		{"tui.editor.cursorRight", "right ctrl+f", "cursorRight", moving, "Character right"},
		{"tui.editor.cursorWordLeft", "alt+left ctrl+left alt+b", "cursorWordLeft", moving, "Word left"},
		{"tui.editor.cursorWordRight", "alt+right ctrl+right alt+f", "cursorWordRight", moving, "Word right"},
		{"tui.editor.cursorLineStart", "home ctrl+a", "cursorLineStart", moving, "Start of the line"},
		{"tui.editor.cursorLineEnd", "end ctrl+e", "cursorLineEnd", moving, "End of the line"},
		{"tui.editor.jumpForward", "ctrl+]", "jumpForward", moving, "On to the character typed next"},
		{"tui.editor.jumpBackward", "ctrl+alt+]", "jumpBackward", moving, "Back to the character typed next"},
		{"tui.editor.pageUp", "pageup ctrl+pageup", "pageUp", moving, "Page up in the draft"},
		{"tui.editor.pageDown", "pagedown ctrl+pagedown", "pageDown", moving, "Page down in the draft"},
		{"tui.editor.historyPrevious", "", "", moving, "Older prompt"},
		{"tui.editor.historyNext", "", "", moving, "Newer prompt"},
		{"tui.editor.historySearch", "ctrl+r", "", moving, "Search earlier prompts"},

		{"tui.input.tab", "tab", "tab", editing, "Complete a command or path"},
		{"tui.editor.deleteCharBackward", "backspace shift+backspace", "deleteCharBackward", editing, "Delete the character before"},
		{"tui.editor.deleteCharForward", "delete shift+delete ctrl+d", "deleteCharForward", editing, "Delete the character after"},
		{"tui.editor.deleteWordBackward", "ctrl+w alt+backspace", "deleteWordBackward", editing, "Cut the word before"},
		{"tui.editor.deleteWordForward", "alt+d alt+delete", "deleteWordForward", editing, "Cut the word after"},
		{"tui.editor.deleteToLineStart", "ctrl+u", "deleteToLineStart", editing, "Cut to the start of the line"},
		{"tui.editor.deleteToLineEnd", "ctrl+k", "deleteToLineEnd", editing, "Cut to the end of the line"},
		{"tui.editor.yank", "ctrl+y", "yank", editing, "Put back the last cut"},
		{"tui.editor.yankPop", "alt+y", "yankPop", editing, "Swap it for an earlier cut"},
		{"tui.editor.undo", "ctrl+-", "undo", editing, "Undo"},
		{"app.clipboard.pasteImage", "ctrl+v", "pasteImage", editing, "Paste an image or text"},
		{"app.editor.external", "ctrl+g", "externalEditor", editing, "Edit the draft in your editor"},

		{"app.model.select", "ctrl+l", "selectModel", models, "Choose a model"},
		{"app.model.cycleForward", "ctrl+p", "cycleModelForward", models, "Next model"},
		{"app.model.cycleBackward", "ctrl+shift+p", "cycleModelBackward", models, "Previous model"},
		{"app.thinking.cycle", "shift+tab", "cycleThinkingLevel", models, "Next thinking level"},

		{"app.thinking.toggle", "ctrl+t", "toggleThinking", general, "Show or hide thinking"},
		{"app.tools.expand", "ctrl+o", "expandTools", general, "Read tool output in full"},
		{"app.message.copy", "ctrl+x", "", general, "Copy the last reply"},
		{"app.session.new", "", "newSession", general, "Start a new session"},
		{"app.session.resume", "", "resume", general, "Resume a session"},
		{"app.session.tree", "", "tree", general, "Open the session's tree"},
		{"app.session.fork", "", "fork", general, "Fork the session"},
		{"app.clear", "ctrl+c", "clear", general, "Clear the draft; twice, quit"},
		{"app.exit", "ctrl+d", "exit", general, "Quit, if the draft is empty"},
		{"app.suspend", "ctrl+z", "suspend", general, "Suspend to the shell"},

		{action: "tui.select.up", keys: "up", oldName: "selectUp"},
		{action: "tui.select.down", keys: "down", oldName: "selectDown"},
		{action: "tui.select.pageUp", keys: "pageup", oldName: "selectPageUp"},
		{action: "tui.select.pageDown", keys: "pagedown", oldName: "selectPageDown"},
		{action: "tui.select.confirm", keys: "enter", oldName: "selectConfirm"},
		{action: "tui.select.cancel", keys: "escape ctrl+c", oldName: "selectCancel"},
		{action: "app.session.rename", keys: "ctrl+r", oldName: "renameSession"},
		{action: "app.session.delete", keys: "ctrl+d", oldName: "deleteSession"},
		{action: "app.tree.editLabel", keys: "shift+l", oldName: "treeEditLabel"},
		{action: "app.tree.filter.cycleForward", keys: "ctrl+o"},
		{action: "app.diff.takeBack", keys: "u"},
		{action: "app.tasks.stop", keys: "ctrl+k"},
		{action: "app.models.save", keys: "ctrl+s"},
		{action: "app.models.enableAll", keys: "ctrl+a"},
		{action: "app.models.clearAll", keys: "ctrl+x"},
	}
}

func (d definition) hasName(name string) bool {
	return name == d.action || (name != "" && name == d.oldName)
}

// defaults returns the keys of d. Windows' terminals keep some keys for
// themselves, also when they show WSL.
func (d definition) defaults(windows, wsl bool) []string {
	keys := d.keys
	if windows || wsl {
		switch d.action {
		case "tui.editor.undo":
			keys = "alt+z"
			if windows {
				keys = "ctrl+z"
			}
		case "app.suspend":
			if windows {
				keys = ""
			}
		case "app.clipboard.pasteImage":
			keys = "alt+v ctrl+v"
		case "app.model.cycleBackward":
			keys = "alt+p"
		case "app.message.followUp":
			keys = "ctrl+q"
		case "app.message.dequeue":
			keys = "alt+q"
		}
	}
	return strings.Fields(keys)
}
