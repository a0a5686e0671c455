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

// folder is what a scan needs from a folder's listing. It stays valid while the folder's status is unchanged.
type folder struct {
	status
	// settled says that the folder had not changed for settleTime when it was listed.
	settled bool
	// git says that the folder is a repository's own.
	git bool
	// These entries are full paths.
	protected, links, folders []string
	// unreadable are the entries that denials hide.
	unreadable []string
	// protectedFolders are the protected entries that are folders.
	protectedFolders []string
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

// list returns the listing of a folder. A folder that cannot be read counts as empty: commands cannot write to it either, or they
// could have unlocked it.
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
	old := s.folders[dir]
	if old != nil && old.settled && old.status == st {
		s.seen[dir] = old
		return old
	}
	f := &folder{status: st, settled: now.Sub(time.Unix(0, st.changed)) > settleTime, git: isGitFolder(dir)}
	entries, _ := os.ReadDir(dir)
	inGitFolder := f.git && underDotGit(dir)
	for _, entry := range entries {
		name := entry.Name()
		isDir := entry.IsDir()
		path := filepath.Join(dir, name)
		access := s.deniedEntry(path, isDir)
		isGitLink := isDotGit(name) && !isDir
		isGitFile := f.git && containsFold(gitNames, name) && (!isDir || strings.EqualFold(name, "hooks"))
		isProtected := containsFold(protectedNames, name) || isGitLink || isGitFile
		// In git's own folder, only these two can hold further repositories.
		mayHoldMore := !inGitFolder || name == "modules" || name == "worktrees"
		if access == Hidden {
			f.unreadable = append(f.unreadable, path)
		}
		switch {
		case isProtected || access == ReadOnly:
			f.protected = append(f.protected, path)
			if isDir && access != Hidden && name != "node_modules" {
				f.protectedFolders = append(f.protectedFolders, path)
			}
		case entry.Type() == fs.ModeSymlink:
			f.links = append(f.links, path)
		// Packages in node_modules bring protected names along, and nothing looks for them there.
		case isDir && name != "node_modules" && mayHoldMore:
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

// addNamed adds the paths that are protected because a setting names them. If such a path leads through a link, the link is added
// instead.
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
