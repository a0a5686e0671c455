package ignore

import (
	"context"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/sandbox"
)

const (
	gitFolder  = ".git"
	ignoreFile = ".gitignore"
	// maxFileSize is how much of an ignore file is read.
	maxFileSize = 4 << 20
)

// place is an absolute path split at its slashes. Its first part is "" or a
// drive.
type place []string

func placeOf(absolute string) place {
	return strings.Split(strings.TrimSuffix(filepath.ToSlash(absolute), "/"), "/")
}

func (p place) child(name string) place { return append(slices.Clip(p), name) }

// String ends in a slash, without which a root would be no path.
func (p place) String() string { return strings.Join(p, "/") + "/" }

// rules are the patterns of one file, on top of those of lower precedence. Nil
// rules ignore nothing.
type rules struct {
	patterns []pattern
	// depth is the length of the place at which the patterns start.
	depth  int
	parent *rules
}

// with returns r overlaid by an ignore file whose patterns start at folder.
func (r *rules) with(file string, folder place) *rules {
	patterns := parsePatterns(file)
	if len(patterns) == 0 {
		return r
	}
	return &rules{patterns, len(folder), r}
}

func (r *rules) ignores(p place, isFolder bool) bool {
	for ; r != nil; r = r.parent {
		for i := range slices.Backward(r.patterns) {
			if r.patterns[i].matches(p[r.depth:], isFolder) {
				return !r.patterns[i].negated
			}
		}
	}
	return false
}

// Rules are for a caller that walks by itself, and names absolute paths. The zero value ignores nothing.
type Rules struct{ top *rules }

// With returns r overlaid by the text of an ignore file in dir.
func (r Rules) With(file, dir string) Rules { return Rules{r.top.with(file, placeOf(dir))} }

// Ignores takes a path beneath the folders of all the files.
func (r Rules) Ignores(path string, isFolder bool) bool {
	return r.top != nil && r.top.ignores(placeOf(path), isFolder)
}

// inheritedRules returns the rules that reach folder from above. Those that
// ignore the folder itself or one on the way are dropped, for it was asked for.
func inheritedRules(ctx context.Context, box sandbox.Sandbox, folder place) *rules {
	depth, isRepository := topDepth(ctx, box, folder)
	var r *rules
	if isRepository && depth < len(folder) {
		r = repositoryRules(ctx, box, folder[:depth])
	}
	for ; depth < len(folder); depth++ {
		parent := folder[:depth]
		r = r.with(readText(ctx, box, parent.String()+ignoreFile), parent)
		if r.ignores(folder[:depth+1], true) {
			r = nil
		}
	}
	return r
}

// topDepth finds the highest folder whose rules count: the repository's root,
// or outside a repository the working directory, if folder is in it.
func topDepth(ctx context.Context, box sandbox.Sandbox, folder place) (depth int, isRepository bool) {
	for depth := len(folder); depth > 0; depth-- {
		if _, err := box.Stat(ctx, folder[:depth].String()+gitFolder); err == nil {
			return depth, true
		}
	}
	if dir, err := box.Resolve(ctx, "."); err == nil && strings.HasPrefix(folder.String(), placeOf(dir).String()) {
		return len(placeOf(dir)), false
	}
	return len(folder), false
}

// repositoryRules reads info/exclude of the repository at root. In a submodule
// or a linked work tree, .git is a file that says where to look.
func repositoryRules(ctx context.Context, box sandbox.Sandbox, root place) *rules {
	gitDir := root.String() + gitFolder
	if target, ok := strings.CutPrefix(readText(ctx, box, gitDir), "gitdir:"); ok {
		gitDir = follow(root.String(), target)
		gitDir = follow(gitDir, readText(ctx, box, gitDir+"/commondir"))
	}
	var none *rules
	return none.with(readText(ctx, box, gitDir+"/info/exclude"), root)
}

func follow(from, target string) string {
	target = strings.TrimSpace(target)
	if path.IsAbs(target) || filepath.IsAbs(target) {
		return target
	}
	return path.Join(from, target)
}

// readText treats a file that cannot be read as empty, as git does.
func readText(ctx context.Context, box sandbox.Sandbox, name string) string {
	file, err := box.Open(ctx, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	return string(data)
}
