package config

import (
	"path/filepath"
	"slices"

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
	// origin is where the layer's permission rules come from.
	origin claude.Origin
	// settings are this layer's over those of the layers beneath.
	settings Settings
	// These lists are not merged, since their paths start at dir.
	skills, prompts, themes, extensions pathList
	packages                            []Package
	permissions                         claude.Permissions
	notices                             []string
}

// descriptors returns all settings that pith knows: its own, and then those of the features.
func (u *User) descriptors() []Descriptor {
	return slices.Concat(ownSettings, u.declared.settings)
}

func (u *User) defaultSettings() Settings {
	var settings Settings
	for _, descriptor := range u.descriptors() {
		descriptor.setDefault(&settings)
	}
	return settings
}

func (u *User) loadLayer(dir, scope string, beneath Settings) (layer, error) {
	f, err := jsonfile.Read(filepath.Join(dir, settingsFile))
	if err != nil {
		return layer{}, err
	}
	return u.readLayer(f, scope, beneath)
}

// readLayer lays a settings.json over the settings of the layers beneath it.
func (u *User) readLayer(f *jsonfile.File, scope string, beneath Settings) (layer, error) {
	dir := filepath.Dir(f.Path)
	l := layer{dir: dir, scope: scope, home: u.Home, origin: u.ownOrigin(dir), settings: beneath.clone()}
	descriptors := u.descriptors()
	sorter := newKeySorter(scope, descriptors)
	sorter.sort(f.Root())
	if scope != scopeProject { // The trust gate reads a project's permissions.
		l.permissions.ReadStrays(f.Root(), l.origin)
	}
	for _, descriptor := range descriptors {
		for _, key := range descriptor.keys() {
			if v, ok := sorter.find(key); ok {
				descriptor.readInto(&l, v)
			}
		}
	}

	s := &l.settings
	for _, v := range sorter.values {
		if slices.Contains(unsupportedDisplayKeys, v.Key) && !slices.Contains(s.Display.Ignored, v.Key) {
			s.Display.Ignored = append(slices.Clip(s.Display.Ignored), v.Key)
		}
	}
	s.SessionDir = disk.ExpandHome(s.SessionDir, u.Home)
	s.ShellPath = disk.ExpandHome(s.ShellPath, u.Home)
	s.TemplateThinking = oldThinking.In(*s) == "template"
	s.Display.NoWarming = cacheWarming.In(*s) == "off"
	l.notices = sorter.ignored.notices(f.Path)
	return l, f.Err()
}

// ownOrigin describes a file of the user's, in whose rules "/" starts at root.
func (u *User) ownOrigin(root string) claude.Origin {
	return claude.Origin{Root: root, Home: u.Home, Tools: u.declared.tools}
}

// projectOrigin describes a file of a project's, in whose rules "/" starts at root.
func (u *User) projectOrigin(root string, trusted bool) claude.Origin {
	origin := u.ownOrigin(root)
	origin.Project = true
	origin.Unvetted = !trusted
	return origin
}
