package workspace

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/eval/task"
)

// Hide keeps commands from a path. A part of it that a command names as readable is still shown.
func (w *Workspace) Hide(path string) { w.secret = addPath(w.secret, path) }

// Deny keeps commands from a path, whatever else names it.
func (w *Workspace) Deny(path string) { w.denied = addPath(w.denied, path) }

func addPath(paths []string, path string) []string {
	path = disk.Canonical(path)
	if slices.Contains(paths, path) {
		return paths
	}
	return append(paths, path)
}

// HideTasks keeps commands from the folders of the tasks, and from the repositories that know their solutions.
func (w *Workspace) HideTasks(tasks []*task.Task) {
	seen := map[string]bool{"": true}
	for _, t := range tasks {
		if t.Dir == "" {
			continue
		}
		// Each of these may be a link to some other place.
		for _, part := range []string{".", task.CheckFile, task.Hidden, task.Solution} {
			if path := filepath.Join(t.Dir, part); disk.Exists(path) {
				w.Deny(path)
			}
		}
		for _, dir := range []string{disk.GitRoot(disk.Canonical(t.Dir)), t.Origin.Repository} {
			if !seen[dir] {
				seen[dir] = true
				w.HideRepository(dir)
			}
		}
	}
}

// HideRepository keeps commands from the history of the repository that dir is in, if it is in one. It also hides the
// repository's other checkouts, and its remotes that are folders on this machine.
func (w *Workspace) HideRepository(dir string) {
	top := disk.GitRoot(dir)
	if !disk.Exists(filepath.Join(top, ".git")) {
		return
	}
	w.Hide(top)
	w.Deny(filepath.Join(top, ".git"))
	for _, common := range askGit(top, "rev-parse", "--git-common-dir") {
		w.Deny(disk.Resolve(common, top, ""))
	}
	for _, line := range askGit(top, "worktree", "list", "--porcelain") {
		if checkout, ok := strings.CutPrefix(line, "worktree "); ok {
			w.Hide(checkout)
		}
	}
	for _, line := range askGit(top, "config", "--local", "--get-regexp", `^remote\..*\.url$`) {
		_, address, _ := strings.Cut(line, " ")
		remote := disk.Resolve(strings.TrimPrefix(address, "file://"), top, "")
		if disk.Exists(remote) {
			w.Hide(remote)
		}
	}
}

// askGit returns the lines that git prints. It returns none if git is missing, or has no answer.
func askGit(dir string, args ...string) []string {
	git := exec.Command("git", args...)
	git.Dir = dir
	output, err := git.Output()
	if err != nil {
		return nil
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' })
}

// allowed returns the readable paths that leave the hidden ones hidden. The paths from the user's settings were not chosen for
// an eval, so they open nothing. The named ones may open a part of a hidden folder, but never all of it.
func (w *Workspace) allowed(fromSettings, named []string) []string {
	home := w.env("HOME")
	var paths []string
	for _, entry := range fromSettings {
		path := disk.Canonical(disk.Resolve(entry, w.Path(projectFolder), home))
		if !slices.ContainsFunc(w.secret, func(secret string) bool { return disk.Within(secret, path) }) {
			paths = append(paths, entry)
		}
	}
	for _, path := range named {
		if !slices.Contains(w.secret, disk.Canonical(path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// env looks up one of this machine's variables.
func (w *Workspace) env(name string) string {
	for _, pair := range slices.Backward(w.opts.Environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}
