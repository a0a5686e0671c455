package eval

import (
	"bytes"
	"cmp"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/internal/eval/workspace"
)

//go:embed all:builtin
var builtin embed.FS

// minAnswerSize keeps a file that is short enough to occur in a program by chance from being blanked out there.
const minAnswerSize = 24

// Builtin returns the tasks that pith carries.
func Builtin() ([]*task.Task, error) {
	set, err := fs.Sub(builtin, "builtin")
	if err != nil {
		return nil, err
	}
	return task.LoadSet(set, "")
}

// blankAnswers overwrites the built-in checks, hidden files and solutions in the bytes of a pith, since an agent can read its own program.
func blankAnswers(program []byte) error {
	var answers [][]byte
	err := fs.WalkDir(builtin, "builtin", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		parts := strings.Split(name, "/")
		if len(parts) < 3 || !slices.Contains([]string{task.CheckFile, task.Hidden, task.Solution}, parts[2]) {
			return nil
		}
		content, err := builtin.ReadFile(name)
		if len(content) >= minAnswerSize {
			answers = append(answers, content)
		}
		return err
	})
	// The longest go first, since one file may contain another.
	slices.SortFunc(answers, func(a, b []byte) int { return cmp.Compare(len(b), len(a)) })
	for _, answer := range answers {
		rest := program
		for at := bytes.Index(rest, answer); at >= 0; at = bytes.Index(rest, answer) {
			clear(rest[at : at+len(answer)])
			rest = rest[at+len(answer):]
		}
	}
	return err
}

// hideSource keeps agents from the source of the built-in tasks, which go install leaves in the module cache.
func hideSource(w *workspace.Workspace) {
	const module = "github.com/pith/pith"
	goPath, _, _ := strings.Cut(os.Getenv("GOPATH"), string(filepath.ListSeparator))
	goPath = cmp.Or(goPath, filepath.Join(os.Getenv("HOME"), "go"))
	cache := cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(goPath, "pkg/mod"))
	versions, _ := filepath.Glob(filepath.Join(cache, module+"@*")) // A malformed pattern matches nothing.
	for _, dir := range append(versions, filepath.Join(cache, "cache/download", module)) {
		w.Hide(dir)
	}
}
