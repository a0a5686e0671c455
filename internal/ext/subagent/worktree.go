package subagent

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/pith/pith/sandbox"
)

// gitTurn keeps agents from meeting at git's locks.
var gitTurn sync.Mutex

// worktree is a checkout among the sandbox's temporary files, on a branch of its own.
type worktree struct {
	box                    sandbox.Sandbox
	top, dir, branch, base string
}

// git runs a script in which git starts none of the repository's hooks: no rule has judged those.
func (w *worktree) git(ctx context.Context, script string, env ...string) (string, error) {
	gitTurn.Lock()
	defer gitTurn.Unlock()
	var stdout, stderr strings.Builder
	code, err := w.box.Run(ctx, sandbox.Command{
		Script: `set -e; g() { git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c commit.gpgSign=false "$@"; }; ` + script,
		Env:    append(env, "PITH_TOP="+w.top, "PITH_BRANCH="+w.branch, "PITH_BASE="+w.base), Stdout: &stdout, Stderr: &stderr,
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("%.500s", strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

func addWorktree(ctx context.Context, box sandbox.Sandbox, id string) (*worktree, error) {
	w := &worktree{box: box, branch: "pith/agent-" + id}
	printed, err := w.git(ctx, `base=$(g rev-parse --verify HEAD); top=$(mktemp -d "${TMPDIR:-/tmp}/pith-agent-XXXXXX"); top=$(cd "$top" && pwd -P)
		g worktree add -q -b "$PITH_BRANCH" "$top" "$base" >&2; printf '%s\n' "$base" "$top" "$(g rev-parse --show-prefix)"`)
	lines := strings.Split(printed, "\n")
	if err != nil || len(lines) < 3 {
		return nil, fmt.Errorf("cannot make a worktree, which needs a git repository with a commit: %w", err)
	}
	lines = lines[len(lines)-3:]
	w.base, w.top, w.dir = lines[0], lines[1], path.Join(lines[1], lines[2])
	return w, nil
}

// finish commits what the agent has changed, and says where the work is. It
// removes the checkout, unless that holds what a commit does not take.
func (w *worktree) finish(ctx context.Context, task string) string {
	subject, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	printed, err := w.git(ctx, `here=$PWD; cd "$PITH_TOP"; g add -A
		g config user.email >/dev/null || export GIT_AUTHOR_NAME=pith GIT_AUTHOR_EMAIL=pith@localhost GIT_COMMITTER_NAME=pith GIT_COMMITTER_EMAIL=pith@localhost
		g diff --cached --quiet || g commit -q -m "$PITH_SUBJECT"
		tip=$(g rev-parse HEAD); g checkout -q --detach
		left=$({ g ls-files --others --ignored --exclude-standard --directory; find . -mindepth 2 -name .git -prune; } | head -n 10)
		cd "$here"; [ -n "$left" ] || g worktree remove --force "$PITH_TOP"; printf '%s\0' "$left"
		if [ "$tip" = "$PITH_BASE" ]; then g update-ref -d "refs/heads/$PITH_BRANCH" "$PITH_BASE" || true
		else g update-ref "refs/heads/$PITH_BRANCH" "$tip"; g diff --stat --stat-count=20 "$PITH_BASE" "$tip"; fi`, fmt.Sprintf("PITH_SUBJECT=%.70s", subject))
	left, stat, _ := strings.Cut(printed, "\x00")
	if left != "" {
		left = fmt.Sprintf("\n[Its worktree stays in %s, among the temporary files, for what no commit takes:\n%s]", w.top, left)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("[Its work is in %s, and could not be committed to the branch %s: %v]", w.top, w.branch, err)
	case strings.TrimSpace(stat) == "":
		return cmp.Or(strings.TrimSpace(left), "[It changed nothing in its worktree.]")
	}
	return fmt.Sprintf("[Its work is committed on the branch %s, which is not merged:\n%s]%s", w.branch, stat, left)
}
