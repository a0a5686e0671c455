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
	if c.Supplier == nil {
		return false
	}
	if w.Known {
		return strings.Contains(w.Text, "{}")
	}
	return w.Text == placeholder
}

// notePipe records which call reads the output of which, before either is visited.
func (p *parser) notePipe(node *syntax.BinaryCmd) {
	if !isPipe(node) {
		return
	}
	if reader, ok := firstInPipeline(node.Y).(*syntax.CallExpr); ok {
		writer, _ := lastInPipeline(node.X).(*syntax.CallExpr)
		p.writers[reader] = writer
	}
}

// isPipe reports whether node joins two commands with | or |&.
func isPipe(node *syntax.BinaryCmd) bool { return node.Op == syntax.Pipe || node.Op == syntax.PipeAll }

func firstInPipeline(stmt *syntax.Stmt) syntax.Command {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && isPipe(pipe) {
		return firstInPipeline(pipe.X)
	}
	return stmt.Cmd
}

func lastInPipeline(stmt *syntax.Stmt) syntax.Command {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && isPipe(pipe) {
		return lastInPipeline(pipe.Y)
	}
	return stmt.Cmd
}

// connectPipe records where the input of a call comes from. The call's commands are Commands[first:].
func (p *parser) connectPipe(node *syntax.CallExpr, first int) {
	own := p.Commands[first:]
	writer, piped := p.writers[node]
	lister, listed := p.fileListers[writer]
	for i := range own {
		own[i].Piped = piped
	}
	c := own[0]
	switch {
	case c.findsFiles():
		p.fileListers[node] = first
	case listed && c.selectsLines():
		p.fileListers[node] = lister
	case listed && among(c.Program(), "tar cpio zip parallel"):
		p.Commands[lister].Feeds = true
	case listed && c.Program() == "xargs" && !slices.ContainsFunc(c.Words, namesArgumentFile):
		p.Commands[lister].Feeds = true
		setSupplier(own[1:], p.Commands[lister])
	}
}

func namesArgumentFile(w Word) bool { return w.Text == "-a" || strings.HasPrefix(w.Text, "--arg-file") }

func setSupplier(commands []Command, supplier Command) {
	for i := range commands {
		if commands[i].Supplier == nil {
			commands[i].Supplier = &supplier
		}
	}
}

// findsFiles reports whether c prints nothing but the paths of files that it has come upon.
func (c Command) findsFiles() bool {
	if f, ok := c.find(); ok {
		return !f.has(findExecActions + " -printf -ls -files0-from")
	}
	git, ok := c.Git()
	listsTrackedFiles := ok && git.verb == "ls-files" && len(git.global) == 0
	return listsTrackedFiles || c.listsFiles()
}

// selectsLines reports whether c prints some of the lines of its input, unchanged.
func (c Command) selectsLines() bool {
	if s, ok := c.search(); ok {
		return c.isGrep() && len(s.files)+len(s.trees.Reads) == 0 && !s.line.has("-o --only-matching")
	}
	return among(c.Program(), "sort head tail uniq") && len(parseOptions(c.Words, "-n").operands) == 0
}

// startsWithCd reports whether all else in a script runs after a cd at its start.
func startsWithCd(file *syntax.File) bool {
	if len(file.Stmts) == 0 {
		return false
	}
	stmt := file.Stmts[0]
	for !stmt.Background && len(stmt.Redirs) == 0 {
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
