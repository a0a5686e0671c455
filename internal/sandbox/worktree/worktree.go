// Package worktree removes a git worktree only if that loses nothing. Git's own
// check is not enough: it passes over ignored files, files that a setting or
// an index flag hides, and commits that only the worktree knows of.
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/sandbox"
)

// Git runs git in the main repository, and returns exactly what it printed.
type Git func(ctx context.Context, args ...string) (string, error)

// Checkout is a linked worktree.
type Checkout struct {
	// Top is its root, and GitDir its folder in the repository. Both must be found
	// before an agent works in it, since the agent can rewrite its .git file.
	Top, GitDir string
	Git         Git
	// Files reads the file system that has both folders.
	Files sandbox.Sandbox
}

// AddArgs returns the arguments for git that add a worktree. Their settings
// make git keep the records that [Checkout.Remove] goes by.
func AddArgs(args ...string) []string {
	return append([]string{"-c", "core.logAllRefUpdates=true", "-c", "core.ignoreStat=false", "worktree", "add"}, args...)
}

// Run runs git on the checkout.
func (c *Checkout) Run(ctx context.Context, args ...string) (string, error) {
	place := []string{"-C", c.Top, "--git-dir=" + c.GitDir, "--work-tree=" + c.Top}
	return c.Git(ctx, append(place, args...)...)
}

// Remove removes the checkout, and returns "". If that could lose anything, or
// if a check fails, the checkout stays, and Remove returns why, as a clause.
func (c *Checkout) Remove(ctx context.Context) (whyKept string) {
	checks := []func(context.Context) (string, error){c.UnfinishedOperation, c.uncommittedWork, c.filesOutsideGit, c.commitsOutsideBranches}
	for _, check := range checks {
		why, err := check(ctx)
		if err != nil {
			return fmt.Sprintf("pith cannot tell whether it holds work (%v)", err)
		}
		if why != "" {
			return why
		}
	}
	if _, err := c.Git(ctx, "worktree", "remove", c.Top); err != nil {
		return fmt.Sprintf("git does not remove it (%v)", err)
	}
	return ""
}

// UnfinishedOperation describes a merge or the like that is under way, or returns "".
// Its state goes with the worktree, and can include stashed changes.
func (c *Checkout) UnfinishedOperation(ctx context.Context) (string, error) {
	operations := []struct{ marker, name string }{
		{"rebase-merge", "a rebase"},
		{"rebase-apply", "a rebase or git am"},
		{"MERGE_HEAD", "a merge"},
		{"MERGE_AUTOSTASH", "a merge"},
		{"CHERRY_PICK_HEAD", "a cherry-pick"},
		{"REVERT_HEAD", "a revert"},
		{"sequencer", "a cherry-pick or revert"},
		{"BISECT_LOG", "a bisection"},
	}
	for _, operation := range operations {
		_, err := c.Files.Stat(ctx, path.Join(c.GitDir, operation.marker))
		if err == nil {
			return "it is in the middle of " + operation.name, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return "", nil
}

// uncommittedWork asks git, with the settings overridden that make it look less closely.
func (c *Checkout) uncommittedWork(ctx context.Context) (string, error) {
	status, err := c.Run(ctx, "-c", "core.checkStat=default", "-c", "core.trustctime=true", "-c", "core.untrackedCache=false",
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil {
		return "", err
	}
	var names []string
	for _, record := range records(status) {
		names = append(names, record[min(len("XY "), len(record)):])
	}
	return describe("it has work that is not committed", names), nil
}

// records splits the output of a command that was given -z.
func records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// maxNamed is how many files or commits a reason names.
const maxNamed = 10

// describe returns a reason with the first of its names, or "" if there are none.
func describe(reason string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	if len(names) > maxNamed {
		names = append(slices.Clone(names[:maxNamed]), "and more")
	}
	return reason + " (" + strings.Join(names, ", ") + ")"
}
