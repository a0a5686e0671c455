package claude

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
)

// plugin is one that is installed, and that the user's own settings turn on.
type plugin struct {
	Origin
	manifest jsonfile.Value
}

// readPlugins reads the plugins that are turned on, and returns the first fault.
func (r *reader) readPlugins() (err error) {
	for _, id := range slices.Sorted(maps.Keys(r.enabledPlugins)) {
		if r.enabledPlugins[id] {
			err = cmp.Or(err, r.readPlugin(id))
		}
	}
	return err
}

// readPlugin adds a plugin and its hooks. Its id has the form "name@market".
func (r *reader) readPlugin(id string) error {
	name, market, _ := strings.Cut(id, "@")
	dir := r.pluginDir(id, name, market)
	if dir == "" {
		r.notef("the plugin %s is turned on, but not installed; install it with Claude Code", id)
		return nil
	}
	manifest, err := jsonfile.Read(filepath.Join(dir, ".claude-plugin", "plugin.json"))
	if err != nil {
		return err
	}
	origin := Origin{
		Dir:    dir,
		Root:   dir,
		Home:   r.Home,
		Tools:  r.Tools,
		plugin: plain.Line(name),
		variables: map[string]string{
			"CLAUDE_PLUGIN_ROOT": dir,
			"CLAUDE_PLUGIN_DATA": filepath.Join(r.user.Dir, "plugins", "data", name+"-"+market),
		},
	}
	p := plugin{Origin: origin, manifest: manifest.Root()}
	r.plugins = append(r.plugins, p)
	for _, part := range p.parts("hooks", filepath.Join("hooks", "hooks.json")) {
		if part.err != nil {
			err = cmp.Or(err, part.err)
			continue
		}
		r.Hooks = append(r.Hooks, r.readHooks(unwrapped(part.file.Root(), "hooks"), origin, "")...)
		err = cmp.Or(err, part.file.Err())
	}
	return err
}

// elementsOrSelf returns the elements of a list, or else the value itself.
func elementsOrSelf(v jsonfile.Value) []jsonfile.Value {
	if v.IsList() {
		return v.Elements()
	}
	return []jsonfile.Value{v}
}

// pluginDir returns the folder of the version that Claude Code has recorded, or else of the newest in its cache. It
// returns "" if the plugin is not installed.
func (r *reader) pluginDir(id, name, market string) (dir string) {
	if f, err := jsonfile.Read(filepath.Join(r.user.Dir, "plugins", "installed_plugins.json")); err == nil {
		for _, install := range elementsOrSelf(f.Root().Get("plugins").Get(id)) {
			path := install.Get("installPath").Text()
			project := install.Get("projectPath").Text()
			if disk.Exists(path) && (project == "" || project == r.Root) {
				return path
			}
		}
	}
	versions := filepath.Join(r.user.Dir, "plugins", "cache", market, name)
	entries, _ := os.ReadDir(versions) // Without this folder, the plugin is not installed.
	var newest time.Time
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && info.IsDir() && !info.ModTime().Before(newest) {
			dir = filepath.Join(versions, entry.Name())
			newest = info.ModTime()
		}
	}
	return dir
}

// paths returns the paths that a key of the manifest names.
func (p plugin) paths(key string) (paths []string) {
	for _, v := range elementsOrSelf(p.manifest.Get(key)) {
		if v.IsText() {
			paths = append(paths, filepath.Join(p.Dir, strings.TrimPrefix(v.Text(), "${CLAUDE_PLUGIN_ROOT}")))
		}
	}
	return paths
}

// extraPaths returns where else an origin has files of a kind.
func (r *reader) extraPaths(from Origin, kind string) []string {
	if at := slices.IndexFunc(r.plugins, func(p plugin) bool { return p.Dir == from.Dir }); at >= 0 {
		key := strings.Replace(kind, "output-styles", "outputStyles", 1)
		return r.plugins[at].paths(key)
	}
	return nil
}

// part is one JSON file of a plugin, or the reason why it cannot be read.
type part struct {
	file *jsonfile.File
	err  error
}

// parts returns all that a plugin has for a key: the usual file, the files that the manifest names, and the object
// that the manifest holds itself.
func (p plugin) parts(key, usual string) (parts []part) {
	paths := append(p.paths(key), filepath.Join(p.Dir, usual))
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		f, err := jsonfile.Read(path)
		parts = append(parts, part{f, err})
	}
	if inline := p.manifest.Get(key); inline.IsObject() {
		f, err := jsonfile.Parse(inline.Path(), string(inline.Raw()))
		parts = append(parts, part{f, err})
	}
	return parts
}

// unwrapped returns the value of a key, or the object itself where a plugin has left that level out.
func unwrapped(object jsonfile.Value, key string) jsonfile.Value {
	if inner := object.Get(key); !inner.IsNull() {
		return inner
	}
	return object
}
