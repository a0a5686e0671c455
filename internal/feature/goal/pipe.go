package goal

import (
	"slices"

	"github.com/pith/pith/internal/sandbox/pipes"
	"github.com/pith/pith/internal/tool/shell"
)

// codeBrokenPipe is the exit code of a command that SIGPIPE has ended.
const codeBrokenPipe = 128 + 13

// failsCheck reports whether the exit of a command on the left of a pipe is a failure of the check.
func failsCheck(exit pipes.Exit) bool {
	switch {
	case slices.ContainsFunc(exit.Readers, givesVerdict), shell.FoundNothing(exit.Source, exit.Code):
		return false
	case exit.Code == codeBrokenPipe:
		// Tests that head has cut off have not passed. But "yes" always ends in this way.
		return endsInHead(exit)
	}
	return true
}

func endsInHead(exit pipes.Exit) bool {
	_, isHead := shell.HeadLines(exit.Readers[len(exit.Readers)-1])
	return isHead
}

// givesVerdict reports whether a command is there to judge its input, which may come from a program that is meant to fail.
func givesVerdict(source string) bool {
	return slices.ContainsFunc(shell.Parse(source, nil).Commands, func(c shell.Command) bool {
		switch c.Program() {
		case "diff", "cmp":
			return true
		case "grep", "egrep", "fgrep", "rg":
			return shell.MayStopReading(source) // It is quiet, and ends at the first match.
		}
		return false
	})
}
