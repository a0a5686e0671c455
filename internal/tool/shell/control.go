package shell

import (
	"slices"
	"strings"
)

// Control is a command that acts on background tasks, such as "wait t1" or "kill t1 t2".
// No shell could run one, since a task's id is no process id. So they need no tools of their own.
type Control struct {
	// Stop is true for kill, and false for wait.
	Stop bool
	IDs  []string
}

// ParseControl reads a script that is only a [Control]. It overlooks what models add from habit, such as "2>/dev/null || true".
func ParseControl(script string) (Control, bool) {
	script = strings.TrimSuffix(strings.TrimSpace(script), "|| true")
	words := slices.DeleteFunc(strings.Fields(script), func(word string) bool {
		return slices.Contains([]string{"2>&1", "2>/dev/null", ">/dev/null", "&>/dev/null"}, word)
	})
	if len(words) < 2 || words[0] != "wait" && words[0] != "kill" || strings.Contains(script, "\n") {
		return Control{}, false
	}
	control := Control{Stop: words[0] == "kill"}
	for _, word := range words[1:] {
		if id := strings.TrimPrefix(word, "%"); isTaskID(id) {
			control.IDs = append(control.IDs, id)
		} else if !control.Stop || !endsProcess(word) {
			return Control{}, false
		}
	}
	return control, len(control.IDs) > 0
}

// MixesControl reports whether the first line of a script has a [Control] among other commands.
// The shell would fail on that part and go on, as if the task had ended.
func MixesControl(script string) bool {
	line, _, _ := strings.Cut(strings.TrimSpace(script), "\n")
	if quote := strings.IndexAny(line, `'"#`); quote >= 0 {
		line = line[:quote]
	}
	line = strings.ReplaceAll(line, "2>&1", "")
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|", r) }) {
		if _, controls := ParseControl(part); controls {
			return true
		}
	}
	return false
}

func isTaskID(word string) bool {
	number, found := strings.CutPrefix(word, "t")
	return found && number != "" && strings.Trim(number, "0123456789") == ""
}

// endsProcess reports whether an option of kill names a signal that is meant to end a process.
func endsProcess(option string) bool {
	signal, found := strings.CutPrefix(option, "-")
	return found && slices.Contains([]string{"2", "9", "15", "INT", "KILL", "TERM"}, strings.TrimPrefix(signal, "SIG"))
}
