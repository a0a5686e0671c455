// Package pipes finds out which commands of a script failed on the left of a pipe, where the script's exit code does not tell.
//
// A [Watcher] asks for that with a variable. The sandbox, which alone knows its shell, then calls [Instrument] just before the
// script starts. So rules and hooks see the script as it was written, and a sandbox or a shell that cannot report just runs it.
package pipes

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScript is the length of the longest script that is watched.
const maxScript = 64 << 10

// Stage is a command whose output goes into a pipe.
type Stage struct {
	// Source is the command as it was written, and Readers are the commands after it in the pipeline.
	Source  string
	Readers []string

	// start is the offset of the command, and end that of the pipe after it.
	start, end int
	// withErrors says that the pipe is |&.
	withErrors bool
	// needsBash says that other shells read the pipeline in another way, as they do with |& and time.
	needsBash bool
	// program says that the command cannot hold a function, a list or a substitution, within which "set -e" would have an effect.
	program bool
}

// findStages returns the stages that can report to the script's own standard error, in the order written.
func findStages(script string) []Stage {
	if len(script) > maxScript || !strings.Contains(script, "|") {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	f := finder{script: script}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.ExtGlob:
			return nil // Bash refuses this by default, and would quote the changed line.
		case *syntax.FuncDecl:
			f.mayHaveFunctions = true
		case *syntax.CallExpr:
			if wouldNotice(node) {
				return nil
			}
			name := programOf(node)
			if name == "source" || name == "." || name == "eval" {
				f.mayHaveFunctions = true
			}
		}
	}
	f.visit(file.Stmts...)
	return f.stages
}

// wouldNotice reports whether a script could act differently, after this call, if its stages reported. Exec may send
// the standard error to a file, a trap may fire in a stage's group, an alias may be a list, and "set -v" prints the script.
func wouldNotice(call *syntax.CallExpr) bool {
	isVerbose := func(word *syntax.Word) bool {
		option := word.Lit()
		return option == "verbose" || strings.HasPrefix(option, "-") && strings.Contains(option, "v")
	}
	switch programOf(call) {
	case "exec", "trap", "alias":
		return true
	case "set":
		return slices.ContainsFunc(call.Args, isVerbose)
	}
	return false
}

type finder struct {
	script           string
	mayHaveFunctions bool
	stages           []Stage
}

// visit leaves out conditions, whose failure is an answer, and all that is redirected, captured or in the background.
func (f *finder) visit(statements ...*syntax.Stmt) {
	for _, statement := range statements {
		if statement.Negated || statement.Background || statement.Coprocess || len(statement.Redirs) > 0 {
			continue
		}
		switch node := statement.Cmd.(type) {
		case *syntax.BinaryCmd:
			if isPipe(node) {
				f.addPipeline(statement)
			} else {
				f.visit(node.X, node.Y)
			}
		case *syntax.TimeClause:
			f.visitTimed(node)
		case *syntax.Block:
			f.visit(node.Stmts...)
		case *syntax.Subshell:
			f.visit(node.Stmts...)
		case *syntax.ForClause:
			f.visit(node.Do...)
		case *syntax.WhileClause:
			f.visit(node.Do...)
		case *syntax.IfClause:
			for branch := node; branch != nil; branch = branch.Else {
				f.visit(branch.Then...)
			}
		}
	}
}

func (f *finder) visitTimed(clause *syntax.TimeClause) {
	if clause.Stmt == nil {
		return
	}
	first := len(f.stages)
	f.visit(clause.Stmt)
	for i := first; i < len(f.stages); i++ {
		f.stages[i].needsBash = true
	}
}

func (f *finder) addPipeline(pipeline *syntax.Stmt) {
	commands, joints := flatten(pipeline)
	var sources []string
	for i, command := range commands {
		end := command.End()
		if i < len(joints) {
			end = joints[i].OpPos
		}
		sources = append(sources, strings.Trim(f.script[command.Pos().Offset():min(int(end.Offset()), len(f.script))], " \t\n;"))
	}
	for i, joint := range joints {
		call, isCall := commands[i].Cmd.(*syntax.CallExpr)
		if isCall && needsOwnShell(programOf(call)) {
			continue
		}
		f.stages = append(f.stages, Stage{
			Source:     sources[i],
			Readers:    sources[i+1:],
			start:      int(commands[i].Pos().Offset()),
			end:        int(joint.OpPos.Offset()),
			withErrors: joint.Op == syntax.PipeAll,
			needsBash:  joint.Op == syntax.PipeAll,
			program:    isCall && !f.mayHaveFunctions && !hasSubstitution(commands[i]),
		})
	}
}

func hasSubstitution(command *syntax.Stmt) bool {
	for node := range syntax.Preorder(command) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}

// needsOwnShell reports whether a command would print something else from within a group.
func needsOwnShell(program string) bool {
	return slices.Contains([]string{"jobs", "times", "history", "ps", "pgrep", "pidof", "pstree"}, program)
}

// flatten returns the commands of a pipeline, and the pipes between them.
func flatten(statement *syntax.Stmt) (commands []*syntax.Stmt, joints []*syntax.BinaryCmd) {
	pipe, ok := statement.Cmd.(*syntax.BinaryCmd)
	if !ok || !isPipe(pipe) {
		return []*syntax.Stmt{statement}, nil
	}
	commands, joints = flatten(pipe.X)
	laterCommands, laterJoints := flatten(pipe.Y)
	joints = append(joints, pipe)
	return append(commands, laterCommands...), append(joints, laterJoints...)
}

func isPipe(node *syntax.BinaryCmd) bool { return node.Op == syntax.Pipe || node.Op == syntax.PipeAll }

func programOf(call *syntax.CallExpr) string {
	for _, word := range call.Args {
		if name := word.Lit(); name != "command" && name != "builtin" {
			return name
		}
	}
	return ""
}
