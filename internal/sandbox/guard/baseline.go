package guard

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// baseline is the state of the protected files at a time when nothing ran in the
// sandbox, so that all of it is the user's.
type baseline struct {
	// named are the paths that are protected although their names do not show it, whether or not they exist.
	named map[string]bool
	// parents has the folder that each protected file was in.
	parents map[string]identity
	// links has the target of each protected link, which no mount can hold.
	links map[string]string
	// configs has the last accepted text of each git configuration.
	configs map[string]string
	gitDirs map[string]bool
	// unreadable are the paths that denials hide.
	unreadable []string

	// left are the protected paths that have appeared since, and that the user was told of.
	left map[string]fingerprint
	// committed are the protected paths that have appeared since, and that match the user's commits.
	committed map[string]fingerprint
}

// linkDepth is how far a protected folder is searched for links that lead out of it.
const linkDepth = 1

// Accept takes the protected files as they are now to be the user's, and reports whether the sandbox needs a new plan. Nothing may
// be running in it.
func (g *Guard) Accept() (stale bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.accept()
	mounted := slices.Concat(g.hidden(), g.unreadable, slices.Collect(maps.Keys(g.parents)))
	return g.Outdated() || slices.ContainsFunc(mounted, func(path string) bool {
		s, err := lstat(path)
		return err == nil && s.kind != fs.ModeSymlink && !g.holds(s)
	})
}

func (g *Guard) accept() {
	s := g.search()
	defer s.finish()
	maps.DeleteFunc(g.adopted, func(path string, _ bool) bool {
		st, err := lstat(path)
		return err != nil || !g.harmless(path, st, s.gitDirs)
	})
	g.baseline = baseline{
		named:      map[string]bool{},
		parents:    map[string]identity{},
		links:      map[string]string{},
		configs:    map[string]string{},
		gitDirs:    s.gitDirs,
		unreadable: s.findUnreadable(),
		left:       map[string]fingerprint{},
		committed:  map[string]fingerprint{},
	}
	if g.learnCommits(s.gitDirs, byUser) {
		g.updateHead()
	}
	// After an error the path is "", which leads to the root, and that is not writable.
	program, _ := os.Executable()
	named := append(g.pathsIn("PATH"), program)
	for dir := range s.gitDirs {
		named = append(named, g.namedByGit(dir)...)
	}
	for _, path := range named {
		g.name(path)
	}
	for path, kind := range g.rules {
		if kind.access() == Hidden && g.rules.at(filepath.Dir(path)) == writable {
			g.named[path] = true
		}
	}
	for _, path := range s.found {
		name := filepath.Base(path)
		switch {
		case isDotGit(name):
		case containsFold(protectedNames, name) || containsFold(gitNames, name) && s.gitDirs[filepath.Dir(path)]:
			s.nameTargets(path, linkDepth)
		case resolve(path) != path:
			g.name(path) // A denial names a link.
		}
	}
	s.addNamed()
	for _, path := range s.found {
		if target, err := os.Readlink(path); err == nil {
			g.links[path] = target
		} else if parent, err := lstat(filepath.Dir(path)); err == nil && !g.adopted[path] {
			g.parents[path] = parent.identity
		}
		if s.gitDirs[filepath.Dir(path)] && isGitConfig(path) {
			g.configs[path], _ = readSmall(path)
		}
	}
}

// name protects what a path leads to, and the links on the way.
func (g *Guard) name(path string) {
	end, links := trace(path)
	for _, path := range append(links, end) {
		if kind, root := g.rules.find(path); kind == writable && path != root {
			g.named[path] = true
		}
	}
}

// nameTargets protects what a protected link leads to, as from .git/hooks to a script.
func (s *scan) nameTargets(path string, depth int) {
	if _, err := os.Readlink(path); err == nil {
		s.name(path)
		return
	}
	f := s.list(path)
	for _, link := range f.links {
		s.name(link)
	}
	if depth > 0 {
		for _, dir := range f.folders {
			s.nameTargets(dir, depth-1)
		}
	}
}

// hidden returns the paths that a mount of their own must cover. The host
// removes such a mount when it replaces the file.
func (g *Guard) hidden() (paths []string) {
	for path, kind := range g.rules {
		if g.Kind == Paths || (kind != secret && kind != denied) {
			continue
		}
		if g.Kind == Namespaces && filepath.Dir(path) == g.home {
			continue
		}
		above := g.rules.at(filepath.Dir(path))
		if above == readable || above == writable || (above == unlisted && g.Kind == Namespaces) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (g *Guard) holds(s status) bool {
	_, ok := g.held[s.identity]
	return ok
}

func (g *Guard) hold(path string) {
	s, err := lstat(path)
	if err != nil || g.holds(s) {
		return
	}
	g.held[s.identity] = nil
	if s.kind.IsDir() || s.kind.IsRegular() {
		g.held[s.identity], _ = os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	}
}

func (g *Guard) release() {
	for _, file := range g.held {
		_ = file.Close()
	}
	g.held = map[identity]*os.File{}
}
