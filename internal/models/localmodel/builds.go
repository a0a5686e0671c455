package localmodel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/base/jsonio"
)

// These are in the folder of llama.cpp's own builds, beside the build in use.
const (
	buildsFile      = "builds.json"
	buildsLock      = "install.lock"
	downloadsFolder = "downloads"
	trialFolder     = "trial"
)

// builds is what pith remembers about builds of llama.cpp.
type builds struct {
	// Current is the folder of the build that pith has installed.
	Current string `json:"current,omitempty"`
	// Declined says that the user does not want to be offered one.
	Declined bool `json:"declined,omitempty"`
	// Accepted is the [Program.Identity] of a build from elsewhere, for which there is no better.
	Accepted string `json:"accepted,omitempty"`
}

// BuildsDir is where llama.cpp's own builds go.
func (r *Runner) BuildsDir() string { return filepath.Join(r.Dir, "llama-builds") }

func (r *Runner) buildsPath(name string) string { return filepath.Join(r.BuildsDir(), name) }

// readBuilds treats a missing or broken file as an empty one.
func (r *Runner) readBuilds() builds {
	var b builds
	if readJSON(r.buildsPath(buildsFile), &b) != nil {
		return builds{}
	}
	return b
}

func (r *Runner) writeBuilds(b builds) error {
	return writeAtomic(r.buildsPath(buildsFile), jsonio.MustMarshal(b))
}

// lockBuilds waits for any other pith that is installing or removing a build.
func (r *Runner) lockBuilds(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(r.BuildsDir(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(r.buildsPath(buildsLock))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", lock.Path(), err)
	}
	// If Close fails, the lock is released when the process exits.
	return func() { _ = lock.Close() }, nil
}

// installed returns the server of the build that pith has installed.
func (r *Runner) installed() (Program, bool) {
	current := r.readBuilds().Current
	if current == "" {
		return nil, false
	}
	return serverIn(r.buildsPath(current))
}

// adoptBuild gives a folder its name, makes it the current build, and removes the others.
func (r *Runner) adoptBuild(dir, name string) (Program, error) {
	if err := os.RemoveAll(r.buildsPath(name)); err != nil {
		return nil, err
	}
	if err := os.Rename(dir, r.buildsPath(name)); err != nil {
		return nil, err
	}
	if err := r.writeBuilds(builds{Current: name}); err != nil {
		return nil, err
	}
	r.removeDownloads()
	// Windows cannot remove a build that is running. The next installation tries again.
	_ = r.removeBuilds(name)
	program, _ := serverIn(r.buildsPath(name))
	return program, nil
}

func (r *Runner) removeDownloads() {
	// Files that cannot be removed only take up space.
	_ = os.RemoveAll(r.buildsPath(downloadsFolder))
}

// removeBuilds deletes the folders of all builds but one. On Unix, a server that is running has its files open, and goes on.
func (r *Runner) removeBuilds(except string) error {
	entries, err := os.ReadDir(r.BuildsDir())
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "llama-") && strings.Contains(name, "-bin-") && name != except {
			err = errors.Join(err, os.RemoveAll(r.buildsPath(name)))
		}
	}
	return err
}

// Uninstall removes the build that pith has installed, and reports whether there was one. No other is offered after that.
func (r *Runner) Uninstall(ctx context.Context) (removed bool, err error) {
	unlock, err := r.lockBuilds(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	_, removed = r.installed()
	if err := r.writeBuilds(builds{Declined: true}); err != nil {
		return false, err
	}
	r.removeDownloads()
	return removed, r.removeBuilds("")
}

// Chosen reports whether the program is in use by choice: pith has installed the best build that worked, or has found no better one,
// or the user has declined one.
func (r *Runner) Chosen(p Program) bool {
	_, installed := r.installed()
	b := r.readBuilds()
	return installed || b.Declined || b.Accepted == p.Identity()
}

// Accept remembers that no better build than p is available. It is forgotten when p's file changes.
func (r *Runner) Accept(p Program) error {
	b := r.readBuilds()
	b.Accepted = p.Identity()
	return r.writeBuilds(b)
}

// Decline remembers that the user wants no better build.
func (r *Runner) Decline() error {
	b := r.readBuilds()
	b.Declined = true
	return r.writeBuilds(b)
}
