// Package disk finds configuration files on this machine.
package disk

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
)

// ExpandHome replaces a leading "~" with home. It leaves "~name" as it is.
func ExpandHome(path, home string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok || home == "" {
		return path
	}
	if rest != "" && !os.IsPathSeparator(rest[0]) {
		return path
	}
	return filepath.Join(home, rest)
}

// ExpandHomeInGlob is [ExpandHome] for a pattern with slashes. Special characters in home are escaped.
func ExpandHomeInGlob(glob, home string) string {
	rest, ok := strings.CutPrefix(glob, "~")
	if !ok || home == "" {
		return glob
	}
	if rest != "" && rest[0] != '/' {
		return glob
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)
	return path.Join(escape.Replace(filepath.ToSlash(home)), rest)
}

// Glob returns the paths in dir that match a valid pattern with slashes. Special characters in dir match only
// themselves.
func Glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range paths {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

// Resolve makes a path that the user wrote absolute.
func Resolve(path, base, home string) string {
	path = ExpandHome(path, home)
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// Canonical returns path made absolute and without symlinks, as far as it exists.
func Canonical(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Ancestors yields dir and then each of its parents.
func Ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

// Within reports whether path is dir or lies beneath it.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// Exists reports whether there is a file or a folder at path. It follows links.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	if a == b {
		return true
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// GitRoot returns the root of the git repository around dir, else dir.
func GitRoot(dir string) string {
	for candidate := range Ancestors(dir) {
		if Exists(filepath.Join(candidate, ".git")) {
			return candidate
		}
	}
	return dir
}

// StaysIn reports whether a path is inside the project at root once links are followed. The folder
// .git counts as outside, since its config may hold a token. Every path stays in the root "".
func StaysIn(root, path string) bool {
	if root == "" {
		return true
	}
	target := Canonical(path)
	return Within(root, target) && !Within(filepath.Join(root, ".git"), target)
}

// MainCheckout returns the checkout of which root is a git worktree, or else root.
func MainCheckout(root string) string {
	link, err := textfile.Read(filepath.Join(root, ".git"))
	if err != nil {
		return root
	}
	gitDir := Canonical(Resolve(strings.TrimSpace(strings.TrimPrefix(link, "gitdir:")), root, ""))
	if checkout, _, ok := strings.Cut(gitDir, filepath.FromSlash("/.git/worktrees/")); ok {
		return checkout
	}
	return root
}

// LinksBack reports whether git's folder for a worktree names root as that worktree.
func LinksBack(gitDir, root string) bool {
	back, err := textfile.Read(filepath.Join(gitDir, "gitdir"))
	return err == nil && SameFile(Resolve(strings.TrimSpace(back), gitDir, ""), filepath.Join(root, ".git"))
}
