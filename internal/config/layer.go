package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/config/disk"
)

const settingsFile = "settings.json"

// The values of [Source.Scope].
const (
	scopeUser      = "user"
	scopeProject   = "project"
	scopeTemporary = "temporary"
)

// layer is one folder of configuration, with what its settings.json says.
type layer struct {
	dir, scope, home string
	// settings are this layer's over those of the layers beneath.
	settings Settings
	// These are not merged, since their paths start at dir.
	skills, prompts, themes, extensions pathList
	packages                            []Package
	permissions                         claude.Permissions
	notices                             []string
}

func loadLayer(dir, scope, home string, beneath Settings) (layer, error) {
	f, err := jsonfile.Read(filepath.Join(dir, settingsFile))
	if err != nil {
		return layer{}, err
	}
	return readLayer(f, scope, home, beneath)
}

func readLayer(f *jsonfile.File, scope, home string, beneath Settings) (layer, error) {
	l := layer{dir: filepath.Dir(f.Path), scope: scope, home: home, settings: beneath.clone()}
	sorter := keySorter{scope: scope, known: knownKeys()}
	sorter.sort(f.Root())
	if scope != scopeProject { // The gate reads a project's.
		l.permissions.ReadStrays(f.Root(), claude.Origin{Root: l.dir, Home: home})
	}
	for _, setting := range settingKeys {
		for _, v := range sorter.values {
			if v.Key == setting.key {
				setting.read(&l, v)
			}
		}
	}
	for _, v := range sorter.values {
		if slices.Contains(lackingDisplayKeys, v.Key) && !slices.Contains(l.settings.Display.Ignored, v.Key) {
			l.settings.Display.Ignored = append(slices.Clip(l.settings.Display.Ignored), v.Key)
		}
	}
	l.settings.SessionDir = disk.ExpandHome(l.settings.SessionDir, home)
	l.settings.ShellPath = disk.ExpandHome(l.settings.ShellPath, home)
	l.notices = sorter.ignored.notices(f.Path)
	return l, f.Err()
}

func knownKeys() []string {
	keys := make([]string, 0, len(settingKeys)+len(lackingKeys))
	for _, setting := range settingKeys {
		keys = append(keys, setting.key)
	}
	for _, lacking := range lackingKeys {
		keys = append(keys, lacking.key)
	}
	return slices.Concat(keys, silentKeys, lackingDisplayKeys)
}

// keySorter parts the keys of a settings.json into those to read and those
// to report.
type keySorter struct {
	scope   string
	known   []string
	values  []jsonfile.Value
	ignored ignoredKeys
}

func (s *keySorter) sort(object jsonfile.Value) {
	for name, v := range object.Members() {
		known := slices.Contains(s.known, v.Key)
		group := slices.ContainsFunc(s.known, func(key string) bool { return strings.HasPrefix(key, v.Key+".") })
		switch {
		case v.IsNull() && v.Key != maxRetriesKey:
		case !known && v.Key == name && claude.IsStrayPermission(name): // It gets a notice where it is read.
		case strings.Contains(name, ".") && (known || group): // the gate would not see it
			outer, inner, _ := strings.Cut(name, ".")
			v.Failf("must be nested: write %q: {%q: ...}", outer, inner)
		case group && (v.IsObject() || !known):
			s.sort(v)
		case !known && strings.HasPrefix(v.Key, "sandbox."): // to pass over it could leave commands unconfined
			v.Failf("is unknown: a sandbox has use, writable, readable, denied, variables and allowedHosts")
		case !known:
			s.ignored.addUnknown(v, v.Key, withGroups(s.known))
		case s.scope == scopeProject && v.Key == "permissions": // the gate reads those
		case s.scope == scopeProject && slices.Contains(userOnlyKeys, v.Key):
			s.ignored.userOnly = append(s.ignored.userOnly, v.Key)
		case asksForLacking(v):
			s.ignored.lacking = append(s.ignored.lacking, v.Key)
		default:
			s.values = append(s.values, v)
		}
	}
}

// withGroups adds "retry" for "retry.enabled", and so on.
func withGroups(keys []string) []string {
	all := slices.Clone(keys)
	for _, key := range keys {
		if group, _, ok := strings.Cut(key, "."); ok {
			all = append(all, group)
		}
	}
	return all
}

func asksForLacking(v jsonfile.Value) bool {
	for _, lacking := range lackingKeys {
		if lacking.key == v.Key {
			raw := string(v.Raw())
			return raw != `[]` && raw != `{}` && raw != `""` && !slices.Contains(lacking.harmless, raw)
		}
	}
	return false
}
