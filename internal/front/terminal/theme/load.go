package theme

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
)

// The built-in themes.
const (
	system = "system"
	dark   = "dark"
	light  = "light"
)

// Options say where themes are, and what the terminal is like.
type Options struct {
	// Paths are theme files, or folders of them. Of two themes with one name
	// the earlier wins. A path need not exist.
	Paths []string

	// Environ gives the colour depth, NO_COLOR and COLORFGBG.
	Environ []string

	// Light says that the terminal is known to have a light background.
	Light bool
}

// Load returns the named theme; for "LIGHT/DARK", the half that suits the
// terminal. If that cannot be had, it returns the system theme, and notices
// that say why. For "" and the other built-in names it reads no file.
func Load(name string, opts Options) (t *Theme, notices []string) {
	t, err := Find(name, opts)
	if err != nil {
		term := detectTerminal(opts)
		notice := plain.Text(fmt.Sprintf("Using the system theme: %v", err))
		return term.theme(system, term.builtIn(system)), []string{notice}
	}
	return t, nil
}

// Find is [Load] with an error in place of the system theme.
func Find(name string, opts Options) (*Theme, error) {
	term := detectTerminal(opts)
	if forLight, forDark, ok := strings.Cut(name, "/"); ok {
		name = forDark
		if term.light {
			name = forLight
		}
	}
	name = cmp.Or(strings.TrimSpace(name), system)
	if name == system || name == dark || name == light {
		return term.theme(name, term.builtIn(name)), nil
	}
	for f := range files(opts.Paths) {
		if f.name != name {
			continue
		}
		all, err := f.colours(term)
		if err != nil {
			return nil, err
		}
		t := term.theme(name, all)
		t.path = f.path
		if appearance := f.json.Root().Get("appearance"); !appearance.IsNull() {
			t.suit(appearance.Text())
		}
		return t, nil
	}
	return nil, fmt.Errorf("no theme is named %q; choose one of %s", name, strings.Join(Names(opts), ", "))
}

// Listed is a theme that can be chosen. A built-in one has no Path.
type Listed struct{ Name, Path string }

// List returns the built-in themes, then the others in the order of their names.
// A faulty file is listed too, so that choosing it tells what is wrong.
func List(opts Options) []Listed {
	list := []Listed{{Name: system}, {Name: dark}, {Name: light}}
	builtIn := len(list)
	for f := range files(opts.Paths) {
		if !slices.ContainsFunc(list, func(other Listed) bool { return other.Name == f.name }) {
			list = append(list, Listed{f.name, f.path})
		}
	}
	slices.SortFunc(list[builtIn:], func(a, b Listed) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// Names returns the names in [List].
func Names(opts Options) []string {
	var names []string
	for _, listed := range List(opts) {
		names = append(names, listed.Name)
	}
	return names
}
