package task

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/linediff"
)

const (
	// maxComparedSize is the size of the largest file whose lines are compared.
	maxComparedSize = 256 << 10
	// maxDiffSize is about the size at which a diff is cut.
	maxDiffSize = 2 << 20
)

// Listing has the files of a project at one moment, by their paths.
type Listing map[string]fs.FileInfo

// List notes the files of a project, without git's folder and the dependencies. It skips what it cannot read.
func (t *Task) List(project *os.Root) Listing {
	listing := Listing{}
	_ = fs.WalkDir(project.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case entry == nil:
			return err
		case !entry.IsDir():
			if info, err := project.Lstat(name); err == nil {
				listing[name] = info
			}
		case entry.Name() == ".git" || slices.Contains(t.Origin.Dependencies, name):
			return fs.SkipDir
		}
		return nil
	})
	return listing
}

// Diff returns how a project differs from the task's files. Before is its listing from just after they were copied.
// No program runs, and no link is followed.
func (t *Task) Diff(project *os.Root, before Listing) string {
	after := t.List(project)
	both := maps.Clone(before)
	maps.Copy(both, after)
	var diff strings.Builder
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if diff.Len() > maxDiffSize {
			diff.WriteString("The other changes are left out.\n")
			break
		}
		if isUntouched(before[name], after[name]) {
			continue
		}
		oldText, oldIsText := textOf(t.folder, path.Join(Files, name), before[name])
		newText, newIsText := textOf(project.FS(), name, after[name])
		if !oldIsText || !newIsText {
			fmt.Fprintf(&diff, "%q has changed, and is large or is not text.\n", name)
			continue
		}
		diff.WriteString(linediff.Unified(label("a/", name, before), label("b/", name, after), oldText, newText))
	}
	return diff.String()
}

func isUntouched(before, after fs.FileInfo) bool {
	if before == nil || after == nil {
		return false
	}
	return os.SameFile(before, after) && before.Size() == after.Size() && before.ModTime().Equal(after.ModTime())
}

func label(prefix, name string, listing Listing) string {
	if listing[name] == nil {
		return "/dev/null"
	}
	return prefix + name
}

// textOf returns what a diff shows of a file. Info is nil if the file does not exist.
func textOf(folder fs.FS, name string, info fs.FileInfo) (text string, ok bool) {
	switch {
	case info == nil:
		return "", true
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := fs.ReadLink(folder, name)
		return "a link to " + target + "\n", err == nil
	case !info.Mode().IsRegular() || info.Size() > maxComparedSize:
		return "", false
	}
	data, err := fs.ReadFile(folder, name)
	return string(data), err == nil && utf8.Valid(data) && !slices.Contains(data, 0)
}
