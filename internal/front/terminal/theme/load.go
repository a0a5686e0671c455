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
	all, err := find(name, term, opts)
	if err != nil {
		notice := plain.Text(fmt.Sprintf("Using the system theme: %v", err))
		return term.theme(system, term.builtIn(system)), []string{notice}
	}
	return term.theme(name, all), nil
}

func find(name string, term terminal, opts Options) (colours, error) {
	for f := range files(opts.Paths) {
		if f.name == name {
			return f.colours(term)
		}
	}
	return nil, fmt.Errorf("no theme is named %q; choose one of %s", name, strings.Join(Names(opts), ", "))
}

// Names returns the names of the built-in themes, then the others in order.
// A faulty file is listed too, so that choosing it tells what is wrong.
func Names(opts Options) []string {
	names := []string{system, dark, light}
	builtIn := len(names)
	for f := range files(opts.Paths) {
		if !slices.Contains(names, f.name) {
			names = append(names, f.name)
		}
	}
	slices.Sort(names[builtIn:])
	return names
}
