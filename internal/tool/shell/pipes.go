package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// placeholder stands for the arguments that xargs adds to a command.
const placeholder = "…"

// IsSupplied reports whether a word of c stands for the files that its Supplier finds.
func (c Command) IsSupplied(w Word) bool {
	return c.Supplier != nil && (!w.Known && w.Text == placeholder || w.Known && strings.Contains(w.Text, "{}"))
}

// notePipe records which call reads the output of which, before either is visited.
func (p *parser) notePipe(node *syntax.BinaryCmd) {
	if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
		return
	}
	if reader, ok := endOfPipe(node.Y, false).(*syntax.CallExpr); ok {
		writer, _ := endOfPipe(node.X, true).(*syntax.CallExpr)
		p.writers[reader] = writer
	}
}

// endOfPipe returns the last or the first command of a pipeline.
func endOfPipe(stmt *syntax.Stmt, last bool) syntax.Command {
	for {
		pipe, ok := stmt.Cmd.(*syntax.BinaryCmd)
		if !ok || pipe.Op != syntax.Pipe && pipe.Op != syntax.PipeAll {
			return stmt.Cmd
		}
		stmt = pipe.X
		if last {
			stmt = pipe.Y
		}
	}
}

// connect ties the commands of one call, which start at an index of Commands, to where their input comes from.
func (p *parser) connect(node *syntax.CallExpr, first int) {
	own := p.Commands[first:]
	writer, piped := p.writers[node]
	lister, listed := p.listers[writer]
	for i := range own {
		own[i].Piped = piped
	}
	c := own[0]
	switch {
	case c.findsFiles():
		p.listers[node] = first
	case listed && c.selectsLines():
		p.listers[node] = lister
	case listed && among(c.Program(), "tar cpio zip parallel"):
		p.Commands[lister].Feeds = true
	case listed && c.Program() == "xargs" && !slices.ContainsFunc(c.Words, namesArgumentFile):
		p.Commands[lister].Feeds = true
		supply(own[1:], p.Commands[lister])
	}
}

func namesArgumentFile(w Word) bool { return w.Text == "-a" || strings.HasPrefix(w.Text, "--arg-file") }

func supply(commands []Command, supplier Command) {
	for i := range commands {
		if commands[i].Supplier == nil {
			commands[i].Supplier = &supplier
		}
	}
}

// findsFiles reports whether c prints nothing but the paths of files that it has come upon.
func (c Command) findsFiles() bool {
	if f, ok := c.find(); ok {
		return !f.has(findRunners + " -printf -ls -files0-from")
	}
	git, ok := c.Git()
	return ok && git.verb == "ls-files" && len(git.global) == 0 || c.listsFiles()
}

// selectsLines reports whether c prints some of the lines of its input, unchanged.
func (c Command) selectsLines() bool {
	if s, ok := c.search(); ok {
		return c.isGrep() && len(s.files)+len(s.trees.Reads) == 0 && !s.line.has("-o --only-matching")
	}
	return among(c.Program(), "sort head tail uniq") && len(parseLine(c.Words, "-n").operands) == 0
}

// startsWithCd reports whether all else in a script runs after a cd at its start.
func startsWithCd(file *syntax.File) bool {
	if len(file.Stmts) == 0 {
		return false
	}
	for stmt := file.Stmts[0]; !stmt.Background && len(stmt.Redirs) == 0; {
		switch node := stmt.Cmd.(type) {
		case *syntax.CallExpr:
			return len(node.Args) == 2 && node.Args[0].Lit() == "cd"
		case *syntax.BinaryCmd:
			if node.Op != syntax.AndStmt && node.Op != syntax.OrStmt {
				return false
			}
			stmt = node.X
		default:
			return false
		}
	}
	return false
}
