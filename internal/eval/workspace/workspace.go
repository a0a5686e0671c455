// Package workspace makes fresh copies of tasks, and runs agents and checks on them in the sandbox.
package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/pith/pith/internal/eval/task"
	"github.com/pith/pith/sandbox"
)

const (
	projectFolder = "project"
	// agentCache lasts for one run. checkCache lasts for all checks, and no agent sees it.
	agentCache = "agent"
	checkCache = "checks"
)

// Options say what the sandbox of each run shows.
type Options struct {
	// Environ holds this machine's variables, of which commands get those that any sandbox gets.
	Environ []string
	// Policy is the user's. Its writable paths are ignored, since they would carry files from one run to the next.
	Policy sandbox.Policy
	// Readable paths are shown even if they lie in a folder that [Workspace.Hide] has hidden.
	Readable []string
	// CheckLimit is how long a check may take.
	CheckLimit time.Duration
}

// Workspace is a temporary folder that holds one copy of a task at a time. Every copy has the same path,
// so a system prompt that names it stays in the server's cache.
type Workspace struct {
	opts Options
	root *os.Root
	// secret folders are hidden, but parts of them can be opened. Nothing opens the denied paths.
	secret, denied []string
}

// Open makes a workspace. It fails if this machine has no sandbox that can confine a whole agent.
func Open(ctx context.Context, opts Options) (*Workspace, error) {
	dir, err := makeFolder()
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	w := &Workspace{opts: opts, root: root}
	if err := w.trySandbox(ctx); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// makeFolder chooses a short name, since a model pays for each token of a path.
func makeFolder() (string, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err == nil {
		temp, err = filepath.EvalSymlinks(temp)
	}
	if err != nil {
		return "", err
	}
	for {
		dir := filepath.Join(temp, "eval-"+strings.ToLower(rand.Text()[:4]))
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

// Close removes the workspace.
func (w *Workspace) Close() error {
	entries, err := fs.ReadDir(w.root.FS(), ".")
	for _, entry := range entries {
		err = errors.Join(err, task.Remove(w.root, entry.Name()))
	}
	return errors.Join(err, w.root.Close(), os.Remove(w.root.Name()))
}

// Path returns the place for a file of the caller's, which no sandbox sees unless it is named as readable.
func (w *Workspace) Path(name string) string { return filepath.Join(w.root.Name(), name) }

// Copy is a task's project, ready for an agent.
type Copy struct {
	workspace *Workspace
	task      *task.Task
	root      *os.Root
	start     task.Listing
}

// Fresh makes a new copy of a task. The copy before it must be closed.
func (w *Workspace) Fresh(ctx context.Context, t *task.Task) (*Copy, error) {
	for _, name := range []string{projectFolder, agentCache} {
		if err := task.Remove(w.root, name); err != nil {
			return nil, err
		}
		if err := w.root.Mkdir(name, 0o755); err != nil {
			return nil, err
		}
	}
	root, err := os.OpenRoot(w.Path(projectFolder))
	if err != nil {
		return nil, err
	}
	c := &Copy{workspace: w, task: t, root: root}
	if err := c.fill(ctx); err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return c, nil
}

func (c *Copy) fill(ctx context.Context) error {
	if err := c.task.CopyTo(c.root, task.Files); err != nil {
		return err
	}
	if _, err := c.root.Lstat(".git"); err != nil && c.task.Origin.Commit != "" {
		if err := c.commit(ctx); err != nil {
			return err
		}
	}
	if err := c.task.CopyDependencies(c.root); err != nil {
		return err
	}
	c.start = c.task.List(c.root)
	return nil
}

// commit makes the project a repository with one commit. Git reads no configuration, so no filter or hook runs.
func (c *Copy) commit(ctx context.Context) error {
	steps := [][]string{
		{"init", "--quiet", "--template="},
		{"add", "--all", "--force"},
		{"-c", "user.name=pith", "-c", "user.email=pith@localhost", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
			"commit", "--quiet", "--allow-empty", "--message=Start"},
	}
	for _, args := range steps {
		git := exec.CommandContext(ctx, "git", args...)
		git.Dir = c.root.Name()
		git.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		if output, err := git.CombinedOutput(); err != nil {
			return fmt.Errorf("cannot make a repository for the task %s: %w: %s", c.task.Name, err, output)
		}
	}
	return nil
}

// Close lets go of the copy.
func (c *Copy) Close() {
	_ = c.root.Close() // A root has nothing to flush.
}

// Scratch returns a folder outside the project, which the agent can write and which is empty at first.
func (c *Copy) Scratch() string { return c.workspace.Path(agentCache) }

// Diff returns the changes to the project so far.
func (c *Copy) Diff() string { return c.task.Diff(c.root, c.start) }
