package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/pkgsource"
)

const (
	packagesKey  = "packages"
	scriptsKey   = "allowScripts"
	manifestFile = "package.json"
)

// Package is an entry of the setting "packages", or one that a flag names.
type Package struct {
	// Source has an absolute Name if it is local.
	pkgsource.Source
	// Settings is the file that lists it, and Scope is as in [Source].
	Settings, Scope string
	// Root is its folder, or "" if it is not installed. OfPi says that Pi has installed it.
	Root string
	OfPi bool
	// Scripts says that the user allows its install scripts.
	Scripts bool

	// filters narrow each kind of resource, by the name of its folder. A nil filter takes no file.
	filters map[string][]*pathList
	// onlyFilters says that the entry only adds its filters to an entry of a lower layer.
	onlyFilters bool
}

func newPackage(text, base, home string) (Package, error) {
	source, err := pkgsource.Parse(text)
	if source.Kind == pkgsource.Local {
		source.Name = disk.Resolve(source.Name, base, home)
	}
	return Package{Source: source, filters: map[string][]*pathList{}}, err
}

func sourceOf(entry jsonfile.Value) jsonfile.Value {
	if entry.IsObject() {
		return entry.Get("source")
	}
	return entry
}

func readPackages(l *layer, list jsonfile.Value) {
	for _, entry := range list.Elements() {
		p, err := newPackage(sourceOf(entry).Text(), l.dir, l.home)
		p.Settings = entry.Path()
		p.Scope = l.scope
		if err != nil || p.Text == "" {
			entry.Failf("must name a package, as in npm:NAME, git:HOST/OWNER/NAME or ./FOLDER")
		}
		if entry.IsObject() {
			p.Scripts = entry.Get(scriptsKey).Bool()
			p.onlyFilters = string(entry.Get("autoload").Raw()) == "false"
			for _, kind := range resourceDirs() {
				if v := entry.Get(kind); len(v.Elements()) > 0 {
					p.filters[kind] = []*pathList{new(readPathList(v))}
				} else if !v.IsNull() {
					p.filters[kind] = []*pathList{nil}
				}
			}
		}
		l.packages = append(l.packages, p)
	}
}

func resourceDirs() []string {
	return []string{extensionsDirName, skillsDirName, promptsDirName, themesDirName}
}

// loadPackages collects the packages of the flags and of all layers. A higher layer's entry replaces a lower one's.
func (l *loader) loadPackages() {
	var all []Package
	for _, text := range l.opts.ExtensionPaths {
		p, err := newPackage(text, l.Dir, l.user.Home)
		p.Scope = scopeTemporary
		if err != nil {
			l.notef("%v", err)
		} else if !strings.HasPrefix(text, builtinPrefix) {
			all = append(all, p)
		}
	}
	for _, layer := range l.layers {
		all = append(all, layer.packages...)
	}
	for _, p := range all {
		switch at := slices.IndexFunc(l.Packages, func(other Package) bool { return other.Name == p.Name }); {
		case at < 0:
			l.Packages = append(l.Packages, p)
		case l.Packages[at].onlyFilters:
			p.filters = MergeMaps(p.filters, nil)
			for kind, more := range l.Packages[at].filters {
				p.filters[kind] = slices.Concat(p.filters[kind], more)
			}
			l.Packages[at] = p
		}
	}
	for i := range l.Packages {
		l.locate(&l.Packages[i])
	}
}

// locate sets a package's Root, after installing the package if it is missing and that is allowed.
func (l *loader) locate(p *Package) {
	root := p.InstalledRoot(l.user.Dir)
	inPi := filepath.Join(l.user.PiDir, "git", p.Name)
	if p.Kind == pkgsource.FromNPM {
		inPi = filepath.Join(l.user.PiDir, "npm", "node_modules", p.Name)
	}
	switch {
	case p.Kind == pkgsource.Local && !disk.Exists(p.Name):
		l.notef("skipping the package %s: there is no %s", p.Text, p.Name)
	case p.Kind == pkgsource.Local:
		p.Root = p.Name
	case disk.Exists(root):
		p.Root = root
	case l.user.PiDir != "" && filepath.Dir(p.Settings) == l.user.PiDir && disk.Exists(inPi):
		p.Root = inPi
		p.OfPi = true
	case l.opts.Install != nil:
		if err := l.opts.Install(*p); err != nil {
			l.notef("skipping a package: %v", err)
		} else {
			p.Root = root
		}
	}
}

// HasExtensions reports whether the package in the folder root names a file or a folder of extensions.
func HasExtensions(root string) bool {
	paths, _ := packageResources(root, extensionsDirName)
	return len(paths) > 0
}

// packageResources returns the files and folders that a package has of one kind, and the patterns that exclude some.
func packageResources(root, kind string) (paths []string, exclusions pathList) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		// A package that is one file is an extension.
		if kind == extensionsDirName {
			paths = []string{root}
		}
		return paths, pathList{}
	}
	manifest, err := jsonfile.Read(filepath.Join(root, manifestFile))
	if err != nil || !manifest.Root().Get("pi").IsObject() {
		return conventionalResources(root, kind), pathList{}
	}
	list := readPathList(manifest.Root().Get("pi").Get(kind))
	for _, glob := range list.only {
		// A bad pattern matches nothing.
		matches, _ := doublestar.Glob(os.DirFS(root), strings.TrimPrefix(glob, "./"), doublestar.WithNoFollow())
		list.paths = append(list.paths, matches...)
	}
	for _, name := range list.paths {
		if path := filepath.Join(root, name); disk.Within(root, path) && disk.Exists(path) {
			paths = append(paths, path)
		}
	}
	return paths, list
}

// conventionalResources is [packageResources] for a package whose manifest lists none.
func conventionalResources(root, kind string) []string {
	has := func(dir string) bool { return disk.Exists(filepath.Join(root, dir)) }
	if has(kind) {
		return []string{filepath.Join(root, kind)}
	}
	isOneExtension := !slices.ContainsFunc(resourceDirs(), has) || indexOf(root) != nil
	if kind == extensionsDirName && isOneExtension {
		return []string{root}
	}
	return nil
}

// searchPackages adds the files of the packages. Without discover, it takes only the packages that flags name.
func (f *finder) searchPackages(discover bool) {
	for _, p := range f.Packages {
		if p.Root != "" && (discover || p.Scope == scopeTemporary) {
			f.searchPackage(p)
		}
	}
}

func (f *finder) searchPackage(p Package) {
	paths, exclusions := packageResources(p.Root, f.kind.dirName)
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		wantsMarkdown := f.kind.entries == nil
		if wantsMarkdown && !info.IsDir() && !disk.IsMarkdown(path) {
			continue
		}
		for _, file := range f.filesAt(path, f.kind.listed, p.Text) {
			c := newCandidate(file.Path, p.Root, f.user.Home)
			if exclusions.allows(c, true) && p.takes(f.kind.dirName, c) {
				f.add(file, Source{Source: p.Text, Scope: p.Scope, Origin: "package", BaseDir: p.Root})
			}
		}
	}
}

// takes reports whether the filters of the package's entry let a file through.
func (p Package) takes(kind string, c candidate) (taken bool) {
	taken = true
	for _, filter := range p.filters[kind] {
		if filter == nil {
			taken = false
		} else if named := slices.Concat(filter.paths, filter.only); len(named) > 0 {
			taken = filter.allows(c, slices.ContainsFunc(named, c.matches))
		} else {
			taken = filter.allows(c, taken)
		}
	}
	return taken
}
