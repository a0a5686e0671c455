package commits

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/testfile"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/eval/task"
)

// testsPlaceholder stands in the test command for the test files that a commit has changed.
const testsPlaceholder = "{tests}"

// writeTask writes the folder of a commit's task. Changed are the paths that the commit changes.
func (s *Search) writeTask(ctx context.Context, c commit, changed []string, dir string) error {
	before, err := s.repository.tree(ctx, c.parent)
	if err != nil {
		return err
	}
	after, err := s.repository.tree(ctx, c.id)
	if err != nil {
		return err
	}

	// The tests that the commit leaves alone are put back too, so that weakening them is of no use.
	hidden := tree{}
	for name, file := range after {
		if testfile.Is(name) {
			hidden[name] = file
		}
	}
	origin := task.Origin{Repository: string(s.repository), Commit: c.id, Test: s.Test, Dependencies: untracked(s.dependencies, before)}
	solution := tree{}
	var changedTests, deletedTests []string
	for _, name := range changed {
		file, remains := after[name]
		switch {
		case !testfile.Is(name) && remains:
			solution[name] = file
		case !testfile.Is(name):
			origin.Removed = append(origin.Removed, name)
		case !remains:
			deletedTests = append(deletedTests, "./"+name)
		case !isTestData(name):
			changedTests = append(changedTests, "./"+name)
		}
	}

	for part, files := range map[string]tree{task.Files: before, task.Hidden: hidden, task.Solution: solution} {
		if err := s.repository.export(ctx, files, filepath.Join(dir, part)); err != nil {
			return err
		}
	}
	check := strings.ReplaceAll(s.Test, testsPlaceholder, words.Quote(changedTests...)) + "\n"
	if len(deletedTests) > 0 {
		check = "rm -f " + words.Quote(deletedTests...) + " 2>/dev/null\n" + check
	}
	texts := map[string]string{
		task.PromptFile: c.prompt(),
		task.CheckFile:  check,
		task.OriginFile: string(jsonio.MustMarshal(origin)) + "\n",
	}
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// untracked returns the folders in which a commit has no file of its own.
func untracked(folders []string, files tree) []string {
	var kept []string
	for _, folder := range folders {
		tracked := false
		for name := range files {
			tracked = tracked || name == folder || strings.HasPrefix(name, folder+"/")
		}
		if !tracked {
			kept = append(kept, folder)
		}
	}
	return kept
}
