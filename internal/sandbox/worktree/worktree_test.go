package worktree_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/sandbox/worktree"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

// newCheckout returns a worktree of a small repository, in which script has run.
func newCheckout(t *testing.T, script string) *worktree.Checkout {
	root, err := filepath.EvalSymlinks(t.TempDir())
	NoError(t, err)
	run := func(dir, program string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = filepath.Join(root, dir)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root, "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true"}
		output, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = fmt.Errorf("%w: %s", err, exit.Stderr)
		}
		return string(output), err
	}
	c := &worktree.Checkout{
		Top:    filepath.Join(root, "tree"),
		GitDir: filepath.Join(root, "main/.git/worktrees/tree"),
		Git:    func(_ context.Context, args ...string) (string, error) { return run("main", "git", args...) },
		Files:  sandbox.NewHost(sandbox.HostOptions{Dir: root}),
	}
	_, err = run(".", "sh", "-ec", `
		git config --global user.name A; git config --global user.email a@example.invalid
		git config --global protocol.file.allow always; git config --global core.logAllRefUpdates false
		git init -q library; git -C library commit -q --allow-empty -m first
		git init -q -b main main; cd main; git config core.logAllRefUpdates false; mkdir src
		echo 1 >a; echo 1 >src/b; ln -s a link; printf '.env\nout/\n' >.gitignore
		git submodule -q add ../library library; git add .; git commit -qm first`)
	NoError(t, err)
	_, err = c.Git(t.Context(), worktree.AddArgs("-b", "work", c.Top)...)
	NoError(t, err)
	_, err = run("tree", "sh", "-ec", script)
	NoError(t, err)
	return c
}

func TestAWorktreeStaysIfRemovingItLosesAnything(t *testing.T) {
	const strippingFilter = "git config filter.strip.clean 'sed /result/d'; echo 'a filter=strip' >.gitattributes; "
	for _, test := range []struct{ name, script, why string }{
		{"ignored files", "echo 1 >.env; mkdir -p out/x; echo 1 >out/x/results.csv", "ignored files, which are not committed (.env, out/)"},
		{"an ignored file among tracked ones", "echo 1 >src/.env", "(src/.env)"},
		{"an ignored link", "ln -s /nowhere .env", "(.env)"},
		{"a file that the user's own rules ignore", "mkdir -p ~/.config/git; echo notes >~/.config/git/ignore; echo 1 >notes", "(notes)"},
		{"a folder that ignores itself", "mkdir data; echo '*' >data/.gitignore", "(data/)"},
		{"many files", "for n in $(seq 10 30); do echo 1 >$n; done", "18, 19, and more)"},
		{"an untracked file", "echo 1 >new", "work that is not committed (new)"},
		{"an untracked file that status is set to hide", "git config status.showUntrackedFiles no; echo 1 >new", "(new)"},
		{"a name that differs only in case", "git config core.ignoreCase true; echo 2 >A", "not committed"},
		{"a changed file", "echo 2 >a", "work that is not committed (a)"},
		{"a change that is only staged", "echo 2 >a; git add a; echo 1 >a", "work that is not committed (a)"},
		{"assume-unchanged", "git update-index --assume-unchanged a; echo 2 >a", "git status hides (a)"},
		{"skip-worktree", "git update-index --skip-worktree src/b; echo 1 >>src/b", "git status hides (src/b)"},
		{"what a filter leaves out", strippingFilter + "echo result >>a; git add .; git commit -qm second", "git status hides (a)"},
		{"a commit on a detached head", "git checkout -q --detach; git commit -q --allow-empty -m x", "commits that are on no branch"},
		{"a detached commit that was left", "git checkout -q --detach; git commit -q --allow-empty -m x; git checkout -q work", "on no branch"},
		{"a commit on a deleted branch", "git checkout -qb x; git commit -q --allow-empty -m x; git checkout -q work; git branch -qD x", "on no branch"},
		{"a private ref", "git update-ref refs/worktree/x HEAD", "refs of its own (refs/worktree/x)"},
		{"a rebase with stashed changes", "echo 2 >a; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi --autostash HEAD", "middle of a rebase"},
		{"a bisection", "git bisect start", "middle of a bisection"},
		{"a submodule", "git submodule -q update --init; echo 1 >library/new", "a repository of its own (library/)"},
		{"a file in the folder of an absent submodule", "echo 1 >library/new", "(library/)"},
		{"a submodule that was put away", "git submodule -q update --init; git submodule -q deinit library", "git does not remove it"},
		{"a repository in a tracked folder", "git init -q src", "a repository of its own (src/)"},
		{"a lock", "git worktree lock .", "git does not remove it"},
		{"a broken index", "echo broken >$(git rev-parse --git-dir)/index", "cannot tell whether it holds work"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, test.script)
			Contains(t, c.Remove(t.Context()), test.why)
			Contains(t, ReadFile(t, filepath.Join(c.Top, "src/b")), "1")
		})
	}
}

func TestAWorktreeWithNothingToLoseIsRemoved(t *testing.T) {
	const commit = "echo more >>a; git commit -qam more; "
	const logged = "git config core.logAllRefUpdates true; "
	for _, test := range []struct{ name, script string }{
		{"untouched", ""},
		{"commits", commit},
		{"an amended commit", commit + "git commit -q --amend -m other"},
		{"squashed commits", strings.Repeat(commit, 3) + "GIT_SEQUENCE_EDITOR='sed -i 2,3s/pick/fixup/' git rebase -qi main"},
		{"commits on another branch", logged + "git checkout -qb other; " + commit},
		{"a detached head that a branch has", "git checkout -q --detach"},
		{"empty folders", "mkdir -p out/x new"},
		{"a flag on an unchanged file", "git update-index --assume-unchanged a"},
		{"a sparse checkout", "git sparse-checkout set other"},
		{"a filter that gives all back", "git config filter.r.clean rev; git config filter.r.smudge rev; echo 'a filter=r' >.gitattributes; git add .; " + commit},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := newCheckout(t, test.script)
			Equal(t, c.Remove(t.Context()), "")
			_, err := os.Stat(c.Top)
			Equal(t, os.IsNotExist(err), true)
		})
	}
}

func TestAWorktreeStaysIfAnyCheckFails(t *testing.T) {
	c := newCheckout(t, "")
	git := c.Git
	for _, failing := range []string{"status", "ls-files", "for-each-ref", "log", "rev-list", "remove"} {
		t.Run(failing, func(t *testing.T) {
			c.Git = func(ctx context.Context, args ...string) (string, error) {
				if slices.Contains(args, failing) {
					return "", errors.New("out of memory")
				}
				return git(ctx, args...)
			}
			Contains(t, c.Remove(t.Context()), "out of memory")
			Equal(t, ReadFile(t, filepath.Join(c.Top, "a")), "1\n")
		})
	}
}
