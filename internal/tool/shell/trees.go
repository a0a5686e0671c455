package shell

import (
	"path"
	"slices"
	"strings"
)

// Trees are the folders that a command walks without naming their files. A word may also name a file.
type Trees struct {
	// Reads are the folders whose content the command shows or copies, and Writes those
	// whose files it changes or removes.
	Reads, Writes []Word
	// Skips are patterns for the names of files and folders that it leaves out.
	Skips            []string
	SkipsOnlyFolders bool
	// OpensLinks says that it reads through links to files, and EntersLinks that it goes into links to folders.
	OpensLinks, EntersLinks bool
}

// Trees returns where c reaches beneath its arguments. For git, see [Command.Git].
func (c Command) Trees() Trees {
	if search, ok := c.search(); ok {
		return search.trees
	}
	find, isFind := c.find()
	if isFind && (c.Feeds || find.runs()) {
		return Trees{Reads: find.roots, OpensLinks: true, EntersLinks: find.entersLinks}
	}
	line := parseOptions(c.Words, "")
	switch c.Program() {
	case "rm":
		if line.has("-r -R --recursive") {
			return Trees{Writes: line.operands}
		}
	case "trash", "trash-put", "rimraf":
		return Trees{Writes: line.operands}
	case "chmod", "chown", "chgrp":
		if line.has("-R --recursive") {
			return Trees{Writes: line.operands}
		}
	case "cp", "mv", "rsync", "scp":
		return c.copying().trees
	case "tar", "bsdtar":
		return c.tarTrees()
	case "zip":
		if line.has("-r -R --recurse-paths") {
			return Trees{Reads: line.operands, OpensLinks: true, EntersLinks: true}
		}
	case "ag", "ack":
		if len(line.operands) < 2 && !c.Piped {
			return Trees{Reads: []Word{known(".")}}
		}
		return Trees{Reads: line.operands}
	case "fd", "fdfind":
		return c.fdTrees()
	case "git":
		return c.gitTrees()
	}
	return Trees{}
}

// fdTrees assumes that a command which fd runs is given every file in the folders that fd searches.
func (c Command) fdTrees() Trees {
	runner := slices.IndexFunc(c.Words, func(w Word) bool { return among(w.Text, "-x -X --exec --exec-batch") })
	if runner < 0 || runner+1 == len(c.Words) {
		return Trees{}
	}
	roots := []Word{known(".")}
	operands := parseOptions(c.Words[:runner], "-e -t -d -E -S --extension --type --max-depth --exclude --size").operands
	if len(operands) > 1 {
		roots = operands[1:]
	}
	trees := Trees{Reads: roots, OpensLinks: true}
	inner := Command{Words: append(slices.Clone(c.Words[runner+1:]), known("{}"))}
	if _, writes := inner.Files(); len(writes) > 0 {
		trees.Writes = roots
	}
	return trees
}

func (c Command) tarTrees() Trees {
	words := slices.Clone(c.Words)
	if len(words) > 1 && !strings.HasPrefix(words[1].Text, "-") { // The old style has no dash, and its values follow in order.
		words[1].Text = "-" + strings.ReplaceAll(words[1].Text, "f", "")
	}
	line := parseOptions(words, "-f -C -T -X --file --directory --exclude")
	if !line.has("-c -r -u --create --append --update") || len(line.operands) == 0 {
		return Trees{}
	}
	follows := line.has("-h --dereference")
	trees := Trees{OpensLinks: follows, EntersLinks: follows}
	for _, operand := range line.operands {
		for _, dir := range line.values("-C --directory") {
			if !path.IsAbs(operand.Text) {
				operand = Word{Text: dir.Text + "/" + operand.Text, Known: dir.Known && operand.Known}
			}
		}
		trees.Reads = append(trees.Reads, operand)
	}
	if line.operands[len(line.operands)-1] == words[len(words)-1] { // An exclusion holds only for what follows it.
		trees.Skips = texts(line.values("--exclude"))
	}
	if line.has("--remove-files") {
		trees.Writes = trees.Reads
	}
	return trees
}

// Transfer is a folder that a command copies or moves with all that it holds.
type Transfer struct {
	Source, Target Word
	// Merges says that the content of Source goes straight into Target, even if that is a folder already.
	Merges bool
}

// Transfers returns the folders that c copies or moves. A source may also be a file.
func (c Command) Transfers() []Transfer {
	if !among(c.Program(), "cp mv rsync scp") {
		return nil
	}
	return c.copying().transfers
}

// copying is what a recursive cp, mv, rsync or scp does.
type copying struct {
	trees     Trees
	transfers []Transfer
}

func (c Command) copying() (result copying) {
	name := c.Program()
	valueOptions := "-t -S --target-directory --suffix"
	if name == "rsync" || name == "scp" {
		valueOptions = "-e --rsh --exclude --include --filter"
	}
	line := parseOptions(c.Words, valueOptions)
	sources := slices.Concat(line.operands, line.values("-t --target-directory"))
	recursive := name == "mv" || line.has("-r -R -a --recursive --archive")
	if len(sources) < 2 || !recursive {
		return result
	}
	target := sources[len(sources)-1]
	sources = sources[:len(sources)-1]
	follows := line.has("-L --dereference --copy-links") || name == "scp"
	result.trees = Trees{Reads: sources, OpensLinks: follows, EntersLinks: follows}
	if !line.has("--include --filter") {
		result.trees.Skips = texts(line.values("--exclude"))
	}
	if name == "mv" || line.has("--remove-source-files") {
		result.trees.Writes = slices.Clone(sources)
	}
	deletes := slices.ContainsFunc(line.options, func(o option) bool { return strings.HasPrefix(o.name, "--del") })
	for _, source := range sources {
		merges := copiesContentOnly(name, line, source)
		result.transfers = append(result.transfers, Transfer{Source: source, Target: target, Merges: merges})
		if deletes && merges {
			result.trees.Writes = append(result.trees.Writes, target)
		} else if deletes {
			result.trees.Writes = append(result.trees.Writes, Word{
				Text:  target.Text + "/" + path.Base(source.Text),
				Known: target.Known,
			})
		}
	}
	return result
}

// copiesContentOnly reports whether a program copies what is in source, and not the folder itself.
func copiesContentOnly(program string, line commandLine, source Word) bool {
	if path.Base(source.Text) == "." {
		return true
	}
	if program == "rsync" {
		return strings.HasSuffix(source.Text, "/")
	}
	return line.has("-T --no-target-directory")
}
