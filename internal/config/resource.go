package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/config/disk"
)

// Source says where a skill or a template came from, as Pi's sourceInfo does.
type Source struct {
	Path string `json:"path"`
	// Source is "auto" for a standard folder, and "local" for a path that a
	// setting or a flag names.
	Source string `json:"source"`
	// Scope is "user", "project", or "temporary" for a flag.
	Scope string `json:"scope"`
	// Origin is "package", whose source is then Source, or "top-level".
	Origin  string `json:"origin"`
	BaseDir string `json:"baseDir,omitempty"`
}

const (
	sourceAuto  = "auto"
	sourceLocal = "local"
)

// resourceKind is what differs between finding skills and finding templates.
type resourceKind struct {
	noun    string
	dirName string
	list    func(layer) pathList
	// These are the layouts of a layer's standard folder, of a folder that a setting names, and of one that a flag
	// names.
	standard, listed, flagged disk.Layout
	// inAgentsDirs says that .agents folders hold this kind too.
	inAgentsDirs bool
	// entries, for a kind that is not Markdown, lists a folder in place of the layouts.
	entries func(dir string, standard bool) []string
}

// finder collects the files of one kind, in order of precedence.
type finder struct {
	*loader
	kind resourceKind
	// seen is keyed by the path without links.
	seen  map[string]bool
	found []resource
}

// findResources returns the files of the packages that flags name, the project's, the
// user's, those of other packages, and then those that flags name.
func (l *loader) findResources(kind resourceKind, discover bool, flagged []string) []resource {
	f := finder{loader: l, kind: kind, seen: map[string]bool{}}
	f.searchPackages(false)
	if discover {
		f.searchScope(scopeProject, l.agentsDirs)
		var userAgentsDirs []string
		if l.user.Home != "" {
			userAgentsDirs = []string{filepath.Join(l.user.Home, agentsDirName)}
		}
		f.searchScope(scopeUser, userAgentsDirs)
	}
	f.searchPackages(discover)
	for _, entry := range flagged {
		path := disk.Resolve(entry, l.Dir, l.user.Home)
		for _, file := range f.filesAt(path, kind.flagged, "the command line") {
			f.add(file, Source{Source: sourceLocal, Scope: scopeTemporary, BaseDir: filepath.Dir(file.Path)})
		}
	}
	return f.found
}

func (f *finder) searchScope(scope string, agentsDirs []string) {
	// A layer's filters reach the layers beneath it in the same scope, so that
	// ~/.pith can switch off what it cannot edit. The highest comes last.
	var filters []pathList
	for _, layer := range f.layers {
		if layer.scope != scope {
			continue
		}
		list := f.kind.list(layer)
		filters = slices.Insert(filters, 0, list)
		for _, entry := range list.paths {
			files := f.filesAt(disk.Resolve(entry, layer.dir, f.user.Home), f.kind.listed, filepath.Join(layer.dir, settingsFile))
			f.addAllowed(files, Source{Source: sourceLocal, Scope: scope, BaseDir: layer.dir}, list.only, filters)
		}
		files := f.walk(scope, filepath.Join(layer.dir, f.kind.dirName), f.kind.standard)
		f.addAllowed(files, Source{Source: sourceAuto, Scope: scope, BaseDir: layer.dir}, nil, filters)
	}
	if !f.kind.inAgentsDirs {
		return
	}
	for _, dir := range agentsDirs {
		files := f.walk(scope, filepath.Join(dir, f.kind.dirName), disk.Layout{
			SkillFolders: true,
			Recursive:    true,
			NestedFiles:  true,
		})
		f.addAllowed(files, Source{Source: sourceAuto, Scope: scope, BaseDir: dir}, nil, filters)
	}
}

type foundFile struct {
	disk.Found
	// named says that the user gave this very file's path, and not that of a folder.
	named bool
}

func (f *finder) walk(scope, dir string, layout disk.Layout) (files []foundFile) {
	if f.kind.entries != nil {
		for _, path := range f.kind.entries(dir, scope != scopeTemporary) {
			if disk.StaysIn(f.boundOf(scope), path) {
				files = append(files, foundFile{Found: disk.Found{Path: path, Target: disk.Canonical(path)}})
			} else {
				f.notef("skipping %s: it links to a place outside the project", path)
			}
		}
		return files
	}
	for _, found := range disk.Walk(dir, f.boundOf(scope), layout, f.notef) {
		files = append(files, foundFile{Found: found})
	}
	return files
}

// filesAt returns the files at a path that the user named in origin.
func (f *finder) filesAt(path string, layout disk.Layout, origin string) []foundFile {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		f.notef("skipping a %s path from %s: %v", f.kind.noun, origin, err)
	case info.IsDir():
		return f.walk(scopeTemporary, path, layout)
	case f.kind.entries == nil && !disk.IsMarkdown(path):
		f.notef("skipping a %s path from %s: %s is neither a folder nor a .md file", f.kind.noun, origin, path)
	default:
		return []foundFile{{disk.Found{Path: path, Target: disk.Canonical(path)}, true}}
	}
	return nil
}

func (f *finder) addAllowed(files []foundFile, source Source, only []string, filters []pathList) {
	for _, file := range files {
		c := newCandidate(file.Path, source.BaseDir, f.user.Home)
		allowed := len(only) == 0 || slices.ContainsFunc(only, c.matches)
		for _, filter := range filters {
			allowed = filter.allows(c, allowed)
		}
		if allowed {
			f.add(file, source)
		}
	}
}

func (f *finder) add(file foundFile, source Source) {
	if !f.seen[file.Target] {
		f.seen[file.Target] = true
		source.Path = file.Path
		source.Origin = cmp.Or(source.Origin, "top-level")
		f.found = append(f.found, resource{source, file.named})
	}
}

// resource is a file that may hold a skill or a template.
type resource struct {
	Source
	// named says that the user gave this very file's path.
	named bool
}

// claim gives name to the first file that wants it, and reports a later one.
func (l *loader) claim(owners map[string]string, noun, name, path string) bool {
	if owner, taken := owners[name]; taken {
		l.notef("skipping %s: the %s %q is already defined by %s", path, noun, name, owner)
		return false
	}
	owners[name] = path
	return true
}
