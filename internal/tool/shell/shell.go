// Package shell tells, without running it, what a bash script would run, read and
// write, and says so where it cannot tell.
package shell

import (
	"maps"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxScript is the length of the longest script that is looked at.
const MaxScript = 10_000

// Script describes what a script does, in all its branches.
type Script struct {
	Commands []Command
	// Reads and Writes are the targets of redirections.
	Reads, Writes []Word
	// Unsure, if set, says why Commands may not tell all that the script does: it may
	// change what the commands mean, or evaluate data as code.
	Unsure string
	// Hidden, if set, says why the script runs commands that cannot be seen. Unsure is then set too.
	Hidden string
	// StartsWithCd says that the first of Commands is a cd, and that the others run after it.
	StartsWithCd bool
}

// Command is a program or a builtin with its arguments, without wrappers such as timeout.
type Command struct {
	// Source is the text as written, if there is one. Words is never empty.
	Source string
	Words  []Word
	// Assigns says that variables are set for the command, as in "X=1 make".
	Assigns bool
	// Indirect marks a command that another command may run, and a wrapper that was stripped.
	Indirect bool
	// Piped says that the command's input is the output of another command.
	Piped bool
	// Supplier, if set, finds the files that this command is given, through xargs or find's -exec.
	Supplier *Command
	// Feeds says that the command prints the names of files for another command to use.
	Feeds bool
}

// Parse analyses a script. Variables holds the values that are known before it runs.
func Parse(source string, variables map[string]string) *Script {
	p := parser{Script: new(Script), variables: maps.Clone(variables)}
	// A variable whose name also appears outside an expansion may be changed by the script.
	maps.DeleteFunc(p.variables, func(name, _ string) bool {
		uses := strings.Count(source, "$"+name) + strings.Count(source, "${"+name+"}")
		return strings.Count(source, name) > uses || strings.Contains(source, "IFS")
	})
	p.parse(source)
	return p.Script
}

// SingleQuoted returns a test for whether an offset of a script is between single quotes.
// It finds none in a script that [Parse] does not look at.
func SingleQuoted(source string) func(offset int) bool {
	if len(source) > MaxScript {
		source = ""
	}
	var quotes []*syntax.SglQuoted
	if file, err := syntax.NewParser().Parse(strings.NewReader(source), ""); err == nil {
		for node := range syntax.Preorder(file) {
			if quote, ok := node.(*syntax.SglQuoted); ok && !quote.Dollar {
				quotes = append(quotes, quote)
			}
		}
	}
	return func(offset int) bool {
		for _, quote := range quotes {
			if int(quote.Pos().Offset()) < offset && offset < int(quote.End().Offset()) {
				return true
			}
		}
		return false
	}
}
