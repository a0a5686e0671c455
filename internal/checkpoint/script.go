package checkpoint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// maxDirs bounds the folders that a script is followed into.
const maxDirs = 16

// script works out the scope of a shell script. It is not a guard: a change that it overlooks is one that a rewind leaves alone.
type script struct {
	*scope
	root string
	// dirs has each folder that the script may be in by now.
	dirs    []string
	resolve func(absolute string) (string, error)
}

func scopeOfScript(text, root, dir string, resolve func(string) (string, error)) *scope {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return &scope{}
	}
	s := script{scope: newScope(), root: root, dirs: []string{dir}, resolve: resolve}
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.Stmt:
			s.statement(node)
		case *syntax.CallExpr:
			s.command(node.Args)
		}
	}
	return s.scope
}

func (s *script) statement(statement *syntax.Stmt) {
	s.detaches = s.detaches || statement.Background
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrIn, syntax.DplIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		default:
			s.change(s.fields([]*syntax.Word{redirect.Word}), false)
		}
	}
}

// changesNothing reports whether a program writes to no file but its output.
func changesNothing(program string) bool {
	return slices.Contains([]string{
		":", "[", "basename", "break", "cat", "cmp", "continue", "cut", "date", "df", "diff", "dirname", "du", "echo", "exit", "false", "file",
		"grep", "head", "jq", "ls", "nl", "od", "printf", "ps", "pwd", "read", "readlink", "realpath", "rg", "seq", "set", "sha256sum", "sleep",
		"stat", "tail", "test", "tr", "true", "type", "wc", "which",
	}, program)
}

func (s *script) command(words []*syntax.Word) {
	if len(words) == 0 {
		return
	}
	program, _ := literal(words[0])
	if changesNothing(program) {
		return
	}
	options, operands := splitOptions(s.fields(words[1:]))
	switch program {
	case "cd":
		s.enter(operands)
	case "mkdir", "rmdir", "touch", "tee", "truncate", "unlink":
		s.change(operands, false)
	case "rm":
		s.change(operands, true)
	case "chmod":
		s.change(operands, hasOption(options, 'R', "--recursive"))
	case "cp", "mv", "ln":
		s.transfer(program, options, operands)
	case "sed":
		if hasOption(options, 'i', "--in-place") {
			s.change(operands, false)
			if !slices.Contains(options, "-i") { // Any other spelling may make a backup.
				s.complete = false
			}
		}
	case "find":
		for _, option := range options {
			if option == "-delete" || strings.HasPrefix(option, "-exec") || strings.HasPrefix(option, "-ok") || strings.HasPrefix(option, "-fp") {
				s.complete = false
			}
		}
	case "git":
		s.git(operands)
	default:
		s.complete = false
	}
}

func (s *script) git(operands []string) {
	if len(operands) == 0 {
		return
	}
	switch operands[0] {
	case "add", "blame", "branch", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status":
		return
	case "rm":
		s.change(operands[1:], true)
		s.change([]string{".gitmodules"}, false)
	case "mv":
		s.transfer("mv", nil, operands[1:])
		s.change([]string{".gitmodules"}, false)
	}
	s.complete = false
}

// transfer notes where cp, mv or ln puts its sources.
func (s *script) transfer(program string, options, operands []string) {
	redirected := hasOption(options, 't', "--target") || hasOption(options, 'T', "--no-target") || hasOption(options, 'b', "--backup")
	if len(operands) < 2 || redirected || slices.Contains(options, "--parents") {
		s.complete = false
		return
	}
	sources := operands[:len(operands)-1]
	destination := operands[len(operands)-1]
	switch program {
	case "mv":
		s.moves = true
		s.change(sources, true)
	case "ln":
		s.complete = false // The rest of the script may write through the link.
	}
	for _, absolute := range s.absolute(destination) {
		info, err := os.Stat(absolute)
		if err != nil || !info.IsDir() {
			s.change([]string{absolute}, true)
			continue
		}
		s.change([]string{absolute}, false)
		for _, source := range sources {
			s.change([]string{filepath.Join(absolute, filepath.Base(source))}, true)
		}
	}
}

func (s *script) enter(operands []string) {
	if len(operands) != 1 || len(s.dirs) >= maxDirs {
		s.complete = false
		return
	}
	s.dirs = append(s.dirs, s.absolute(operands[0])...)
}

// absolute returns what an operand means in each folder that the script may be in.
func (s *script) absolute(operand string) (paths []string) {
	if filepath.IsAbs(operand) {
		return []string{filepath.Clean(operand)}
	}
	for _, dir := range s.dirs {
		paths = append(paths, filepath.Join(dir, operand))
	}
	return paths
}

// change adds operands to the scope. It adds both a link and its target, since some programs follow it and others do not.
func (s *script) change(operands []string, whole bool) {
	for _, operand := range operands {
		for _, absolute := range s.absolute(operand) {
			if folder, err := s.resolve(filepath.Dir(absolute)); err == nil {
				s.addAbsolute(filepath.Join(folder, filepath.Base(absolute)), whole)
			}
			if target, err := s.resolve(absolute); err == nil {
				s.addAbsolute(target, whole)
			}
		}
	}
}

func (s *script) addAbsolute(absolute string, whole bool) {
	if name, ok := inProject(s.root, absolute); ok {
		s.add(name, whole)
		return
	}
	if _, holdsProject := inProject(absolute, s.root); holdsProject && whole {
		s.complete = false
	}
}

// fields returns the values of words. A word that only the running shell can expand makes the scope incomplete.
func (s *script) fields(words []*syntax.Word) (fields []string) {
	for _, word := range words {
		text, ok := literal(word)
		switch {
		case !ok || strings.HasPrefix(text, "~") || isUnquotedAny(word, "{"):
			s.complete = false
			fields = append(fields, os.DevNull) // The word keeps its place among the operands.
		case isUnquotedAny(word, "*?["):
			s.complete = false // The script may first make more files that match.
			for _, pattern := range s.absolute(text) {
				matches, _ := filepath.Glob(pattern) // A bad pattern matches nothing.
				fields = append(fields, matches...)
			}
		default:
			fields = append(fields, text)
		}
	}
	return fields
}

// literal returns the value of a word that has nothing but text and quotes.
func literal(word *syntax.Word) (text string, ok bool) {
	for node := range syntax.Preorder(word) {
		switch node.(type) {
		case *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			return "", false
		}
	}
	fields, err := expand.Fields(&expand.Config{}, word)
	if err != nil || len(fields) != 1 {
		return "", false
	}
	return fields[0], true
}

func isUnquotedAny(word *syntax.Word, characters string) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		text, ok := part.(*syntax.Lit)
		return ok && strings.ContainsAny(text.Value, characters)
	})
}

func splitOptions(fields []string) (options, operands []string) {
	for i, field := range fields {
		switch {
		case field == "--":
			return options, append(operands, fields[i+1:]...)
		case strings.HasPrefix(field, "-"):
			options = append(options, field)
		case field != "":
			operands = append(operands, field)
		}
	}
	return options, operands
}

// hasOption looks for an option by its letter, or by the start of its long name.
func hasOption(options []string, letter rune, long string) bool {
	return slices.ContainsFunc(options, func(option string) bool {
		if strings.HasPrefix(option, "--") {
			return strings.HasPrefix(option, long)
		}
		return strings.ContainsRune(option, letter)
	})
}
