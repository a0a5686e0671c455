package eval

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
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

// tryBuiltinChecks fails if the check of a built-in task cannot pass on this machine, as without Python. It would otherwise
// count against every arm.
func (e *Eval) tryBuiltinChecks(ctx context.Context, trials []trial) error {
	tried := map[*task.Task]bool{}
	for _, t := range trials {
		if t.task.Dir != "" || tried[t.task] {
			continue
		}
		tried[t.task] = true
		flaw, err := e.Workspace.TrySolution(ctx, t.task)
		if err != nil {
			return err
		}
		if flaw.Reason != "" {
			return fmt.Errorf("the check of the built-in task %s cannot pass on this machine; these tasks need python3 on PATH. It printed:\n%s",
				t.task.Name, flaw.Output)
		}
	}
	return nil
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
