package pipes

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
)

// request starts the variable with which a [Watcher] asks for reports. Its value is the number of stages in the watched
// script. They are counted from the end, since sandboxes and hooks put commands of their own before that script.
const request = "_PITH_WATCH_PIPES="

// A report is a line on the standard error: reportStart, the number of the stage, and its exit code.
const (
	reportStart = "\037pith-pipe "
	// reportCommand runs in the stage's own subshell, so it changes nothing for the script. It hides itself from "set -x".
	reportCommand = `{ set -- "$?"; [ "$1" = 0 ] || command printf '\037pith-pipe %d %%s\n' "$1" >&3; exit "$1"; } 3>&2 2>/dev/null`
)

// Instrument returns a script in which each failing stage reports its exit code, if env asks for that.
// The script keeps its exit codes and its line numbers. The variables are returned without the request.
func Instrument(shell, script string, env []string) (string, []string) {
	at := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, request) })
	if at < 0 {
		return script, env
	}
	count, err := strconv.Atoi(strings.TrimPrefix(env[at], request))
	env = slices.Concat(env[:at], env[at+1:])
	shell = path.Base(shell)
	// In zsh, a command that is both redirected and piped writes to both places, which it would not do from within a group.
	if !slices.Contains([]string{"bash", "sh", "dash", "ash"}, shell) {
		return script, env
	}
	stages := findStages(script)
	if err != nil || count < 0 || count > len(stages) {
		return script, env
	}
	var changed strings.Builder
	copied := 0
	for number, stage := range stages[len(stages)-count:] {
		if stage.needsBash && shell != "bash" {
			continue
		}
		changed.WriteString(script[copied:stage.start])
		changed.WriteString(stage.reporting(script[stage.start:stage.end], number))
		copied = stage.end + len("|")
		if stage.withErrors {
			copied = stage.end + len("|&")
		}
	}
	changed.WriteString(script[copied:])
	return changed.String(), env
}

// reporting returns the stage's command in a group that reports its failure, with the pipe after it.
func (s Stage) reporting(command string, number int) string {
	if s.withErrors {
		// With |&, the report would go into the pipe too.
		command += " 2>&1"
	}
	// After ";" the report is lost under "set -e". But "||" would turn that option off inside a function, a list or a substitution.
	separator := ";"
	if s.program {
		separator = "||"
	}
	return fmt.Sprintf(" { %s %s %s; } |", command, separator, fmt.Sprintf(reportCommand, number))
}
