package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// searchPrograms exit with 1, and print nothing, if they find nothing.
const searchPrograms = "grep egrep fgrep rgrep zgrep zegrep bzgrep xzgrep pcregrep pcre2grep ugrep rg ag ack pgrep pidof lsof locate which"

// xargsCommandFailed is the exit code of xargs if its command has exited with 1.
const xargsCommandFailed = 123

// FoundNothing reports whether a script that has printed nothing can have its exit code only from a search without a match.
func FoundNothing(source string, code int) bool {
	if len(source) > MaxScript {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil || mayEndEarly(file) {
		return false
	}
	reader := exitReader{parser: parser{source: source}, code: code}
	return reader.ofList(file.Stmts) == noMatch
}

// mayEndEarly reports whether a script may exit in silence before its last command.
func mayEndEarly(file *syntax.File) bool {
	early := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			// In "cd DIR || exit", the cd says why.
			return node.Op != syntax.OrStmt || !isPlainCall(node.X, "cd")
		case *syntax.CallExpr:
			if len(node.Args) > 0 && among(node.Args[0].Lit(), "exit exec set eval trap") {
				early = true
			}
		}
		return true
	})
	return early
}

// isPlainCall reports whether a statement is a call of one of the programs, without redirections.
func isPlainCall(stmt *syntax.Stmt, programs string) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(stmt.Redirs) == 0 && len(call.Args) > 0 && among(call.Args[0].Lit(), programs)
}

// exitCause is what it would mean if a statement ended with a given code, and without output. Of two causes, the larger prevails.
type exitCause int

const (
	// impossible is the cause for a command that says why it fails.
	impossible exitCause = iota
	noMatch
	unknownCause
)

type exitReader struct {
	parser
	code int
}

func (r *exitReader) ofList(stmts []*syntax.Stmt) exitCause {
	if len(stmts) == 0 {
		return unknownCause
	}
	return r.of(stmts[len(stmts)-1])
}

func (r *exitReader) of(stmt *syntax.Stmt) exitCause {
	if stmt.Negated || stmt.Background {
		return unknownCause
	}
	switch node := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if node.Op == syntax.AndStmt {
			return max(r.of(node.X), r.of(node.Y))
		}
		return r.of(node.Y)
	case *syntax.Subshell:
		if len(stmt.Redirs) == 0 {
			return r.ofList(node.Stmts)
		}
	case *syntax.Block:
		if len(stmt.Redirs) == 0 {
			return r.ofList(node.Stmts)
		}
	case *syntax.ForClause:
		return r.ofList(node.Do)
	case *syntax.DeclClause:
		return impossible
	case *syntax.CallExpr:
		if isPlainCall(stmt, "cd pushd echo printf true ls cat head tail sort uniq wc cut pwd mkdir") {
			return impossible
		}
		if isEmptySearch(Parse(r.text(node), nil).Commands, r.code) {
			return noMatch
		}
	}
	return unknownCause
}

// isEmptySearch reports whether an exit code means that a call found nothing. Commands are those of that one call.
func isEmptySearch(commands []Command, code int) bool {
	at := slices.IndexFunc(commands, func(c Command) bool { return !among(c.Program(), wrappers) })
	if at < 0 {
		// This is "command -v NAME".
		return len(commands) > 0 && hasWord(commands[0].Words, "-v") && code == 1
	}
	runsSearch := slices.ContainsFunc(commands[at:], Command.isSearch)
	switch commands[at].Program() {
	case "xargs":
		// The xargs of macOS exits with 1.
		return runsSearch && (code == xargsCommandFailed || code == 1)
	case "find", "sudo":
		return runsSearch && code == 1
	}
	return commands[at].isSearch() && code == 1
}

func (c Command) isSearch() bool {
	if git, ok := c.Git(); ok {
		return git.verb == "grep"
	}
	return among(c.Program(), searchPrograms)
}

// IsAnswer reports whether an exit code is a command's way to say no, and so no failure: diff has found
// a difference, or a walk through folders has met some that it may not enter and was told to keep quiet about that.
func IsAnswer(source string, code int) bool {
	c, ok := firstCommand(source)
	if !ok {
		return false
	}
	if git, isGit := c.Git(); isGit {
		return git.verb == "diff" && code == 1
	}
	if strings.Contains(strings.ReplaceAll(source, " ", ""), "2>/dev/null") && (among(c.Program(), "find du") || c.isSearch()) {
		return code <= 2
	}
	return among(c.Program(), "diff cmp") && code == 1
}

// MayStopReading reports whether a command may exit before the end of its input, which breaks the pipe for the command before it.
func MayStopReading(source string) bool {
	c, ok := firstCommand(source)
	if !ok {
		return true
	}
	if s, isSearch := c.search(); isSearch {
		return s.line.has("-q -m -l --quiet --max-count --files-with-matches")
	}
	return !among(c.Program(), "tail tee cat sort uniq wc cut tr")
}

// HeadLines returns how many lines a command takes from its input, if it is head.
func HeadLines(source string) (lines int, isHead bool) {
	c, ok := firstCommand(source)
	if !ok || c.Program() != "head" {
		return 0, false
	}
	if len(c.Words) == 1 {
		return 10, true
	}
	lines, err := strconv.Atoi(strings.TrimLeft(c.Words[len(c.Words)-1].Text, "-n"))
	return lines, err == nil
}

// firstCommand returns the first command of a script, without its wrappers.
func firstCommand(source string) (Command, bool) {
	for _, c := range Parse(source, nil).Commands {
		if !c.Indirect {
			return c, true
		}
	}
	return Command{}, false
}
