package guard

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
)

// Sweep is called while a tool call runs, and after it. It moves the protected files that have appeared since the last Accept to
// quarantine, and returns notices of that. It leaves the files that match the user's commits. If the host has replaced a file that a
// mount guarded, exposed names it: the sandbox must then end, and start with a new plan.
func (g *Guard) Sweep() (notices []string, exposed string) { return g.sweep(&sweep{writer: bySandbox}) }

// Watch is [Guard.Sweep] for a time in which the user is as likely to have written a file as
// the sandbox is. It moves nothing, and adds what it finds to [Guard.Changes].
func (g *Guard) Watch() (notices []string, exposed string) { return g.sweep(&sweep{writer: byAnyone}) }

// SweepGit is [Guard.Sweep] for git's own files, on which the host acts at once, and [Guard.Watch] for the others.
func (g *Guard) SweepGit() (notices []string, exposed string) {
	return g.sweep(&sweep{writer: byAnyone, movesGitFiles: true})
}

// sweep is one look at the protected files.
type sweep struct {
	*scan
	// writer is assumed to have written the files that are new.
	writer author
	// movesGitFiles says that git's own files are always assumed to be written by the sandbox.
	movesGitFiles bool
	notices       []string
	exposed       string
}

func (g *Guard) sweep(s *sweep) (notices []string, exposed string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	s.scan = g.search()
	defer s.finish()
	s.addNamed()
	maps.DeleteFunc(g.parents, func(path string, _ identity) bool { return !exists(path) })
	maps.DeleteFunc(g.left, func(path string, _ fingerprint) bool { return !exists(path) })
	if g.learnCommits(s.gitDirs, s.writer) {
		from := g.updateHead()
		s.notices = g.finishCheckout(from)
	}
	for _, path := range s.found {
		s.inspect(path)
	}
	for _, path := range g.hidden() {
		s.checkCover(path)
	}
	for _, path := range s.findUnreadable() {
		// A call that makes such a file may finish. The next one finds it hidden.
		if g.Kind != Paths && (s.writer != bySandbox || g.covered[path]) {
			s.checkCover(path)
		}
	}
	return s.notices, s.exposed
}

// checkCover finds out whether a path that must be hidden has a mount over it.
func (s *sweep) checkCover(path string) {
	st, err := lstat(path)
	if err == nil && st.kind != fs.ModeSymlink && !s.holds(st) {
		s.exposed = path
	}
}

// inspect deals with one protected path.
func (s *sweep) inspect(path string) {
	st, err := lstat(path)
	parent, parentErr := lstat(filepath.Dir(path))
	if err != nil || parentErr != nil {
		return // It has gone already.
	}
	_, isConfig := s.configs[path]
	_, isLeft := s.left[path]
	target, _ := os.Readlink(path)
	wasMounted := s.parents[path] == parent.identity
	// Commands cannot replace what is mounted, but the host can, and that takes the mount away.
	replacedByHost := wasMounted && s.Kind != Paths && !s.holds(st) && !s.unmounted[path]
	if replacedByHost {
		s.unmounted[path] = true
	}
	switch {
	case target != "" && target == s.links[path]:
	case s.holds(st) && isConfig && s.Kind != Paths && !s.unmounted[path]:
		s.configs[path], _ = readSmall(path) // The user may have edited it in place.
	case s.holds(st) && !isConfig:
	case isLeft:
		// Some of it may be the user's, so nothing of it is moved.
		if s.left[path] != fingerprintOf(path) {
			s.report(path)
		}
	case s.harmless(path, st, s.gitDirs):
		s.adopted[path] = s.adopted[path] || !wasMounted
	case wasMounted && !isConfig:
		if s.Kind != Paths {
			s.exposed = path
		}
	case replacedByHost:
		s.report(path)
	default:
		s.inspectNew(path)
	}
}

// inspectNew deals with a protected path that commands may have written.
func (s *sweep) inspectNew(path string) {
	now := fingerprintOf(path)
	if s.committed[path] == now {
		return
	}
	a := s.attribute(path)
	if len(a.foreign) == 0 && !a.uncertain {
		s.committed[path] = now
		return
	}
	ofGit := underDotGit(path) || s.gitDirs[filepath.Dir(path)]
	if s.writer != bySandbox && (!s.movesGitFiles || !ofGit) {
		s.report(path)
		return
	}
	for _, file := range a.foreign {
		s.remove(s.movable(file))
	}
	if a.uncertain {
		s.report(path)
	}
}

// movable returns what must be moved to make a protected path harmless.
func (s *sweep) movable(path string) string {
	// A folder that a command made look like a repository keeps its own files.
	dir := filepath.Dir(path)
	if s.gitDirs[dir] && !s.Guard.gitDirs[dir] && !underDotGit(dir) && containsFold(gitNames, filepath.Base(path)) {
		return filepath.Join(dir, "HEAD")
	}
	return path
}

func (s *sweep) report(path string) {
	s.notices = append(s.notices, s.leave(path, s.movable(path))...)
}

func (s *sweep) remove(path string) {
	parent, err := lstat(filepath.Dir(path))
	if err != nil || !exists(path) {
		return
	}
	notice := path + " is protected, and was written while a command ran in the sandbox. " + s.quarantine(path, parent, s.previousAt(path))
	if d := s.denialOf(path, Writable); d != nil {
		notice += " The user can move it back, or change " + d.Name + "."
	} else {
		notice += " The user can move it back, or add the path to the setting sandbox.writable."
	}
	s.notices = append(s.notices, notice)
}
