package subagent

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/sandbox/worktree"
	"github.com/pith/pith/sandbox"
)

// gitLock keeps agents from meeting at git's locks.
var gitLock sync.Mutex

// checkout is an agent's worktree, on a branch of its own.
type checkout struct {
	worktree.Checkout
	box sandbox.Sandbox
	// dir is the agent's working directory, and base the commit that it starts from.
	dir, branch, base string
}

// makeFolder prints a new folder for a worktree. It is not among the temporary
// files, because those go when a sandbox ends or the machine restarts. A sandbox
// sets XDG_STATE_HOME to a folder that it keeps.
const makeFolder = `parent=${XDG_STATE_HOME:-${HOME:-/dev/null}/.local/state}/pith/worktrees
	case $parent in /*) ;; *) parent=/dev/null ;; esac
	(umask 077; mkdir -p "$parent" && mkdir "$parent/$1") 2>/dev/null || {
		parent=$(git rev-parse --git-common-dir)/pith-worktrees
		mkdir -p "$parent/$1"
	}
	cd "$parent/$1"
	pwd -P`

// shell runs a script with arguments in the sandbox, and returns what it printed.
func (c *checkout) shell(ctx context.Context, script string, args ...string) (string, error) {
	setup := "set -e -- " + words.Quote(args...)
	var stdout, stderr strings.Builder
	// The null byte parts the script's output from that of the user's command prefix.
	code, err := c.box.Run(ctx, sandbox.Command{
		Script: setup + "\nprintf '\\0'\n" + script,
		Stdout: &stdout,
		Stderr: &stderr,
	})
	if err == nil && code != 0 {
		err = fmt.Errorf("exit code %d: %.500s", code, strings.TrimSpace(stderr.String()))
	}
	_, printed, _ := strings.Cut(stdout.String(), "\x00")
	return printed, err
}

// git starts none of the repository's hooks, since no rule has judged those.
func (c *checkout) git(ctx context.Context, args ...string) (string, error) {
	return c.shell(ctx, `git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c commit.gpgSign=false "$@"`, args...)
}

// oneLine removes the line break from the output of a command that prints one line.
func oneLine(printed string, err error) (string, error) {
	return strings.TrimSuffix(printed, "\n"), err
}

func addCheckout(ctx context.Context, box sandbox.Sandbox, id string) (*checkout, error) {
	gitLock.Lock()
	defer gitLock.Unlock()
	c := &checkout{box: box, branch: "pith/agent-" + id}
	c.Git = c.git
	c.Files = box
	if err := c.add(ctx, "agent-"+id); err != nil {
		return nil, fmt.Errorf("cannot make a worktree, which needs a git repository with a commit: %w", err)
	}
	return c, nil
}

func (c *checkout) add(ctx context.Context, name string) (err error) {
	c.base, err = oneLine(c.git(ctx, "rev-parse", "--verify", "HEAD"))
	if err != nil {
		return err
	}
	prefix, err := oneLine(c.git(ctx, "rev-parse", "--show-prefix"))
	if err != nil {
		return err
	}
	c.Top, err = oneLine(c.shell(ctx, makeFolder, name))
	if err != nil {
		return err
	}
	c.dir = path.Join(c.Top, prefix)
	if _, err := c.git(ctx, worktree.AddArgs("-q", "-b", c.branch, c.Top, c.base)...); err != nil {
		return err
	}
	c.GitDir, err = oneLine(c.git(ctx, "-C", c.Top, "rev-parse", "--absolute-git-dir"))
	return err
}

// finish commits what the agent has changed, and removes the worktree unless
// that would lose anything. It returns a report for the model, and the reason
// if the worktree stays.
func (c *checkout) finish(ctx context.Context, task string) (report, whyKept string) {
	gitLock.Lock()
	defer gitLock.Unlock()
	var notes []string
	if err := c.commit(ctx, task); err != nil {
		notes = append(notes, fmt.Sprintf("[What it left could not be committed to the branch %s: %v]", c.branch, err))
	}
	whyKept = c.Remove(ctx)
	if stat := c.describeBranch(ctx); stat != "" {
		notes = append(notes, stat)
	}
	if whyKept != "" {
		notes = append(notes, fmt.Sprintf("[Its worktree stays in %s: %s.]", c.Top, whyKept))
	}
	if len(notes) == 0 {
		return "[It changed nothing in its worktree.]", ""
	}
	return strings.Join(notes, "\n"), whyKept
}

// commit puts the agent's changes on its branch, and lets go of that branch, so that it can be checked out elsewhere.
func (c *checkout) commit(ctx context.Context, task string) error {
	operation, err := c.UnfinishedOperation(ctx)
	if err != nil {
		return err
	}
	if operation != "" {
		return errors.New(operation)
	}
	// The agent may have moved to another branch, or to none. Its own follows only if that drops no commit.
	if _, err := c.Run(ctx, "merge-base", "--is-ancestor", "refs/heads/"+c.branch, "HEAD"); err != nil {
		head, _ := oneLine(c.Run(ctx, "log", "-1", "--no-show-signature", "--format=%h%d")) // It only adds to the message.
		return fmt.Errorf("it has left that branch for %s", head)
	}
	if _, err := c.Run(ctx, "checkout", "-q", "-B", c.branch); err != nil {
		return err
	}
	if _, err := c.Run(ctx, "add", "-A"); err != nil {
		return err
	}
	if _, err := c.Run(ctx, "diff", "--cached", "--quiet"); err != nil {
		subject, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
		args := append(c.missingIdentity(ctx), "commit", "-q", "--cleanup=whitespace", "-m", fmt.Sprintf("%.70s", subject))
		if _, err := c.Run(ctx, args...); err != nil {
			return err
		}
	}
	_, err = c.Run(ctx, "checkout", "-q", "--detach")
	return err
}

// missingIdentity returns git's options for an author, if the user has not configured one.
func (c *checkout) missingIdentity(ctx context.Context) []string {
	if _, err := c.Run(ctx, "config", "user.email"); err == nil {
		return nil
	}
	return []string{"-c", "user.name=pith", "-c", "user.email=pith@localhost"}
}

// describeBranch says what the agent's branch holds. It deletes a branch that has never had a commit, and returns "".
func (c *checkout) describeBranch(ctx context.Context) string {
	ref := "refs/heads/" + c.branch
	tip, err := oneLine(c.git(ctx, "rev-parse", "--verify", ref))
	if err != nil {
		return "" // The agent has deleted or renamed it.
	}
	earlier, err := c.git(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H", ref, "--")
	neverMoved := err == nil && strings.TrimSpace(strings.ReplaceAll(earlier, c.base, "")) == ""
	if neverMoved && tip == c.base {
		_, _ = c.git(ctx, "branch", "-q", "-D", c.branch) // Git refuses if a worktree that stays is still on it.
		return ""
	}
	stat, _ := oneLine(c.git(ctx, "diff", "--stat", "--stat-count=20", c.base, ref, "--")) // The branch's name is what matters.
	return fmt.Sprintf("[Its work is committed on the branch %s, which is not merged:\n%s]", c.branch, stat)
}
