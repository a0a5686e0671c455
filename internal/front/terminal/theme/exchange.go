package theme

import (
	"fmt"
	"image/color"
	"iter"
	"strconv"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// faintValue is the [Swatch.Value] of the terminal's default foreground, dimmed.
const faintValue = "faint"

// A Swatch is the colour of a role, for a program that draws with the theme itself.
type Swatch struct {
	// Value is "#rrggbb", an index into the palette, "faint", or "" for the terminal's default.
	Value string
	// On and Off are the sequences that go around text.
	On, Off string
}

// Swatches yields the colour of every role.
func (t *Theme) Swatches() iter.Seq2[Role, Swatch] {
	return func(yield func(Role, Swatch) bool) {
		for role, style := range t.styles {
			if !yield(role, Swatch{Value: valueOf(t.colours[role]), On: style.on, Off: style.off}) {
				return
			}
		}
	}
}

// Path returns the theme's file, or "" if it has none.
func (t *Theme) Path() string { return t.path }

// Appearance returns "dark" or "light": the background that the theme is made for.
func (t *Theme) Appearance() string { return t.appearance }

// TrueColour reports whether the terminal shows more than 256 colours.
func (t *Theme) TrueColour() bool { return t.depth == colorprofile.TrueColor }

// Definition is a theme that a program has made.
type Definition struct {
	Name, Path, Appearance string
	// Values has a [Swatch.Value] for each role. The system theme supplies those that are missing.
	Values map[Role]string
}

// Define fits a program's theme to the terminal.
func Define(d Definition, opts Options) (*Theme, error) {
	term := detectTerminal(opts)
	all := term.builtIn(system)
	for role, value := range d.Values {
		if _, known := all[role]; !known {
			continue
		}
		c, ok := parseValue(value)
		if !ok {
			return nil, fmt.Errorf("the role %s has %q, which is no colour", role, value)
		}
		all[role] = c
	}
	t := term.theme(d.Name, all)
	t.path = d.Path
	t.suit(d.Appearance)
	return t, nil
}

// suit records the background that a theme says it is made for, if it does.
func (t *Theme) suit(appearance string) {
	if appearance == dark || appearance == light {
		t.appearance = appearance
	}
}

func valueOf(c color.Color) string {
	switch c := c.(type) {
	case nil:
		return ""
	case faint:
		return faintValue
	case ansi.BasicColor:
		return strconv.Itoa(int(c))
	case ansi.IndexedColor:
		return strconv.Itoa(int(c))
	default:
		r, g, b, _ := c.RGBA()
		return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
	}
}

func parseValue(value string) (color.Color, bool) {
	if value == faintValue {
		return faint{}, true
	}
	if c, ok := parseIndex(value); ok {
		return c, true
	}
	return parseColour(value)
}
