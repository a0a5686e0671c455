package shell

import (
	"slices"
	"strings"
)

// arguments splits a command's arguments into flags and operands. The value in --flag=value
// is an operand too, but that of --exclude is not.
func (c Command) arguments() (flags []string, operands []Word) {
	for i, word := range c.Words[1:] {
		switch {
		case word.Known && word.Text == "--":
			return flags, append(operands, c.Words[i+2:]...)
		case word.Known && c.Words[i].Text == "--exclude": // c.Words[i] is the word before this one.
		case word.Known && len(word.Text) > 1 && word.Text[0] == '-':
			flag, value, hasValue := strings.Cut(word.Text, "=")
			flags = append(flags, flag)
			if hasValue && flag != "--exclude" {
				operands = append(operands, Word{Text: value, Known: true})
			}
		default:
			operands = append(operands, word)
		}
	}
	return flags, operands
}

// hasFlag looks for one of the letters among the short flags, and for one of the
// long flags, which most programs also take in any shortened form.
func hasFlag(flags []string, letters, long string) bool {
	return slices.ContainsFunc(flags, func(flag string) bool {
		if name, isLong := strings.CutPrefix(flag, "--"); isLong {
			return slices.ContainsFunc(strings.Fields(long), func(whole string) bool { return strings.HasPrefix(whole, name) })
		}
		return strings.ContainsAny(flag, letters)
	})
}

// Files returns the arguments that may name files which c reads, and which it
// writes. Of a program that it does not know, that is every argument, for reading.
func (c Command) Files() (reads, writes []Word) {
	if search, ok := c.search(); ok {
		return slices.Concat(search.files, search.line.unknownValues()), nil
	}
	flags, operands := c.arguments()
	name := c.Program()
	switch {
	case among(name, "echo printf pwd true false : which type basename dirname sleep tr read set wait kill exit export"):
		return nil, nil
	case among(name, "sed awk jq") && c.firstOperandIsScript(flags, operands):
		operands = operands[1:]
	case among(name, "mkdir touch rm rmdir tee truncate chmod chown chgrp shred unlink trash trash-put rimraf"):
		return nil, operands
	case name == "mv":
		return operands, operands
	case among(name, "cp ln install rsync") && len(operands) > 0 && !hasFlag(flags, "t", "target-directory"):
		return operands[:len(operands)-1], operands[len(operands)-1:]
	case among(name, "cp ln install"):
		return operands, operands
	case name == "find" && slices.Contains(flags, "-delete"):
		isPrimary := func(w Word) bool { return strings.HasPrefix(w.Text, "-") && len(w.Text) > 2 }
		return nil, c.Words[1:slices.IndexFunc(c.Words, isPrimary)]
	case name == "git":
		if git, ok := c.Git(); ok {
			writes = git.namedWrites()
		}
		return append(operands, pathsInRevisions(operands)...), writes
	case name == "dd":
		return operandsOfDD(operands)
	}
	editsInPlace := among(name, "sed perl") && hasFlag(flags, "i", "in-place")
	sortsToFile := name == "sort" && hasFlag(flags, "o", "output")
	if editsInPlace || sortsToFile {
		return operands, operands
	}
	return operands, nil
}

// firstOperandIsScript reports whether the first operand of sed, awk or jq is surely its program, and not a file.
func (c Command) firstOperandIsScript(flags []string, operands []Word) bool {
	if len(operands) == 0 || !operands[0].Known || hasFlag(flags, "ef", "regexp expression file files") {
		return false
	}
	// The value of a --flag=value counts as an operand, and may have come first.
	hasJoinedValue := func(w Word) bool { return strings.HasPrefix(w.Text, "--") && strings.Contains(w.Text, "=") }
	return !slices.ContainsFunc(c.Words, hasJoinedValue)
}

// pathsInRevisions returns the path of each operand that has git's form REVISION:PATH.
func pathsInRevisions(operands []Word) (paths []Word) {
	for _, word := range operands {
		at := strings.LastIndexByte(word.Text, ':')
		path := word.Text[at+1:]
		if word.Known && at >= 0 && path != "" && path[0] != '/' {
			paths = append(paths, known(path))
		}
	}
	return paths
}

// Copies returns what c copies, moves or links, and the arguments that may say where to.
func (c Command) Copies() (sources, targets []Word) {
	git, isGit := c.Git()
	if isGit && git.verb == "mv" && len(git.namedWrites()) > 1 {
		operands := git.namedWrites()
		return operands, operands[len(operands)-1:]
	}
	flags, operands := c.arguments()
	switch {
	case !among(c.Program(), "cp mv ln install rsync") || len(operands) < 2:
		return nil, nil
	case hasFlag(flags, "t", "target-directory"):
		return operands, operands
	}
	return operands, operands[len(operands)-1:]
}

func operandsOfDD(operands []Word) (reads, writes []Word) {
	for _, word := range operands {
		if name, ok := strings.CutPrefix(word.Text, "of="); ok {
			writes = append(writes, Word{Text: name, Known: word.Known})
		} else if name, ok := strings.CutPrefix(word.Text, "if="); ok {
			reads = append(reads, Word{Text: name, Known: word.Known})
		}
	}
	return reads, writes
}

// ShowsFiles reports whether c is known to give away the content of the files that it names.
func (c Command) ShowsFiles() bool {
	return among(c.Program(), "cat head tail sed awk grep egrep fgrep rgrep rg less more tac nl od xxd strings base64 cut sort uniq diff jq cp dd "+
		"paste comm join fold fmt pr rev hexdump bat yq tar zip gzip zcat base32 column expand iconv split shuf rsync scp")
}

// ShowsNames reports whether c is known to look at no more than the names and sizes of files.
func (c Command) ShowsNames() bool { return among(c.Program(), "ls stat du test [ cd pushd find") }

// RunsOnlyReaders reports whether each command of the script is known to only read. Its redirections may still write.
func (s *Script) RunsOnlyReaders() bool {
	return s.Unsure == "" && !slices.ContainsFunc(s.Commands, func(c Command) bool { return !c.ReadsOnly() })
}

// ReadsOnly reports whether c does nothing but read the files that it names, or those beneath them.
func (c Command) ReadsOnly() bool {
	name := c.Words[0].Text
	if c.Assigns || !c.Words[0].Known {
		return false
	}
	if among(name, "echo printf true false : pwd basename dirname read set exit") {
		return true
	}
	flags, operands := c.arguments()
	if !allKnown(c.Words) || hasFlag(flags, "/", "files0-from") {
		return false
	}
	switch name {
	case "wait", "kill":
		_, controlsTasks := ParseControl(strings.Join(texts(c.Words), " "))
		return controlsTasks
	case "cat", "head", "tail", "wc", "which", "stat", "cut", "tr", "nl", "sleep", "test", "[":
		return true
	case "cd":
		return len(operands) == 1 && len(flags) == 0 && operands[0].Text != "-"
	case "ls", "du":
		return !hasFlag(flags, "L", "dereference")
	case "diff":
		return !hasFlag(flags, "rl", "recursive paginate")
	case "grep":
		return !hasFlag(flags, "R", "dereference-recursive")
	case "rg":
		return !hasFlag(flags, "Lz", "pre follow search-zip hostname-bin")
	case "find":
		return !c.RunsAnything() && !slices.ContainsFunc(flags, func(flag string) bool { return among(flag, "-L -follow -files0-from") })
	case "sort":
		return !hasFlag(flags, "oT", "output compress-program temporary-directory")
	case "uniq":
		return len(operands) < 2
	case "sed":
		return slices.Equal(flags, []string{"-n"}) && len(operands) > 0 && strings.TrimLeft(operands[0].Text, "0123456789,$") == "p"
	case "git":
		return len(c.Words) > 1 && gitReadsOnly(c.Words[1].Text, flags, operands)
	}
	return false
}

func gitReadsOnly(subcommand string, flags []string, operands []Word) bool {
	if among(subcommand, "branch tag remote") {
		doesMoreThanList := func(flag string) bool { return !among(flag, "-a -r -v -vv --all --list --show-current") }
		return len(operands) == 1 && !slices.ContainsFunc(flags, doesMoreThanList)
	}
	return among(subcommand, "status log diff show blame grep rev-parse rev-list ls-files ls-tree describe shortlog merge-base") &&
		!hasFlag(flags, "O", "output ext-diff open-files-in-pager no-index help")
}

// EditsOnly reports whether c does nothing but make, copy or move the files that it names.
func (c Command) EditsOnly() bool {
	if c.Assigns || !allKnown(c.Words) || !among(c.Words[0].Text, "mkdir touch mv cp") {
		return false
	}
	flags, _ := c.arguments()
	isUnusual := func(flag string) bool { return strings.Trim(flag[1:], "prRfnva") != "" }
	return !slices.ContainsFunc(flags, isUnusual)
}
