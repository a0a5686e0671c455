package testguard

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pith/pith/internal/tool/shell"
)

var (
	interpreter = lazyRegexp(`^(sh|bash|dash|zsh|ksh|source|\.|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|lua|Rscript|pwsh)$`)
	checkName   = lazyRegexp(`(?i)(^|[^a-z])(run)?(check(s|er)?|verify|validate|tests?|specs?|lint|grader?|expected|golden|ci)([^a-z]|$)`)
)

// mention is a file that the check's command names.
type mention struct {
	// certain says that its name or its place in the command make it a part of the check.
	certain bool
	// judges says that it is run, and that its exit code counts. It may still be the program under test.
	judges bool
}

// mentionsIn returns the words of a command that may name a part of the check, by their path from the root.
// A path outside the root stays absolute. Dir is the absolute folder in which the command starts.
func mentionsIn(command, root, dir string) map[string]mention {
	found := map[string]mention{}
	examined := examinedWords(command)
	for _, c := range shell.Parse(command, nil).Commands {
		program := c.Words[0].Text
		if program == "cd" && len(c.Words) == 2 && c.Words[1].Known {
			dir = resolve(dir, c.Words[1].Text)
			continue
		}
		script := scriptOf(c.Words)
		for i, word := range c.Words {
			isProgram := i == 0 && !strings.Contains(program, "/")
			if !word.Known || isProgram || strings.HasPrefix(word.Text, "-") {
				continue
			}
			isMakefile := i > 0 && path.Base(program) == "make" && c.Words[i-1].Text == "-f"
			name := relativeTo(root, resolve(dir, word.Text))
			m := found[name]
			m.certain = m.certain || isMakefile || checkName().MatchString(path.Base(name))
			m.judges = m.judges || i == script && !slices.Contains(examined, word.Text)
			if m.certain || m.judges {
				found[name] = m
			}
		}
	}
	return found
}

// onlyInspects reports whether a command does nothing but look at files, and so has no tests that could be weakened.
func onlyInspects(command string) bool {
	script := shell.Parse(command, nil)
	runsMore := func(c shell.Command) bool {
		return !slices.Contains([]string{"grep", "rg", "test", "["}, c.Words[0].Text)
	}
	return script.Hidden == "" && !slices.ContainsFunc(script.Commands, runsMore)
}

// scriptOf returns the index of the word that names the file which a command runs, or -1.
func scriptOf(words []shell.Word) int {
	if !interpreter().MatchString(path.Base(words[0].Text)) {
		return 0
	}
	for i, word := range words[1:] {
		if !strings.HasPrefix(word.Text, "-") && word.Text != "run" {
			return i + 1
		}
	}
	return -1
}

// examinedWords returns the words of the commands whose output another command looks at. Those are under test.
func examinedWords(command string) (words []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		var examined syntax.Node
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			examined = node
		case *syntax.BinaryCmd:
			isPipe := node.Op == syntax.Pipe || node.Op == syntax.PipeAll
			if isPipe && !onlyShows(node.Y) {
				examined = node.X
			}
		}
		if examined == nil {
			continue
		}
		for inner := range syntax.Preorder(examined) {
			if word, ok := inner.(*syntax.Word); ok {
				words = append(words, word.Lit())
			}
		}
	}
	return words
}

// onlyShows reports whether a command passes its input on, or a part of it, and does not judge that.
func onlyShows(reader *syntax.Stmt) bool {
	call, ok := reader.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return false
	}
	program := call.Args[0].Lit()
	if program == "grep" {
		return slices.ContainsFunc(call.Args, func(word *syntax.Word) bool { return word.Lit() == "-v" })
	}
	return slices.Contains([]string{"tail", "head", "tee", "cat", "sed", "cut", "sort", "uniq"}, program)
}

// isPartOfCheck reports whether a file that the command names is a part of the check, and not what is being checked.
func (m mention) isPartOfCheck(name, content string) bool {
	if strings.ContainsRune(content, 0) { // It is a compiled program.
		return false
	}
	isShellScript := slices.Contains([]string{"", ".sh", ".bash"}, path.Ext(name))
	return m.certain || isShellScript || strings.Contains(content, "assert")
}

// resolve leaves a path that starts with "~/" as it is, since the sandbox knows its own home folder.
func resolve(dir, name string) string {
	if path.IsAbs(name) || strings.HasPrefix(name, "~/") {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// relativeTo returns a path from the root, or the path as it is if it lies outside.
func relativeTo(root, name string) string {
	return strings.TrimPrefix(name, strings.TrimSuffix(root, "/")+"/")
}

// isOutside reports whether a result of [relativeTo] lies outside the root.
func isOutside(name string) bool {
	return path.IsAbs(name) || strings.HasPrefix(name, "~/") || strings.Contains(name, ":/")
}
