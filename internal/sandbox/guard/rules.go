package guard

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// rule says how a path, and all beneath it, may be used. The nearest rule decides. If one path has two rules, the later one in the
// list below decides.
type rule int

const (
	unlisted rule = iota
	// shared is for the host's sockets and temporary files.
	shared
	// private is for the home folder.
	private
	secret
	readable
	writable
	// scratch is for the temporary folder and the caches, where nothing is protected.
	scratch
	// denied decides even where another rule is nearer.
	denied
)

func (r rule) access() Access {
	switch r {
	case writable, scratch:
		return Writable
	case unlisted, readable:
		return ReadOnly
	}
	return Hidden
}

// rules are keyed by resolved path.
type rules map[string]rule

func (r rules) add(path string, kind rule) { r[path] = max(r[path], kind) }

// find returns the rule that decides about a path, and the path that has it.
func (r rules) find(path string) (kind rule, at string) {
	for dir := range upwards(path) {
		if r[dir] == denied || kind == unlisted && r[dir] != unlisted {
			kind = r[dir]
			at = dir
		}
	}
	return kind, at
}

func (r rules) at(path string) rule {
	kind, _ := r.find(path)
	return kind
}

// expand makes a path of the policy absolute.
func (g *Guard) expand(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return g.home + path[1:]
	}
	return joinUncleaned(g.dir, path)
}

// addHostRules hides what no sandbox should see.
func (g *Guard) addHostRules() {
	for _, name := range secrets {
		for _, path := range g.inHome(name) {
			g.rules.add(resolve(path), secret)
		}
	}
	for _, dir := range g.pathsIn("CARGO_HOME") {
		g.rules.add(resolve(filepath.Join(dir, "credentials")), secret)
		g.rules.add(resolve(filepath.Join(dir, "credentials.toml")), secret)
	}
	for _, path := range append(g.pathsIn(secretVariables...), g.Secret...) {
		path = resolve(g.expand(path))
		if !Within(path, g.home) && !Within("/dev", path) {
			g.rules.add(path, secret)
		}
	}
	if g.Kind == Container {
		return
	}
	g.rules.add(g.home, private)
	for _, path := range append(g.pathsIn(sharedVariables...), sharedFolders...) {
		path = resolve(path)
		if path != "/" && !Within("/dev", path) && !Within(g.dir, filepath.Dir(path)) && path != g.home {
			g.rules.add(path, shared)
		}
	}
}

// pathsIn returns the absolute paths that the variables list.
func (g *Guard) pathsIn(variables ...string) (paths []string) {
	for _, name := range variables {
		paths = append(paths, filepath.SplitList(g.getenv(name))...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) })
}

// addPolicyRules adds the project, its repository and the policy's paths.
func (g *Guard) addPolicyRules() error {
	if Within(g.dir, g.home) || g.rules[g.dir] != unlisted || g.dir == "/tmp" {
		return fmt.Errorf("a sandbox cannot make all of %s writable, since other programs rely on it; start pith in a project's folder", g.dir)
	}
	g.rules.add(g.dir, writable)
	for _, dir := range g.repositoryFolders() {
		g.rules.add(dir, writable)
	}
	for _, entry := range g.Writable {
		path := resolve(g.expand(entry))
		if Within(path, g.home) {
			return fmt.Errorf("sandbox.writable names %s, which holds the home folder; name the folders in it that you need", entry)
		}
		g.rules.add(path, writable)
	}
	for _, entry := range slices.Concat(g.Writable, g.Readable) {
		// A command of an earlier session may have made such a link.
		end, links := trace(g.expand(entry))
		for _, link := range links {
			if kind, root := g.rules.find(filepath.Dir(link)); kind == writable && !Within(root, end) {
				return fmt.Errorf("the sandbox's path %s leads through the link %s, which commands can change; name %s itself", entry, link, end)
			}
		}
	}
	for _, entry := range g.Readable {
		if path := resolve(g.expand(entry)); g.rules.at(path) != writable {
			g.rules.add(path, readable)
		}
	}
	for _, entry := range g.Denied {
		g.rules.add(resolve(g.expand(entry)), denied)
	}
	for path, kind := range g.rules {
		if kind == writable && g.ReadOnly {
			g.rules[path] = readable
		}
	}
	if kind, at := g.rules.find(g.dir); kind == denied {
		return fmt.Errorf("the project is in %s, which sandbox.denied names; remove that entry, or work elsewhere", at)
	}
	return nil
}

// RefusedError says which rule an access met, and how to lift it. It matches
// [fs.ErrPermission].
type RefusedError struct{ Path, Reason string }

// homeIsHidden is the reason for refusing a private path.
const homeIsHidden = "the home folder is hidden, but for the project and toolchains. " +
	"The user can add the path to the setting sandbox.readable, or to sandbox.writable"

func (r *RefusedError) Error() string { return "the sandbox refuses " + r.Path + ": " + r.Reason }

func (r *RefusedError) Is(target error) bool { return target == fs.ErrPermission }

// CheckRead refuses a resolved path that is hidden.
func (g *Guard) CheckRead(path string) error {
	if err := g.checkDenials(path, ReadOnly); err != nil {
		return err
	}
	if g.find(path) == private {
		return &RefusedError{path, homeIsHidden}
	}
	return g.checkHidden(path, "sandbox.readable")
}

// Locate returns a path as an absolute one, without following links, and whether it is hidden.
func (g *Guard) Locate(name string) (path string, hidden bool) {
	path = filepath.Clean(g.expand(name))
	return path, g.CheckRead(path) != nil
}

// find returns the rule that decides about a path, for callers that do not hold the lock.
func (g *Guard) find(path string) rule { return g.published.Load().rules.at(path) }

func (g *Guard) checkHidden(path, setting string) error {
	kind, at := g.published.Load().rules.find(path)
	switch kind {
	case denied:
		return &RefusedError{path, at + " is denied. The user can remove it from the setting sandbox.denied"}
	case secret:
		return &RefusedError{path, at + " holds secrets. The user can add it to the setting " + setting}
	case shared:
		return &RefusedError{path, at + " holds the host's sockets or temporary files; use $TMPDIR. " +
			"The user can add the path to the setting " + setting}
	}
	return nil
}

// CheckMissing explains why the sandbox lacks a file, if the policy is the reason.
func (g *Guard) CheckMissing(path string) error {
	if err := g.CheckRead(path); err != nil || g.Kind == Paths {
		return err
	}
	kind, at := g.published.Load().rules.find(path)
	inHostTemp := at == g.tempAt && path != at
	inUnmountedHome := g.Kind == Container && kind == unlisted && Within(g.home, path)
	if (inHostTemp || inUnmountedHome) && exists(path) {
		return &RefusedError{path, "it is on the host, and not shared with the sandbox. The user can add it to the setting sandbox.readable"}
	}
	return nil
}

// CheckWrite refuses a resolved path that is hidden, outside the writable
// folders, or protected.
func (g *Guard) CheckWrite(path string) error {
	if err := g.checkDenials(path, Writable); err != nil {
		return err
	}
	if err := g.checkHidden(path, "sandbox.writable"); err != nil {
		return err
	}
	kind, root := g.published.Load().rules.find(path)
	if kind.access() != Writable && g.ReadOnly {
		return &RefusedError{path, "only " + g.tempAt + " is writable for now"}
	}
	if kind.access() != Writable {
		reason := "only the project and " + g.tempAt + " are writable. The user can add a folder to the setting sandbox.writable"
		return &RefusedError{path, reason}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for at := range upwards(path) {
		if at == root || kind == scratch {
			break
		}
		name := filepath.Base(at)
		parent := filepath.Dir(at)
		isGitLink := at == path && isDotGit(name)
		isGitFile := containsFold(gitNames, name) && isGitFolder(parent)
		if g.named[at] || containsFold(protectedNames, name) || isGitLink || isGitFile {
			return &RefusedError{path, at + " is protected, since the host runs code from it. The user can add it to the setting sandbox.writable"}
		}
	}
	return nil
}
