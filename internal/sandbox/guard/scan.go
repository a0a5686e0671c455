package guard

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// outerDepth is how far a writable folder outside the project is searched.
	outerDepth = 2
	// settleTime is the coarsest clock of any file system. A folder that changed
	// more recently may change again with the same time.
	settleTime = 2 * time.Second
)

// folder is what matters of a listing. It holds while the folder's status does.
type folder struct {
	status
	settled bool
	git     bool
	// These are whole paths.
	protected, links, folders []string
	// unreadable are the entries that denials hide, and closed the protected ones that are folders.
	unreadable, closed []string
}

// scan is one search for protected paths.
type scan struct {
	*Guard
	// found are the protected paths that exist, none of them beneath another.
	found   []string
	gitDirs map[string]bool
	seen    map[string]*folder
	// relock takes back the rights that the search needed.
	relock []func()
}

// search finds the protected paths. The caller must call finish.
func (g *Guard) search() *scan {
	s := &scan{Guard: g, gitDirs: map[string]bool{}, seen: make(map[string]*folder, len(g.folders))}
	for _, root := range slices.Sorted(maps.Keys(g.rules)) {
		switch {
		case g.rules[root] != writable || g.rules.at(root) != writable || resolve(root) != root:
		case Within(g.dir, root):
			s.walk(root, -1)
		default:
			s.walk(root, outerDepth)
		}
	}
	s.addDeniedInPackages()
	return s
}

func (s *scan) finish() {
	s.folders = s.seen
	for _, relock := range slices.Backward(s.relock) {
		relock()
	}
}

// walk goes depth folders down from dir, or all the way if depth is negative.
func (s *scan) walk(dir string, depth int) {
	f := s.list(dir)
	if f.git {
		s.gitDirs[dir] = true
		depth = -1
	}
	for _, path := range f.protected {
		if s.rules[path] == unlisted {
			s.found = append(s.found, path)
		}
	}
	if depth == 0 {
		return
	}
	for _, path := range f.folders {
		if s.rules[path] == unlisted {
			s.walk(path, max(depth-1, -1))
		}
	}
}

// list returns an empty folder for one that cannot be read: commands cannot
// write to it either, or they could have unlocked it.
func (s *scan) list(dir string) *folder {
	if f := s.seen[dir]; f != nil {
		return f
	}
	now := time.Now()
	st, err := lstat(dir)
	if err != nil || !st.kind.IsDir() {
		return &folder{}
	}
	if st.locked && s.rules.at(dir) == writable {
		s.unlock(dir)
	}
	if old := s.folders[dir]; old != nil && old.settled && old.status == st {
		s.seen[dir] = old
		return old
	}
	f := &folder{status: st, settled: now.Sub(time.Unix(0, st.changed)) > settleTime, git: isGitFolder(dir)}
	entries, _ := os.ReadDir(dir)
	own := f.git && underDotGit(dir)
	for _, entry := range entries {
		name := entry.Name()
		isDir := entry.IsDir()
		path := filepath.Join(dir, name)
		access := s.deniedEntry(path, isDir)
		isProtected := among(protectedNames, name) || isDotGit(name) && !isDir ||
			f.git && among(gitNames, name) && (!isDir || strings.EqualFold(name, "hooks"))
		if access == Hidden {
			f.unreadable = append(f.unreadable, path)
		}
		switch {
		case isProtected || access == ReadOnly:
			f.protected = append(f.protected, path)
			if isDir && access != Hidden && name != "node_modules" {
				f.closed = append(f.closed, path)
			}
		case entry.Type() == fs.ModeSymlink:
			f.links = append(f.links, path)
		// Packages bring such files along, and nothing looks for them there.
		case isDir && name != "node_modules" && (!own || name == "modules" || name == "worktrees"):
			f.folders = append(f.folders, path)
		}
	}
	s.seen[dir] = f
	return f
}

func (s *scan) unlock(dir string) {
	_, top := s.rules.find(dir)
	if dir == top {
		top = filepath.Dir(top)
	}
	if root, err := os.OpenRoot(top); err == nil {
		relock := unlock(root, relative(top, dir))
		s.relock = append(s.relock, func() {
			relock()
			_ = root.Close()
		})
	}
}

// relative returns the way from dir to a path in it.
func relative(dir, path string) string { return filepath.Clean("./" + strings.TrimPrefix(path, dir)) }

// addNamed adds what stands at the paths that are protected by name of a
// setting, or else a link on the way there.
func (s *scan) addNamed() {
	for _, path := range slices.Sorted(maps.Keys(s.named)) {
		if _, links := trace(path); len(links) > 0 {
			path = links[0]
		}
		if exists(path) && !slices.ContainsFunc(s.found, func(found string) bool { return Within(found, path) }) {
			s.found = append(s.found, path)
		}
	}
}
