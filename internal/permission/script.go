package permission

import (
	"cmp"
	"context"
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

// scriptReader finds the acts of one script.
type scriptReader struct {
	*judge
	found []act
	// dirs are those in which a command may be, after any cd. It is nil if they are not known.
	dirs []string
	// files counts those that have been looked at.
	files int
	// source is the script, and redirected are the files that it opens for input.
	source     string
	redirected []shell.Word
}

func (j *judge) script(use dialect.Use) ([]act, string) {
	script := shell.Parse(use.Text("command"), j.variables)
	r := scriptReader{
		judge:      j,
		found:      []act{{use: use, implied: true, unknown: script.Hidden}},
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

// commands yields the commands of a script, and sets dirs for each.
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
	target, known := targetOfCd(script.Commands[0])
	if !known {
		return "", false
	}
	dir := path.Clean(joined(r.Box.Dir(), target))
	return dir, r.isFolder(r.Ctx, dir)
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
	target, known := targetOfCd(c)
	if !known || len(r.dirs) > maxDirs/2 {
		r.dirs = nil
	}
	for _, dir := range r.dirs {
		next := path.Clean(joined(dir, target))
		if !slices.Contains(r.dirs, next) {
			r.dirs = append(r.dirs, next)
		}
	}
}

// targetOfCd returns the folder that a cd names, if that is known.
func targetOfCd(c shell.Command) (target string, known bool) {
	if len(c.Words) != 2 || !c.Words[1].Known || strings.HasPrefix(c.Words[1].Text, "-") {
		return "", false
	}
	return c.Words[1].Text, true
}

// joined returns a name as seen from a folder. It leaves ".." and "~" to the sandbox.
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
		parent := path.Dir(r.Resolve(cmp.Or(before, "/")))
		name = strings.TrimSuffix(parent, "/") + "/" + strings.TrimSuffix(after, "/")
	}
}

// addCommand adds the act of a command, after those of the files that it names or reaches.
func (r *scriptReader) addCommand(use dialect.Use, c shell.Command) {
	a := act{use: use, command: &c, implied: c.Indirect}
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
	// A command that names no file may use its folder, and no cd to this one has been judged.
	elsewhere := r.startsElsewhere()
	if elsewhere {
		inside = r.addFiles("", []shell.Word{{Text: ".", Known: true}}, true, false) && inside
	}
	// In another folder, git could obey the configuration of a repository that is only files of this one.
	moved := len(r.dirs) != 1 || r.dirs[0] != r.Box.Dir() || elsewhere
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
		if !target.Known || !r.mayBeFolder(target.Text) {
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

func (r *scriptReader) mayBeFolder(name string) bool {
	return slices.ContainsFunc(r.dirs, func(dir string) bool {
		return strings.HasSuffix(name, "/") || r.isFolder(r.Ctx, joined(dir, name))
	})
}

func (r *scriptReader) isFolder(ctx context.Context, name string) bool {
	info, err := r.Box.Stat(ctx, name)
	return err == nil && info.IsDir()
}

// addFiles adds an act of a tool for each file, unless the tool is "". It reports whether all of the files are in the
// project, and open to that tool. With surely, the command is known to use them, so that one which is not known counts.
func (r *scriptReader) addFiles(tool string, words []shell.Word, implied, surely bool) (inside bool) {
	inside = r.dirs != nil
	for _, word := range r.expand(words) {
		dirs := r.dirsFor(word)
		r.files += len(dirs)
		if !word.Known || dirs == nil || r.files > maxFiles {
			inside = false
			if surely && tool != "" {
				r.found = append(r.found, act{
					use:     dialect.Use{Name: tool},
					implied: implied,
					unknown: fmt.Sprintf("which file %s is cannot be told", word.Text),
				})
			}
			continue
		}
		if !r.needsFiles {
			continue
		}
		for _, dir := range dirs {
			a := r.fileAct(dialect.Use{Name: tool}, r.physical(joined(dir, word.Text)))
			inside = inside && r.isFree(*a.file, tool == access.Edit)
			if tool != "" {
				a.implied = implied
				r.found = append(r.found, a)
			}
		}
	}
	return inside
}
