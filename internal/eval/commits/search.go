// Package commits makes tasks of the commits in a repository whose tests fail before them and pass after.
package commits

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/testcommand"
	"github.com/pith/pith/internal/base/testfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/internal/eval/workspace"
)

const (
	// maxChangedFiles leaves out the commits that no message could describe. Tests do not count.
	maxChangedFiles = 20
	// maxFailures is how many commits may fail their own tests, while none has passed, before the test command is doubted.
	maxFailures = 8

	// These are in the folder of the set, where their dots keep them from being taken for tasks.
	draftFolder = ".draft"
	triedFile   = ".tried.json"
)

// Search looks for tasks from the newest commit backwards.
type Search struct {
	// Dir is any folder of the repository.
	Dir string
	// Set is the folder that gets the tasks, and remembers which commits were tried.
	Set string
	// Wanted is the number of tasks to find, and Depth the number of commits to look at.
	Wanted, Depth int
	// Test is the command that runs the tests, from the top of the repository. If it is "", the project's files decide.
	Test string
	// Dependencies are ignored folders that the tests need, beside the usual ones.
	Dependencies []string
	Workspace    *workspace.Workspace
	// Busy hears what the search is doing, and Say hears what it has found.
	Busy, Say func(string)

	repository   repository
	dependencies []string
	// tried has the verdict on each commit, by its id.
	tried map[string]verdict
}

// verdict says why a commit is not tried again.
type verdict struct {
	// Saved stays true if the user deletes the task, which then does not come back.
	Saved bool `json:"saved,omitzero"`
	// Flaw holds only for the test command and the dependencies that Setup stands for.
	Flaw  string `json:"flaw,omitzero"`
	Setup string `json:"setup,omitzero"`
}

// Run returns up to Wanted tasks. It takes those that the set has, and searches only for the rest.
func (s *Search) Run(ctx context.Context) ([]*task.Task, error) {
	s.repository = repository(disk.Canonical(disk.GitRoot(s.Dir)))
	commits, err := s.repository.log(ctx, s.Depth)
	if err != nil {
		return nil, fmt.Errorf("--history needs a git repository with commits: %w", err)
	}
	tasks, err := s.saved(commits)
	if err != nil {
		return nil, err
	}
	if err := s.checkSameTest(tasks); err != nil {
		return nil, err
	}
	if len(tasks) >= s.Wanted {
		return tasks[:s.Wanted], nil
	}
	if s.Test == "" && len(tasks) > 0 {
		s.Test = tasks[0].Origin.Test
	}
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	return s.search(ctx, commits, tasks)
}

// saved returns the tasks of earlier searches, the newest first.
func (s *Search) saved(commits []commit) ([]*task.Task, error) {
	entries, _ := os.ReadDir(s.Set) // There may have been no search.
	if !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.IsDir() && entry.Name() != draftFolder }) {
		return nil, nil
	}
	tasks, err := task.Load(s.Set)
	newestFirst(tasks, commits)
	return tasks, err
}

// checkSameTest refuses a test command other than the one that the saved tasks were made with, since it would have no effect on them.
func (s *Search) checkSameTest(tasks []*task.Task) error {
	for _, t := range tasks {
		if s.Test != "" && t.Origin.Test != "" && t.Origin.Test != s.Test {
			return fmt.Errorf("the tasks in %s were made with --test %q; remove that folder to search again, or name another with --out",
				s.Set, t.Origin.Test)
		}
	}
	return nil
}

func newestFirst(tasks []*task.Task, commits []commit) {
	// A commit that is not in the list gets 0, and so comes last.
	recency := map[string]int{}
	for i, c := range commits {
		recency[c.id] = len(commits) - i
	}
	slices.SortStableFunc(tasks, func(a, b *task.Task) int { return recency[b.Origin.Commit] - recency[a.Origin.Commit] })
}

// prepare settles the test command and the dependencies, and reads what earlier searches have tried.
func (s *Search) prepare(ctx context.Context) error {
	if s.Test == "" {
		s.Test = testcommand.Find(os.DirFS(string(s.repository)))
	}
	if s.Test == "" {
		return errors.New("pith cannot tell how this project's tests are run; give the command with --test, as in --test 'make test'")
	}
	if err := s.findDependencies(ctx); err != nil {
		return err
	}
	s.Workspace.HideRepository(string(s.repository))
	s.Workspace.Deny(s.Set)
	s.tried = map[string]verdict{}
	if data, err := os.ReadFile(filepath.Join(s.Set, triedFile)); err == nil {
		_ = jsonio.Unmarshal(data, &s.tried) // If it is damaged, the commits are tried again.
	}
	return os.MkdirAll(s.Set, 0o700)
}

func (s *Search) findDependencies(ctx context.Context) error {
	ignored, err := s.repository.records(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	top := string(s.repository)
	for _, entry := range ignored {
		name := strings.TrimSuffix(entry, "/")
		if isDependency(name) && task.CheckDependency(top, name) == nil {
			s.dependencies = append(s.dependencies, name)
		}
	}
	for _, given := range s.Dependencies {
		name, err := filepath.Rel(top, disk.Resolve(given, disk.Canonical(s.Dir), ""))
		if err == nil {
			err = task.CheckDependency(top, name)
		}
		if err != nil {
			return fmt.Errorf("--dependency takes a folder of the repository that git ignores: %w", err)
		}
		s.dependencies = append(s.dependencies, filepath.ToSlash(name))
	}
	slices.Sort(s.dependencies)
	s.dependencies = slices.Compact(s.dependencies)
	return nil
}

func (s *Search) search(ctx context.Context, commits []commit, tasks []*task.Task) ([]*task.Task, error) {
	setup := fmt.Sprintf("%.8x", sha256.Sum256(jsonio.MustMarshal([]any{s.Test, s.dependencies})))
	var failures []workspace.Flaw
	for i, c := range commits {
		if len(tasks) == s.Wanted || len(tasks) == 0 && len(failures) == maxFailures {
			break
		}
		isSaved := s.tried[c.id].Saved || slices.ContainsFunc(tasks, func(t *task.Task) bool { return t.Origin.Commit == c.id })
		if isSaved || s.tried[c.id].Setup == setup {
			continue
		}
		s.Busy(fmt.Sprintf("Found %d of %d tasks; trying commit %d of %d: %s", len(tasks), s.Wanted, i+1, len(commits), c.subject()))
		found, flaw, err := s.try(ctx, c)
		switch {
		case err != nil:
			return nil, err
		case found != nil:
			tasks = append(tasks, found)
			s.tried[c.id] = verdict{Saved: true}
			s.Say(fmt.Sprintf("%s is a task: %s", c.short(), c.subject()))
		case flaw.Reason == "":
			continue
		default:
			s.tried[c.id] = verdict{Flaw: flaw.Reason, Setup: setup}
			s.Say(fmt.Sprintf("%s is left out, since %s.", c.short(), flaw.Reason))
		}
		if flaw.Reason == workspace.FailsWhenSolved {
			failures = append(failures, flaw)
		}
		// Until one commit has passed, the failures may be the machine's, which the user will mend.
		if len(tasks) > 0 {
			if err := maybe.WriteFile(filepath.Join(s.Set, triedFile), jsonio.MustMarshal(s.tried), 0o600); err != nil {
				return nil, err
			}
		}
	}
	newestFirst(tasks, commits)
	return tasks, s.explainShortage(len(tasks), len(commits), failures)
}

func (s *Search) explainShortage(found, commits int, failures []workspace.Flaw) error {
	looked := plain.Count(commits, "commit")
	switch {
	case found == 0 && len(failures) > 0:
		return fmt.Errorf("no task was found, and %q fails in the sandbox even after %s. Give another command with --test, or name "+
			"the ignored folders that it needs with --dependency. It printed:\n%s", s.Test, plain.Count(len(failures), "commit"), failures[0].Output)
	case found == 0:
		return fmt.Errorf("no task was found in %s. A commit must change both tests and other files, and its tests must fail without "+
			"that change; --commits looks further back", looked)
	case found < s.Wanted:
		s.Say(fmt.Sprintf("Found only %s in %s; --commits looks further back.", plain.Count(found, "task"), looked))
	}
	return nil
}

// try saves a commit's task if it has no flaw. It returns neither a task nor a flaw for a commit that is not worth a try.
func (s *Search) try(ctx context.Context, c commit) (found *task.Task, flaw workspace.Flaw, err error) {
	changed, err := s.repository.changed(ctx, c)
	if err != nil {
		return nil, flaw, err
	}
	others := len(slices.DeleteFunc(slices.Clone(changed), testfile.Is))
	if others == 0 || others == len(changed) || others > maxChangedFiles || c.subject() == "" {
		return nil, flaw, nil
	}

	draft := filepath.Join(s.Set, draftFolder)
	if err := os.RemoveAll(draft); err != nil {
		return nil, flaw, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(draft)) }()
	if err := s.writeTask(ctx, c, changed, draft); err != nil {
		return nil, flaw, cause(ctx, err)
	}
	drafted, err := task.Load(draft)
	if err != nil {
		return nil, workspace.Flaw{Reason: "its files cannot be read: " + err.Error()}, nil
	}
	flaw, err = s.Workspace.Verify(ctx, drafted[0])
	if err != nil || flaw.Reason != "" {
		return nil, flaw, cause(ctx, err)
	}

	dir := filepath.Join(s.Set, c.taskName())
	if err := os.Rename(draft, dir); err != nil {
		return nil, flaw, err
	}
	saved, err := task.Load(dir)
	if err != nil {
		return nil, flaw, err
	}
	return saved[0], flaw, nil
}

// cause prefers the interruption to the error of a program that it has ended.
func cause(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
