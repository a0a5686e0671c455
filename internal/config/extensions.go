package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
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

// entryPoints returns those of a folder that is one extension.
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

// extensionsIn returns those of a folder, which is one itself unless it is the standard one.
func extensionsIn(dir string, standard bool) (paths []string) {
	if !standard {
		paths = entryPoints(dir)
	}
	entries, _ := os.ReadDir(dir) // there may be no such folder
	if paths != nil {
		return paths
	}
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
	for _, text := range l.opts.ExtensionPaths {
		if text == builtinPrefix+"codemode" {
			l.notef("pith has no codemode; the model finds MCP tools with tool_search")
		}
	}
}

// wantsMCP goes by the highest layer that names Pi's client, unless a flag does.
func (l *loader) wantsMCP() (wanted bool) {
	wanted = !l.opts.NoExtensions
	for _, layer := range slices.Backward(l.layers) {
		wanted = !l.opts.NoExtensions && layer.extensions.allows(candidate{paths: []string{BuiltinMCP}}, wanted)
	}
	return !l.opts.NoMCP && (wanted || slices.Contains(l.opts.ExtensionPaths, BuiltinMCP))
}

func (l *loader) packageThemes() (paths []string) {
	kind := resourceKind{
		noun:    "theme",
		dirName: themesDirName,
		entries: func(dir string, _ bool) (paths []string) {
			entries, _ := os.ReadDir(dir) // then it has none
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

// codeGrants returns those for the extensions and packages of a project's .pi. Settings may be nil.
func (l *loader) codeGrants(piDir string, settings *jsonfile.File) (grants []grant.Grant) {
	add := func(kind, value, path string) {
		scripts := grant.Scripts{Root: l.Root, Dir: piDir, Text: `"` + path + `"`}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			scripts.Folder = path
		}
		l.code = append(l.code, scripts.Pin())
		grants = append(grants, grant.New(kind, value, scripts))
	}
	folder := filepath.Join(piDir, extensionsDirName)
	if paths := extensionsIn(folder, true); paths != nil {
		for i, path := range paths {
			paths[i], _ = filepath.Rel(l.Dir, path) // both are absolute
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
		p, _ := newPackage(sourceOf(entry).Text(), piDir, l.user.Home) // loading the layer reports it
		add(extensionGrant+" package", string(entry.Raw()), p.Name)
	}
	return grants
}

// VerifyExtensions checks that the code of a trusted project's extensions has not changed since it was loaded.
func (p *Project) VerifyExtensions() error {
	for _, verify := range p.code {
		if err := verify(); err != nil && p.Trusted {
			return err
		}
	}
	return nil
}

const extensionGrant = "extension"

// WithResources returns the project with the skills, templates and themes at these paths too.
func (u *User) WithResources(p *Project, skills, templates, themes []string) *Project {
	found := loader{
		Project: &Project{Dir: p.Dir, Root: p.Root},
		user:    u,
		opts:    ProjectOptions{SkillPaths: skills, TemplatePaths: templates},
	}
	found.opts.NoSkills, found.opts.NoTemplates = true, true
	found.loadSkills()
	found.loadTemplates()
	more := *p
	more.Skills = slices.Concat(p.Skills, slices.DeleteFunc(found.Skills, func(s SkillFile) bool {
		return slices.ContainsFunc(p.Skills, func(other SkillFile) bool { return other.Name == s.Name })
	}))
	more.Templates = slices.Concat(p.Templates, found.Templates)
	more.ThemePaths = slices.Concat(p.ThemePaths, themes)
	more.Notices = found.Notices
	return &more
}

// WithServers returns the project with more MCP servers, from an object as in mcp.json. Those of its files win.
// Origin names where they come from. With verbatim, no variable in them is expanded.
func (u *User) WithServers(p *Project, origin string, servers []byte, verbatim bool) *Project {
	more := *p
	more.MCPServers = nil
	more.Notices = nil
	r := mcpReader{loader: &loader{Project: &more, user: u}, verbatim: verbatim}
	if f, err := jsonfile.Parse(origin, cmp.Or(string(servers), "{}")); err == nil {
		r.addAll(f.Root(), f)
	}
	more.MCPServers = slices.Concat(p.MCPServers, slices.DeleteFunc(more.MCPServers, func(s MCPServer) bool { return p.server(s.Name) >= 0 }))
	return &more
}

// RawSettings returns the settings files in force, merged at their top level.
func (p *Project) RawSettings() (merged jsonio.Object) {
	for _, path := range slices.Backward(p.settingsFiles) {
		if f, err := jsonfile.Read(path); err == nil {
			for key, v := range f.Root().Fields() {
				merged.Set(key, v.Raw())
			}
		}
	}
	return merged
}
