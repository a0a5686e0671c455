package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// commitsOutsideBranches looks for commits to which only the worktree leads:
// its HEAD, the log of that HEAD, and its private refs.
func (c *Checkout) commitsOutsideBranches(ctx context.Context) (string, error) {
	private, err := c.Run(ctx, "for-each-ref", "--format=%(refname)", "refs/worktree", "refs/bisect", "refs/rewritten")
	if err != nil || private != "" {
		return describe("it has refs of its own", strings.Fields(private)), err
	}
	visited, err := c.visitedCommits(ctx)
	if err != nil {
		return "", err
	}
	args := slices.Concat([]string{"rev-list", "--abbrev-commit", "HEAD"}, visited, []string{"--not", "--branches", "--tags", "--remotes", "--"})
	lost, err := c.Run(ctx, args...)
	return describe("it has commits that are on no branch", strings.Fields(lost)), err
}

// visitedCommits returns the commits that HEAD has been at, and that no branch's
// log has. A commit that was amended is in such a log, which outlasts the worktree.
func (c *Checkout) visitedCommits(ctx context.Context) ([]string, error) {
	moves, err := c.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return nil, err
	}
	visited := map[string]bool{}
	for line := range strings.Lines(moves) {
		commit, action, _ := strings.Cut(line, " ")
		// The steps of a rebase only repeat commits that are stored elsewhere.
		if !strings.HasPrefix(action, "rebase") {
			visited[commit] = true
		}
	}
	logged, err := c.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H", "--branches", "--")
	for commit := range strings.FieldsSeq(logged) {
		delete(visited, commit)
	}
	return slices.Sorted(maps.Keys(visited)), err
}
