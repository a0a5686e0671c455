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
	"github.com/pith/pith/internal/config/disk"
)

// plugin is one that is installed, and that the user's own settings turn on.
type plugin struct {
	Origin
	manifest jsonfile.Value
}

func (r *reader) readPlugins() (err error) {
	for _, id := range slices.Sorted(maps.Keys(r.enabled)) {
		if !r.enabled[id] {
			continue
		}
		name, market, _ := strings.Cut(id, "@")
		dir := r.pluginDir(id, name, market)
		if dir == "" {
			r.notef("the plugin %s is turned on, but not installed; install it with Claude Code", id)
			continue
		}
		manifest, fault := jsonfile.Read(filepath.Join(dir, ".claude-plugin", "plugin.json"))
		err = cmp.Or(err, fault)
		if fault != nil {
			continue
		}
		p := plugin{Origin{
			Dir:    dir,
			Root:   dir,
			Home:   r.Home,
			Tools:  r.Tools,
			plugin: oneLine(name),
			variables: map[string]string{
				"CLAUDE_PLUGIN_ROOT": dir,
				"CLAUDE_PLUGIN_DATA": filepath.Join(r.user.Dir, "plugins", "data", name+"-"+market),
			},
		}, manifest.Root()}
		r.plugins = append(r.plugins, p)
		for _, part := range p.parts("hooks", filepath.Join("hooks", "hooks.json")) {
			err = cmp.Or(err, part.err)
			if part.err == nil {
				r.Hooks = append(r.Hooks, r.readHooks(unwrapped(part.file.Root(), "hooks"), p.Origin, "")...)
				err = cmp.Or(err, part.file.Err())
			}
		}
	}
	return err
}

// pluginDir takes the version that Claude Code has recorded, or else the newest in its cache.
func (r *reader) pluginDir(id, name, market string) (dir string) {
	if f, err := jsonfile.Read(filepath.Join(r.user.Dir, "plugins", "installed_plugins.json")); err == nil {
		installs := []jsonfile.Value{f.Root().Get("plugins").Get(id)}
		if installs[0].IsList() {
			installs = installs[0].Elements()
		}
		for _, install := range installs {
			path := install.Get("installPath").Text()
			project := install.Get("projectPath").Text()
			if disk.Exists(path) && (project == "" || project == r.Root) {
				return path
			}
		}
	}
	versions := filepath.Join(r.user.Dir, "plugins", "cache", market, name)
	entries, _ := os.ReadDir(versions) // it is then not installed
	var newest time.Time
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && !info.ModTime().Before(newest) {
			dir = filepath.Join(versions, entry.Name())
			newest = info.ModTime()
		}
	}
	return dir
}

// paths returns those that a key of the manifest names.
func (p plugin) paths(key string) (paths []string) {
	values := []jsonfile.Value{p.manifest.Get(key)}
	if values[0].IsList() {
		values = values[0].Elements()
	}
	for _, v := range values {
		if v.IsText() {
			paths = append(paths, filepath.Join(p.Dir, strings.TrimPrefix(v.Text(), "${CLAUDE_PLUGIN_ROOT}")))
		}
	}
	return paths
}

// extraPaths returns where else an origin has files of a kind.
func (r *reader) extraPaths(from Origin, kind string) []string {
	if at := slices.IndexFunc(r.plugins, func(p plugin) bool { return p.Dir == from.Dir }); at >= 0 {
		return r.plugins[at].paths(strings.Replace(kind, "-s", "S", 1))
	}
	return nil
}

type part struct {
	file *jsonfile.File
	err  error
}

// parts returns the usual file for a key, those that the manifest names, and what it holds itself.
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
