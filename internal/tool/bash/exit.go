package bash

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/sandbox/pipes"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/internal/tool/shell"
)

// These are the exit codes of a command whose reader has gone.
const (
	killedBySIGPIPE = 128 + 13
	// pythonCannotFlush is Python's, and xargsCommandKilled is that of xargs if the signal hit its command.
	pythonCannotFlush  = 120
	xargsCommandKilled = 125
)

const (
	// maxHidden is how many failures in pipes are named, and maxNameWords is how much of each command.
	maxHidden    = 3
	maxNameWords = 4
	maxNameBytes = 60
)

// explainExit returns the outcome of a script that came to its own end. Exits are those of its commands on the left of a pipe.
func explainExit(script string, code int, exits []pipes.Exit, captured output.Captured) Outcome {
	outcome := Outcome{Captured: captured, exited: true}
	endsInEmptySearch := code != 0 && shell.FoundNothing(script, code)
	pipesEmptySearch := false
	var hidden []string
	for _, exit := range exits {
		switch {
		case shell.FoundNothing(exit.Source, exit.Code):
			pipesEmptySearch = true
		case shell.IsAnswer(exit.Source, exit.Code), lostItsReader(exit, captured.Text):
			// The command has not failed.
		case exit.Code == code && !endsInEmptySearch:
			// The script's own code tells as much, as it does with pipefail.
		case len(hidden) < maxHidden:
			hidden = append(hidden, describe(exit, captured.Text))
		}
	}
	if len(hidden) > 0 {
		outcome.hidden = "The pipe hid that " + strings.Join(hidden, ", and ") + "."
	} else if printedNothing(captured.Text) {
		outcome.FoundNothing = endsInEmptySearch || code == 0 && pipesEmptySearch
	}
	if code != 0 && !outcome.FoundNothing {
		outcome.Failure = fmt.Sprintf("Command exited with code %d", code)
	}
	return outcome
}

func describe(exit pipes.Exit, printed string) string {
	name := shortName(exit.Source)
	// Python, among others, may exit with 1 and say nothing when its reader has gone.
	lines, isHead := shell.HeadLines(exit.Readers[0])
	if exit.Code == 1 && isHead && output.CountLines(printed) >= lines {
		return fmt.Sprintf("`%s` ended with exit code 1, perhaps only because head stopped reading", name)
	}
	return fmt.Sprintf("`%s` failed with exit code %d", name, exit.Code)
}

// lostItsReader reports whether a command has ended only because one after it, such as head, had read enough.
func lostItsReader(exit pipes.Exit, printed string) bool {
	if exit.Code == killedBySIGPIPE {
		return true
	}
	if !slices.ContainsFunc(exit.Readers, shell.MayStopReading) {
		return false
	}
	if exit.Code == pythonCannotFlush || exit.Code == xargsCommandKilled && strings.HasPrefix(exit.Source, "xargs") {
		return true
	}
	return strings.Contains(strings.ToLower(printed), "broken pipe") || strings.Contains(printed, "EPIPE")
}

// printedNothing overlooks the note that permission rules add to a search.
func printedNothing(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || strings.HasPrefix(text, "[Left out, ") && !strings.Contains(text, "\n")
}

// shortName returns the first words of a command. It cuts no word, since a part of a secret could not be masked.
func shortName(source string) string {
	var name []string
	size := 0
	for word := range strings.FieldsSeq(source) {
		size += len(word)
		if len(name) == maxNameWords || size > maxNameBytes {
			return strings.Join(append(name, "..."), " ")
		}
		if word != "2>&1" && word != `\` {
			name = append(name, word)
		}
	}
	return strings.Join(name, " ")
}
