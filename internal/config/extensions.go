package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
)

const (
	extensionsDirName = "extensions"
	builtinPrefix     = "builtin:"
	// BuiltinMCP is Pi's name for its MCP client.
	BuiltinMCP = builtinPrefix + "mcp"
)

func isCode(path string) bool {
	return slices.Contains([]string{".ts", ".js", ".mts", ".mjs", ".cjs"}, filepath.Ext(path)) && !strings.HasSuffix(path, ".d.ts")
}

// entryPoints returns the files to load of a folder that is one extension.
func entryPoints(dir string) (paths []string) {
	if f, err := jsonfile.Read(filepath.Join(dir, manifestFile)); err == nil {
		for _, name := range f.Root().Get("pi").Get(extensionsDirName).Texts() {
			if path := filepath.Join(dir, name); isCode(path) {
				paths = append(paths, path)
			} else {
				paths = append(paths, indexOf(path)...)
			}
		}
	}
	if paths == nil {
		return indexOf(dir)
	}
	return paths
}

func indexOf(dir string) []string {
	for _, name := range []string{"index.ts", "index.js"} {
		if path := filepath.Join(dir, name); disk.Exists(path) {
			return []string{path}
		}
	}
	return nil
}

// extensionsIn returns the files to load from a folder of extensions. Any folder but a standard one may be an extension itself.
func extensionsIn(dir string, standard bool) (paths []string) {
	if !standard {
		if own := entryPoints(dir); own != nil {
			return own
		}
	}
	entries, _ := os.ReadDir(dir) // There may be no such folder.
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."), entry.Name() == "node_modules":
		case isCode(path) && !entry.IsDir():
			paths = append(paths, path)
		case !entry.Type().IsRegular():
			paths = append(paths, entryPoints(path)...)
		}
	}
	return paths
}

func (l *loader) loadExtensions() {
	kind := resourceKind{
		noun:    "extension",
		dirName: extensionsDirName,
		entries: extensionsIn,
		list: func(l layer) pathList {
			l.extensions.paths = slices.DeleteFunc(slices.Clone(l.extensions.paths), func(path string) bool {
				return strings.HasPrefix(path, builtinPrefix)
			})
			return l.extensions
		},
	}
	for _, file := range l.findResources(kind, !l.opts.NoExtensions, nil) {
		l.Extensions = append(l.Extensions, file.Source)
	}
}

const builtinCodemode = builtinPrefix + "codemode"

// wantsBuiltin reports whether one of Pi's built-in extensions is used. The flags decide, or else the highest layer that names it.
func (l *loader) wantsBuiltin(name string) bool {
	switch {
	case slices.Contains(l.opts.ExtensionPaths, name):
		return true
	case l.opts.NoExtensions:
		return false
	}
	wanted := true
	for _, layer := range slices.Backward(l.layers) {
		wanted = layer.extensions.allows(candidate{paths: []string{name}}, wanted)
	}
	return wanted
}

func (l *loader) packageThemes() (paths []string) {
	kind := resourceKind{
		noun:    "theme",
		dirName: themesDirName,
		entries: func(dir string, _ bool) (paths []string) {
			entries, _ := os.ReadDir(dir) // A folder that cannot be read has no themes.
			for _, entry := range entries {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
			return paths
		},
	}
	f := finder{loader: l, kind: kind, seen: map[string]bool{}}
	f.searchPackages(true)
	for _, file := range f.found {
		if filepath.Ext(file.Path) == ".json" {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// codeGrants returns the grants for the extensions and packages of a project's .pi. Settings may be nil.
func (l *loader) codeGrants(piDir string, settings *jsonfile.File) (grants []grant.Grant) {
	add := func(kind, value, path string) {
		scripts := grant.Scripts{Root: l.Root, Dir: piDir, Text: `"` + path + `"`}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			scripts.Folder = path
		}
		l.codeChecks = append(l.codeChecks, scripts.Pin())
		grants = append(grants, grant.New(kind, value, scripts))
	}
	folder := filepath.Join(piDir, extensionsDirName)
	if paths := extensionsIn(folder, true); paths != nil {
		for i, path := range paths {
			paths[i], _ = filepath.Rel(l.Dir, path) // Both paths are absolute.
		}
		add(extensionGrant+"s", strings.Join(paths, ", "), folder)
	}
	if settings == nil {
		return grants
	}
	for _, entry := range readPathList(settings.Root().Get(extensionsDirName)).paths {
		add(extensionGrant, entry, disk.Resolve(entry, piDir, l.user.Home))
	}
	for _, entry := range settings.Root().Get(packagesKey).Elements() {
		// A fault is reported when the layer is loaded.
		p, _ := newPackage(sourceOf(entry).Text(), piDir, l.user.Home)
		add(extensionGrant+" package", string(entry.Raw()), p.Name)
	}
	return grants
}

// VerifyExtensions checks that the code of a trusted project's extensions has not changed since it was loaded.
func (p *Project) VerifyExtensions() error {
	for _, verify := range p.codeChecks {
		if err := verify(); err != nil && p.Trusted {
			return err
		}
	}
	return nil
}

const extensionGrant = "extension"
