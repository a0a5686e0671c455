package permission

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/shell"
)

const (
	// maxDirs bounds the folders in which a script's commands may be.
	maxDirs = 16
	// maxFiles bounds the files of one script that are looked at.
	maxFiles = 500
)

// act is the least thing that is judged: a use of a tool, or one command or file of a script.
type act struct {
	use dialect.Use
	// command is set for a part of a script. File is set for a use of a file tool, and where a script stands for one.
	command *shell.Command
	file    *access.File
	// named marks a file that is only an argument. Such a file, and an indirect command, need no rule that allows them.
	named bool
	// unknown says why what this act reads, writes or runs cannot be told.
	unknown string
	// detail says how a command comes to a file that it does not name.
	detail string
	// reads and edits say that the command does no more than that, and only in the project.
	reads, edits bool
}

// acts takes a use apart. Unsure, if set, says why only a rule for all of it can allow it.
func (j *judge) acts(use dialect.Use) (acts []act, unsure string) {
	switch {
	case use.Name == access.Bash:
		return j.script(use)
	case access.ReadsFiles(use.Name) || access.WritesFiles(use.Name):
		name := use.Text("file_path")
		if name == "" {
			name = use.Text("path")
		}
		return []act{j.fileAct(use, name)}, ""
	}
	return []act{{use: use}}, ""
}

func (j *judge) fileAct(use dialect.Use, name string) act {
	f, err := j.locate(name)
	if err != nil { // the tool will fail in the same way
		f.Real = f.Named
	}
	return act{use: use, file: &f}
}

// scriptReader finds the acts of one script.
type scriptReader struct {
	*judge
	found []act
	// dirs are those in which a command may be, after any cd; nil if they are not known.
	dirs  []string
	files int
	// source is the script, and redirected are the files that it opens for input.
	source     string
	redirected []shell.Word
}

func (j *judge) script(use dialect.Use) ([]act, string) {
	script := shell.Parse(use.Text("command"), j.variables)
	r := scriptReader{
		judge:      j,
		found:      []act{{use: use, named: true, unknown: script.Hidden}},
		source:     use.Text("command"),
		redirected: script.Reads,
	}
	for c := range r.commands(script) {
		r.addCommand(use, c)
	}
	r.addFiles(access.Read, script.Reads, false, true)
	r.addFiles(access.Edit, script.Writes, false, true)
	return r.found, script.Unsure
}

// commands yields those of a script, and sets dirs for each.
func (r *scriptReader) commands(script *shell.Script) iter.Seq[shell.Command] {
	return func(yield func(shell.Command) bool) {
		r.dirs = []string{r.Box.Dir()}
		rest := script.Commands
		if dir, ok := r.startingDir(script); ok {
			if !yield(rest[0]) {
				return
			}
			r.dirs = []string{dir}
			rest = rest[1:]
		}
		for _, c := range rest {
			r.follow(c)
		}
		for _, c := range rest {
			if !yield(c) {
				return
			}
		}
	}
}

// startingDir reports whether a script first goes to a folder that exists, so that nothing else of it runs in the working directory.
func (r *scriptReader) startingDir(script *shell.Script) (string, bool) {
	if !script.StartsWithCd || !r.needsFiles {
		return "", false
	}
	words := script.Commands[0].Words
	if len(words) != 2 || !words[1].Known || strings.HasPrefix(words[1].Text, "-") {
		return "", false
	}
	dir := path.Clean(joined(r.Box.Dir(), words[1].Text))
	info, err := r.Box.Stat(r.Ctx, dir)
	return dir, err == nil && info.IsDir()
}

// dirsFor returns the folders from which a path may start, or nil if they are not known.
func (r *scriptReader) dirsFor(word shell.Word) []string {
	if joined("", word.Text) == word.Text {
		return []string{""}
	}
	return r.dirs
}

// follow adds the folder that a cd leads to, without regard to the order in which commands run.
func (r *scriptReader) follow(c shell.Command) {
	if name := c.Program(); name != "cd" && name != "pushd" {
		return
	}
	if len(c.Words) != 2 || !c.Words[1].Known || strings.HasPrefix(c.Words[1].Text, "-") || len(r.dirs) > maxDirs/2 {
		r.dirs = nil
	}
	for _, dir := range r.dirs {
		if next := path.Clean(joined(dir, c.Words[1].Text)); !slices.Contains(r.dirs, next) {
			r.dirs = append(r.dirs, next)
		}
	}
}

func joined(dir, name string) string {
	if path.IsAbs(name) || name == "~" || strings.HasPrefix(name, "~/") {
		return name
	}
	return dir + "/" + name
}

// physical takes each ".." as a program does: up from where the links before it lead.
func (r *scriptReader) physical(name string) string {
	for {
		before, after, up := strings.Cut(name+"/", "/../")
		if !up {
			return name
		}
		name = strings.TrimSuffix(path.Dir(r.Resolve(cmp.Or(before, "/"))), "/") + "/" + strings.TrimSuffix(after, "/")
	}
}

func (r *scriptReader) addCommand(use dialect.Use, c shell.Command) {
	a := act{use: use, command: &c, named: c.Indirect}
	if !r.needsFiles {
		r.found = append(r.found, a)
		return
	}
	expanded := r.expanded(c)
	reads, writes := expanded.Files()
	writes = slices.DeleteFunc(slices.Clone(writes), c.IsSupplied) // They are part of its reach.
	if c.Supplier != nil && c.Supplier.CanExclude() {
		reads = slices.DeleteFunc(slices.Clone(reads), c.IsSupplied)
	}
	reader := access.Read
	if c.ShowsNames() {
		reader = ""
	}
	inside := true
	if expanded.SkipsNamedFiles() {
		reads, inside = r.withoutMatches(reads, expanded.Trees().Reads)
	}
	inside = r.addFiles(reader, reads, true, c.ShowsFiles()) && inside
	inside = r.addFiles(access.Edit, append(r.landings(expanded), writes...), true, true) && inside
	r.addReach(expanded)
	moved := len(r.dirs) != 1 || r.dirs[0] != r.Box.Dir() // git would obey the configuration of a repository that is only files of this one
	a.reads = inside && expanded.ReadsOnly() && (c.Program() != "git" || !moved)
	a.edits = inside && expanded.EditsOnly()
	r.found = append(r.found, a)
}

// withoutMatches takes out of a search's files those of its roots that a pattern has matched, since the search can
// leave them out as it does what it finds in folders. Grep cannot do that for a name that ends with a slash.
func (r *scriptReader) withoutMatches(files, roots []shell.Word) (named []shell.Word, inside bool) {
	var matched []shell.Word
	for _, word := range files {
		if word.Matched && slices.Contains(roots, word) && !strings.HasSuffix(word.Text, "/") {
			matched = append(matched, word)
		} else {
			named = append(named, word)
		}
	}
	return named, r.addFiles("", matched, true, false)
}

// landings returns the files that a command makes if it copies or moves others into a folder.
func (r *scriptReader) landings(c shell.Command) (files []shell.Word) {
	sources, targets := c.Copies()
	for _, target := range targets {
		if !target.Known || !slices.ContainsFunc(r.dirs, func(dir string) bool {
			info, err := r.Box.Stat(r.Ctx, joined(dir, target.Text))
			return err == nil && info.IsDir() || strings.HasSuffix(target.Text, "/")
		}) {
			continue
		}
		for _, source := range sources {
			if source != target && !c.IsSupplied(source) && len(files) <= maxFiles {
				files = append(files, shell.Word{
					Text:  strings.TrimSuffix(target.Text, "/") + "/" + path.Base(source.Text),
					Known: source.Known,
				})
			}
		}
	}
	return files
}

// addFiles reports whether all of the files are in the project, and open to that tool. With
// surely, the command is known to use them, so that one which is not known counts.
func (r *scriptReader) addFiles(tool string, words []shell.Word, named, surely bool) (inside bool) {
	inside = r.dirs != nil
	for _, word := range r.expand(words) {
		dirs := r.dirsFor(word)
		r.files += len(dirs)
		if !word.Known || dirs == nil || r.files > maxFiles {
			inside = false
			if surely && tool != "" {
				r.found = append(r.found, act{
					use:     dialect.Use{Name: tool},
					named:   named,
					unknown: fmt.Sprintf("which file %s is cannot be told", word.Text),
				})
			}
			continue
		}
		for _, dir := range dirs {
			if !r.needsFiles {
				break
			}
			a := r.fileAct(dialect.Use{Name: tool}, r.physical(joined(dir, word.Text)))
			inside = inside && r.isFree(*a.file, tool == access.Edit)
			if tool != "" {
				a.named = named
				r.found = append(r.found, a)
			}
		}
	}
	return inside
}

// expand puts the files that a pattern stands for in its place, where they can be told.
func (r *scriptReader) expand(words []shell.Word) (expanded []shell.Word) {
	for _, word := range words {
		names, ok := r.glob(word.Glob)
		if !ok {
			expanded = append(expanded, word)
		}
		for _, name := range names {
			expanded = append(expanded, shell.Word{Text: name, Known: true, End: word.End, Matched: true})
		}
	}
	return expanded
}

func (r *scriptReader) expanded(c shell.Command) shell.Command {
	c.Words = r.expand(c.Words)
	return c
}

func (r *scriptReader) glob(pattern string) (names []string, ok bool) {
	if pattern == "" || !r.needsFiles || r.dirs == nil || strings.ContainsAny(pattern, `[\`) {
		return nil, false
	}
	for _, dir := range r.dirs {
		starts := []string{""}
		for segment := range strings.SplitAfterSeq(pattern, "/") {
			starts = r.matchSegment(dir, starts, segment)
			if len(starts) > maxFiles {
				return nil, false
			}
		}
		names = append(names, starts...)
	}
	if len(names) == 0 {
		names = []string{pattern}
	}
	return names, true
}

// matchSegment goes on from each of the starts by one segment of a pattern, with its slash.
func (r *scriptReader) matchSegment(dir string, starts []string, segment string) (next []string) {
	pattern := strings.TrimSuffix(segment, "/")
	for _, start := range starts {
		if !strings.ContainsAny(pattern, "*?") {
			next = append(next, start+segment)
			continue
		}
		entries, _ := r.Box.ReadDir(r.Ctx, r.physical(joined(dir, start+"."))) // the shell finds nothing there either
		names := []string{".."}                                                // as before bash 5.2
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		for _, name := range names {
			if matched, _ := path.Match(pattern, name); matched && (name[0] != '.' || pattern[0] == '.') {
				next = append(next, start+name+segment[len(pattern):])
			}
		}
	}
	return next
}
