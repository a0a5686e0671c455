package environment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/sandbox/worktree"
	"github.com/pith/pith/sandbox"
)

// Worktree is a checkout of a branch, beside its repository.
type Worktree struct {
	// Dir is where the workdir is in it, and Top its root.
	Dir, Top string
	// repository is where git is run. It is never run in the worktree, whose files an agent has written.
	repository string
	// made says that this launch made the worktree.
	made   bool
	gitDir string
	// users is a lock that is shared by the launches that work in the worktree.
	users *flock.Flock
}

// Git runs git in a folder, and returns what it printed, without the space around it.
func Git(ctx context.Context, dir string, args ...string) (string, error) {
	printed, err := runGit(ctx, dir, args...)
	return strings.TrimSpace(printed), err
}

func runGit(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	printed, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return string(printed), err
}

// OpenWorktree takes the branch's worktree if it has one. Otherwise it checks out the
// local branch, or origin's, or a new one from base, which may be "" for the main line.
func OpenWorktree(ctx context.Context, workdir, branch, base string) (*Worktree, error) {
	top, err := Git(ctx, workdir, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("--worktree needs a git repository: %w", err)
	}
	_, err = Git(ctx, top, "check-ref-format", "refs/heads/"+branch)
	if err != nil || strings.HasPrefix(branch, "-") || strings.HasPrefix(base, "-") {
		return nil, fmt.Errorf("%q cannot name a branch", branch)
	}
	w := &Worktree{repository: top, Top: disk.MainCheckout(top) + "-" + strings.ReplaceAll(branch, "/", "-")}
	exists := func(ref string) bool {
		_, err := Git(ctx, top, "rev-parse", "--verify", "--quiet", ref+"^{commit}")
		return err == nil
	}
	// If this fails, the attempt to add the worktree reports the cause.
	existing, _ := Git(ctx, top, "for-each-ref", "--format=%(worktreepath)", "refs/heads/"+branch)
	switch {
	case exists("refs/heads/"+branch) && existing != "" && existing != disk.MainCheckout(top) && disk.Exists(existing):
		w.Top = existing
	case exists("refs/heads/" + branch):
		_, err = Git(ctx, top, worktree.AddArgs(w.Top, branch)...)
		w.made = true
	case exists("refs/remotes/origin/" + branch):
		_, err = Git(ctx, top, worktree.AddArgs("--track", "-b", branch, w.Top, "origin/"+branch)...)
		w.made = true
	default:
		for _, candidate := range []string{"origin/HEAD", "main", "master", "HEAD"} {
			if base == "" && exists(candidate) {
				base = candidate
			}
		}
		_, err = Git(ctx, top, worktree.AddArgs("--no-track", "-b", branch, w.Top, cmp.Or(base, "HEAD"))...)
		w.made = true
	}
	if err == nil {
		w.gitDir, err = Git(ctx, w.Top, "rev-parse", "--absolute-git-dir")
	}
	w.users = flock.New(filepath.Join(w.gitDir, "pith-users"))
	if err == nil {
		err = w.users.RLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the worktree: %w", err)
	}
	// Both paths are absolute, so Rel cannot fail.
	inside, _ := filepath.Rel(disk.Canonical(top), workdir)
	w.Dir = filepath.Join(w.Top, inside)
	if !disk.Exists(w.Dir) {
		w.Dir = w.Top
	}
	return w, nil
}

// Close removes a worktree that this launch has made, unless that would lose work. It returns why it stays, or "".
func (w *Worktree) Close(ctx context.Context) string {
	if !w.made {
		return "it was there before"
	}
	// If Unlock fails, so does the next step.
	_ = w.users.Unlock()
	if alone, _ := w.users.TryLock(); !alone {
		return "another launch works in it"
	}
	checkout := worktree.Checkout{
		Top:    w.Top,
		GitDir: w.gitDir,
		Git:    func(ctx context.Context, args ...string) (string, error) { return runGit(ctx, w.repository, args...) },
		Files:  sandbox.NewHost(sandbox.HostOptions{Dir: w.repository}),
	}
	return checkout.Remove(ctx)
}
