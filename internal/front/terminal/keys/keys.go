// Package keys says which keys stand for which actions. The names of both, the
// defaults and the format of keybindings.json are Pi's.
package keys

import (
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
)

// Action is the id of something that a key can do, such as "app.interrupt".
type Action = string

// Map holds the keys of every action. It does not change once loaded.
type Map struct {
	definitions []definition
	keys        map[Action][]string
}

// Binding is a line of help.
type Binding struct {
	Group string
	// Keys are the action's keys, with commas between.
	Keys        string
	Description string
}

// Load returns the defaults, overlaid by the keybindings.json files at paths.
// A later file wins, and a missing one is skipped. Whatever cannot be used is
// left out, and named in a notice of plain text.
func Load(paths ...string) (keys *Map, notices []string) {
	wsl := runtime.GOOS == "linux" && os.Getenv("WSL_DISTRO_NAME")+os.Getenv("WSL_INTEROP") != ""
	return load(runtime.GOOS == "windows", wsl, paths)
}

func load(windows, wsl bool, paths []string) (*Map, []string) {
	m := &Map{definitions: definitions(), keys: map[Action][]string{}}
	chosen := map[Action][]string{}
	var notices []string
	for _, path := range paths {
		notices = append(notices, read(path, m.definitions, chosen)...)
	}

	// A key that the user gave a new job on the main screen loses its default one.
	taken := map[string]bool{}
	for _, d := range m.definitions {
		m.keys[d.action] = d.defaults(windows, wsl)
		for _, key := range chosen[d.action] {
			if d.group != "" && !m.Is(key, d.action) {
				taken[key] = true
			}
		}
	}
	for _, d := range m.definitions {
		if keys, ok := chosen[d.action]; ok {
			m.keys[d.action] = keys
		} else if d.group != "" {
			m.keys[d.action] = slices.DeleteFunc(m.keys[d.action], func(key string) bool { return taken[key] })
		}
	}
	return m, notices
}

// Is reports whether key, spelled as by [Normalize], is bound to action.
func (m *Map) Is(key string, action Action) bool {
	return slices.Contains(m.keys[action], key)
}

// All returns the keys of every action.
func (m *Map) All() map[Action][]string { return maps.Clone(m.keys) }

// Label returns the first key of action, or "" if it has none.
func (m *Map) Label(action Action) string {
	if keys := m.keys[action]; len(keys) > 0 {
		return keys[0]
	}
	return ""
}

// Help lists the bound actions of the editor and the main screen, group by group.
func (m *Map) Help() []Binding {
	var help []Binding
	for _, d := range m.definitions {
		keys := m.keys[d.action]
		if d.group != "" && len(keys) > 0 {
			help = append(help, Binding{Group: d.group, Keys: strings.Join(keys, ", "), Description: d.description})
		}
	}
	return help
}
