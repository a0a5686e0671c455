package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/sandbox/ignore"
)

// SkillFile is the name of the file that makes its folder a skill.
const SkillFile = "SKILL.md"

// Layout says which Markdown files of a folder count.
type Layout struct {
	// SkillFolders lets a SKILL.md stand for its folder and all beneath it.
	SkillFolders bool
	Recursive    bool
	// TopFiles and NestedFiles admit other files in the folder, and below it.
	TopFiles, NestedFiles bool
}

// Found is a file, with its path free of links as Target.
type Found struct{ Path, Target string }

type walker struct {
	Layout
	notef     func(format string, args ...any)
	top, root string
	// visited is keyed by the path without links, since links can form a loop.
	visited map[string]bool
	files   []Found
}

// Walk lists the files of dir in the order of their names. It follows symlinks
// that [StaysIn] root, and passes over hidden entries, node_modules and what an ignore file excludes.
func Walk(dir, root string, layout Layout, notef func(format string, args ...any)) []Found {
	w := walker{Layout: layout, notef: notef, top: filepath.Clean(dir), root: root, visited: map[string]bool{}}
	if Exists(dir) && w.mayFollow(dir) {
		w.visit(w.top, Canonical(dir), ignore.Rules{})
	}
	return w.files
}

func (w *walker) mayFollow(path string) bool {
	stays := StaysIn(w.root, path)
	if !stays {
		w.notef("skipping %s: it links to a place outside the project", path)
	}
	return stays
}

func (w *walker) visit(dir, realDir string, rules ignore.Rules) {
	if w.visited[realDir] {
		return
	}
	w.visited[realDir] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		w.notef("skipping a folder: %v", err)
		return
	}
	rules = withIgnoreFiles(rules, dir, entries)
	i := slices.IndexFunc(entries, isSkillFile)
	if w.SkillFolders && i >= 0 && !rules.Ignores(filepath.Join(dir, SkillFile), false) {
		entries = entries[i : i+1]
	}
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || name == "node_modules" {
			continue
		}
		path := filepath.Join(dir, name)
		target := filepath.Join(realDir, name)
		isDir := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(path)
			if err != nil {
				w.notef("skipping a broken link: %v", err)
				continue
			}
			if !w.mayFollow(path) {
				continue
			}
			target = Canonical(path)
			isDir = info.IsDir()
		}
		switch {
		case rules.Ignores(path, isDir):
		case isDir && w.Recursive:
			w.visit(path, target, rules)
		case !isDir && w.admits(dir, entry):
			w.files = append(w.files, Found{path, target})
		}
	}
}

func (w *walker) admits(dir string, entry fs.DirEntry) bool {
	switch {
	case w.SkillFolders && isSkillFile(entry):
		return true
	case dir == w.top:
		return w.TopFiles && IsMarkdown(entry.Name())
	default:
		return w.NestedFiles && IsMarkdown(entry.Name())
	}
}

func isSkillFile(entry fs.DirEntry) bool { return entry.Name() == SkillFile && !entry.IsDir() }

// IsMarkdown reports whether a path ends in ".md".
func IsMarkdown(path string) bool { return filepath.Ext(path) == ".md" }

func withIgnoreFiles(rules ignore.Rules, dir string, entries []fs.DirEntry) ignore.Rules {
	for _, name := range []string{".gitignore", ".ignore", ".fdignore"} {
		if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name }) {
			// As in git, a file that cannot be read excludes nothing.
			text, _ := textfile.Read(filepath.Join(dir, name))
			rules = rules.With(text, dir)
		}
	}
	return rules
}
