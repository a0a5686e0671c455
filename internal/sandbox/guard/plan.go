// Package guard turns a sandbox's policy into mounts and variables, finds the
// protected files of a project, moves new ones to quarantine, and words refusals.
package guard

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Access is what a sandbox may do with a path.
type Access int

// The kinds of access.
const (
	Hidden Access = iota
	ReadOnly
	Writable
)

// Mount shows a path of the host in the sandbox, or covers one up.
type Mount struct {
	// Source exists on the host. Target is the same path, except for the temporary
	// folder and pith's own files. A Source that is a link is made again as that link.
	Source, Target string
	// Access is Hidden for a Target that must be covered: a folder with an empty
	// read-only one, and anything else with /dev/null.
	Access Access
	Folder bool
	// Sealed is for a hidden folder in which no name may be looked up. Git then does not
	// take the files that it tracks there for deleted.
	Sealed bool
}

// Plan is all that a backend needs to start a sandbox that obeys the policy.
// The backend adds only this: no network but loopback, no capabilities, no new
// privileges, nothing else writable, and the user as the owner of new files.
type Plan struct {
	// Dir is the working directory: the project, at its path on the host.
	Dir string
	// Home is the user's, on the host.
	Home string
	// Mounts are to be made in this order. They include the temporary folder, the
	// caches and what the proxy needs.
	Mounts []Mount
	// Env holds the "NAME=value" pairs that commands get. For a container it has
	// HOME and TMPDIR but no PATH, and is laid over the image's variables.
	Env []string
}

// Shows reports whether a local sandbox sees the host's file at a resolved path.
func (p Plan) Shows(path string) bool {
	for _, m := range slices.Backward(p.Mounts) {
		if Within(m.Target, path) {
			return m.Access != Hidden && m.Source == m.Target
		}
	}
	return true
}

// Plan accepts the protected files as they are, and lays out a sandbox. No sandbox may be running. Proxy is the "host:port" at which
// the sandbox will find a proxy, or "". The extra mounts come last.
func (g *Guard) Plan(proxy string, extra ...Mount) (Plan, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.release()
	if err := g.layOut(); err != nil {
		return Plan{}, err
	}
	g.accept()
	if err := g.checkMatches(); err != nil {
		return Plan{}, err
	}
	wanted := g.wanted()
	excludes, err := g.writeExcludes(wanted)
	if err != nil {
		return Plan{}, err
	}
	if excludes != "" {
		wanted[excludes] = ReadOnly
	}
	// A folder that is mounted cannot be renamed, to take a file from under its rule.
	pinned := map[string]bool{}
	for path, access := range wanted {
		isDenied := access == Hidden || access == ReadOnly && g.denialOf(path, Writable) != nil
		if !isDenied || !g.isPinned(path) {
			continue
		}
		for dir := range upwards(filepath.Dir(path)) {
			if g.rules.at(dir) == writable && g.rules[dir] == unlisted && exists(path) {
				pinned[dir] = true
			}
		}
	}
	for dir := range g.gitDirs {
		// Every key of the map is considered for a mount, so a folder that needs no pin is entered too.
		needsPin := isDotGit(filepath.Base(dir)) && !g.adopted[filepath.Join(dir, "config")]
		pinned[dir] = pinned[dir] || needsPin
	}
	plan := Plan{
		Dir:    g.dir,
		Home:   g.home,
		Env:    g.environment(proxy, excludes),
		Mounts: append(g.mounts(wanted, pinned), extra...),
	}
	g.seal(plan.Mounts)
	return plan, g.clearMountPoints(plan)
}

// wanted returns the access to each path that may need a mount, and holds the files that commands must not replace.
func (g *Guard) wanted() map[string]Access {
	wanted := map[string]Access{}
	g.unmounted = map[string]bool{}
	g.covered = map[string]bool{}
	for path := range g.parents {
		wanted[path] = ReadOnly
		g.hold(path)
	}
	for _, path := range g.hidden() {
		g.hold(path)
	}
	for path := range g.rules {
		wanted[path] = g.rules.at(path).access()
	}
	for _, path := range g.unreadable {
		maps.DeleteFunc(wanted, func(other string, _ Access) bool { return Within(path, other) && g.rules[other] != scratch })
		wanted[path] = Hidden
		g.covered[path] = true
		g.hold(path)
	}
	return wanted
}

// seal marks the hidden folders of the repository that have no mounts in them. Commands must still be able to start.
func (g *Guard) seal(mounts []Mount) {
	top := cmp.Or(g.workTree(), g.dir)
	for i, m := range mounts {
		if m.Access == Hidden && m.Folder && Within(top, m.Target) && m.Target != g.dir {
			mounts[i].Sealed = !slices.ContainsFunc(mounts[i+1:], func(later Mount) bool { return Within(m.Target, later.Target) })
		}
	}
}

// mounts returns the mounts that are needed: those that change the access which the earlier mounts give.
func (g *Guard) mounts(wanted map[string]Access, pinned map[string]bool) (mounts []Mount) {
	given := map[string]Access{"/": ReadOnly}
	if g.Kind == Container {
		given["/"] = Hidden
	}
	above := func(path string) (access Access) {
		for dir := range upwards(filepath.Dir(path)) {
			if access, ok := given[dir]; ok {
				return access
			}
		}
		return access
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(pinned))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		access, ok := wanted[path]
		if !ok {
			access = above(path)
		}
		s, err := lstat(path)
		needsPin := pinned[path] && access == Writable
		// A socket needs a mount of its own, by which backends know to allow it.
		isVisibleSocket := s.kind == fs.ModeIrregular && access != Hidden
		switch {
		case path == g.tempAt:
			mounts = append(mounts, Mount{Source: g.temp, Target: path, Access: Writable, Folder: true})
			// The mount hides the host's own files at that path.
			given[path] = Hidden
		// Among the temporary files, the home folder would otherwise be writable.
		case path == g.home && g.Kind == Namespaces && access == Hidden && err == nil:
			mounts = append(mounts, Mount{Source: path, Target: path, Access: Hidden, Folder: true})
			given[path] = Hidden
		// Writes to a removed project would otherwise go to the temporary folder, and be discarded with it.
		case path == g.dir && g.Kind == Namespaces && Within(g.tempAt, path) && errors.Is(err, fs.ErrNotExist):
			mounts = append(mounts, Mount{Source: path, Target: path, Access: Hidden, Folder: true})
			given[path] = Hidden
		case access == above(path) && !needsPin && !isVisibleSocket:
			// The mounts above already give this access.
		case err != nil && (g.Kind != Paths || access != Hidden), resolve(path) != path:
			// A missing path cannot be mounted, and neither can one that leads through a link.
		default:
			mounts = append(mounts, Mount{Source: path, Target: path, Access: access, Folder: s.kind.IsDir()})
			given[path] = access
		}
	}
	if g.Kind != Namespaces {
		return mounts
	}
	slices.Sort(g.pathLinks)
	for _, link := range slices.Compact(slices.Clone(g.pathLinks)) {
		if above(link) == Hidden && g.rules.at(link) != denied {
			mounts = append(mounts, Mount{Source: link, Target: link, Access: ReadOnly})
		}
	}
	return append(mounts, g.copies...)
}

// clearMountPoints removes links from the temporary folder that would lead a
// mount beneath /tmp astray. A command may have left them for the next start.
func (g *Guard) clearMountPoints(plan Plan) error {
	for _, m := range append(slices.Clip(plan.Mounts), Mount{Target: g.home}) {
		if !Within(g.tempAt, m.Target) {
			continue
		}
		if _, links := trace(filepath.Join(g.temp, relative(g.tempAt, m.Target))); len(links) > 0 {
			if err := os.Remove(links[0]); err != nil {
				return err
			}
		}
	}
	return nil
}
