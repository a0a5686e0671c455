package guard

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxMatches bounds the files that denials match, each of which takes a mount.
const maxMatches = 1000

// Denial keeps the sandbox from the files that a pattern matches, in any case of letters.
type Denial struct {
	// Name identifies the denial in the text of a refusal.
	Name  string
	Files Pattern
	// Except names the files that the denial does not apply to.
	Except []Pattern
	// Readable says that only changes are denied.
	Readable bool
}

// Pattern names the files that Glob matches in Dir, with all beneath them. Without a Glob, it names Dir.
type Pattern struct{ Dir, Glob string }

// matches reports whether the pattern names this very path.
func (p Pattern) matches(path string) bool {
	if p.Glob == "" || !Within(p.Dir, path) {
		return path == p.Dir
	}
	return doublestar.MatchUnvalidated(p.Glob, strings.TrimPrefix(path[len(p.Dir):], "/")) && (path != p.Dir || p.Glob == "**")
}

// covers reports whether the pattern names a path or a folder around it.
func (p Pattern) covers(path string) bool {
	for at := range upwards(path) {
		if p.matches(at) {
			return true
		}
	}
	return false
}

// denial is a [Denial] with its paths resolved.
type denial struct {
	Denial
	// folded is the pattern of the files in lower case.
	folded Pattern
}

func (d *denial) covers(path string) bool {
	return d.folded.covers(strings.ToLower(path)) && !slices.ContainsFunc(d.Except, func(p Pattern) bool { return p.covers(path) })
}

// startsAt reports whether the denial starts to apply at this path, and then holds for all beneath it. It need not apply to the folder
// above.
func (d *denial) startsAt(path string, isDir bool) bool {
	if len(d.Except) > 0 {
		return !isDir && d.covers(path)
	}
	return d.folded.matches(strings.ToLower(path))
}

// coversAll reports whether the denial holds for a path and all beneath it.
func (d *denial) coversAll(path string) bool {
	return len(d.Except) == 0 && d.covers(path)
}

// survivesRename reports whether a file still matches after a folder above it is renamed.
func (d *denial) survivesRename() bool {
	name, anywhere := strings.CutPrefix(strings.TrimSuffix(d.Files.Glob, "/**"), "**/")
	return anywhere && !strings.Contains(name, "/") && len(d.Except) == 0
}

// addDenials must run after the policy's other rules were added, since it overrules some of them.
func (g *Guard) addDenials() error {
	for _, given := range g.Denials {
		d := &denial{Denial: given}
		d.Except = slices.Clone(d.Except)
		patterns := []*Pattern{&d.Files}
		for i := range d.Except {
			patterns = append(patterns, &d.Except[i])
		}
		for _, p := range patterns {
			if !doublestar.ValidatePattern(p.Glob) {
				return fmt.Errorf("%s has a malformed pattern; correct it", d.Name)
			}
			p.Dir = resolve(g.expand(p.Dir))
		}
		d.folded = Pattern{strings.ToLower(d.Files.Dir), strings.ToLower(d.Files.Glob)}
		if !d.Readable && d.coversAll(g.dir) {
			return fmt.Errorf("%s denies reading the whole project; narrow it, or work elsewhere", d.Name)
		}
		for path, kind := range g.rules {
			if kind == writable && d.coversAll(path) && !underDotGit(path) {
				g.rules[path] = readable
			}
		}
		g.denials = append(g.denials, d)
	}
	return nil
}

// denialOf returns a denial that forbids this access to a path, or nil.
func (g *Guard) denialOf(path string, access Access) *denial {
	for _, d := range g.denials {
		if (access == Writable || !d.Readable) && d.covers(path) {
			return d
		}
	}
	return nil
}

func (g *Guard) checkDenials(path string, access Access) error {
	if d := g.denialOf(path, access); d != nil && g.find(path) != scratch {
		return &RefusedError{path, d.Name + " denies it. Only the user can change that"}
	}
	return nil
}

// deniedEntry returns the access that the denials leave to an entry of a folder. They do not apply in git's own folder, since no git
// command would work without it.
func (g *Guard) deniedEntry(path string, isDir bool) Access {
	access := Writable
	for _, d := range g.denials {
		if !d.startsAt(path, isDir) || underDotGit(path) {
			continue
		}
		if !d.Readable {
			return Hidden
		}
		access = ReadOnly
	}
	return access
}

// isPinned reports whether the folders above a path must keep their names, for a denial to hold.
func (g *Guard) isPinned(path string) bool {
	d := g.denialOf(path, Writable)
	return d == nil || !d.survivesRename()
}

// addDeniedInPackages finds what denials protect in node_modules, where the search does not go by itself.
func (s *scan) addDeniedInPackages() {
	for _, d := range s.denials {
		dir := d.Files.Dir
		if !d.Readable || !strings.Contains(dir+"/", "/node_modules/") || s.rules.at(dir) != writable {
			continue
		}
		matches := slices.DeleteFunc(slices.Clone(s.list(dir).protected), func(path string) bool { return !d.covers(path) })
		if d.coversAll(dir) {
			matches = []string{dir}
		}
		for _, path := range matches {
			if exists(path) && !slices.ContainsFunc(s.found, func(found string) bool { return Within(found, path) }) {
				s.found = append(s.found, path)
			}
		}
	}
}

// findUnreadable returns the paths that commands would see, and that a denial hides. It searches
// all of the repository, and elsewhere a few folders deep.
func (s *scan) findUnreadable() []string {
	found := map[string]bool{}
	for _, d := range s.denials {
		if d.Readable {
			continue
		}
		roots := []string{d.Files.Dir}
		for path := range s.rules {
			if Within(d.Files.Dir, path) {
				roots = append(roots, path)
			}
		}
		for _, root := range roots {
			switch {
			case !s.isDeniable(root):
			case d.coversAll(root):
				found[root] = true
			default:
				s.searchUnreadable(root, s.searchDepth(root, d), found)
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// searchDepth returns how many folders down from a root a denial is looked for, or -1 for all the way.
func (s *scan) searchDepth(root string, d *denial) int {
	switch {
	case !strings.Contains(d.Files.Glob, "**"):
		return strings.Count(d.Files.Glob, "/")
	case Within(s.dir, root):
		return -1
	case Within(root, s.dir) && s.rules[root] != unlisted && root != s.home:
		return -1
	}
	return outerDepth
}

// isDeniable reports whether a path is one of the host's that commands see, and can do without.
func (g *Guard) isDeniable(path string) bool {
	isSystem := Within("/proc", path) || Within("/sys", path) || Within("/dev", path)
	if isSystem || underDotGit(path) {
		return false
	}
	return g.isVisible(path) && g.rules.at(path) != scratch && exists(path)
}

func (s *scan) searchUnreadable(dir string, depth int, found map[string]bool) {
	f := s.list(dir)
	for _, path := range f.unreadable {
		// A mount cannot cover a link, so it covers what the link leads to.
		if end := resolve(path); s.isDeniable(end) && !Within(end, s.dir) {
			found[end] = true
		}
	}
	if depth == 0 {
		return
	}
	for _, path := range slices.Concat(f.folders, f.protectedFolders) {
		// A folder that has a rule is a root of its own, or hidden.
		if s.rules[path] != unlisted || found[path] || isDotGit(filepath.Base(path)) {
			continue
		}
		if dir != "/" || s.isDeniable(path) {
			s.searchUnreadable(path, max(depth-1, -1), found)
		}
	}
}

// checkMatches refuses more matches than a sandbox can have mounts for.
func (g *Guard) checkMatches() error {
	counts := map[string]int{}
	total := 0
	for _, path := range slices.AppendSeq(slices.Clone(g.unreadable), maps.Keys(g.parents)) {
		if d := g.denialOf(path, Writable); d != nil {
			counts[d.Name]++
			total++
		}
	}
	if total <= maxMatches {
		return nil
	}
	worst := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	return fmt.Errorf("%s matches %d separate files, and a sandbox can guard %d in all; "+
		"have the rule name their folders instead", worst, counts[worst], maxMatches)
}
