package theme

import (
	"image/color"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
)

// A terminal is what is known of the terminal without asking it.
type terminal struct {
	depth colorprofile.Profile
	light bool
}

func detectTerminal(opts Options) terminal {
	t := terminal{depth: colorprofile.Env(opts.Environ), light: opts.Light}
	// colorprofile heeds only values that read as true, but any value counts.
	if getenv(opts.Environ, "NO_COLOR") != "" {
		t.depth = colorprofile.ASCII
	}
	if hasLightBackground(getenv(opts.Environ, "COLORFGBG")) {
		t.light = true
	}
	return t
}

// hasLightBackground reads the value of COLORFGBG, whose last field is the background's index in the palette.
func hasLightBackground(colorFgBg string) bool {
	background, err := strconv.Atoi(colorFgBg[strings.LastIndexByte(colorFgBg, ';')+1:])
	return err == nil && (background == 7 || (background >= 9 && background <= 15))
}

func getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// builtIn returns the colours of a built-in theme. Rounded to 16 colours, dark
// and light would lose their hues, so there they are the system theme.
func (t terminal) builtIn(name string) colours {
	switch {
	case name == system:
		return systemPalette(t.light).colours()
	case t.depth < colorprofile.ANSI256:
		return systemPalette(name == light).colours()
	case name == light:
		return lightPalette().colours()
	default:
		return darkPalette().colours()
	}
}

func (t terminal) theme(name string, all colours) *Theme {
	theme := &Theme{name: name, appearance: dark, depth: t.depth, colours: all, styles: make(map[Role]style, len(all))}
	if t.light {
		theme.appearance = light
	}
	theme.suit(name)
	if !theme.Coloured() {
		all = t.builtIn(system) // Without colour, only the system theme's faint text is of use.
	}
	for role, c := range all {
		theme.styles[role] = t.style(c, role.isBackground())
	}
	return theme
}

func (t terminal) style(c color.Color, background bool) style {
	if c == (faint{}) {
		return style{"\x1b[2m", weightOff}
	}
	if c == nil || t.depth < colorprofile.ANSI {
		return style{}
	}
	c = t.round(c)
	if background {
		return style{ansi.Style{}.BackgroundColor(c).String(), backgroundOff}
	}
	return style{ansi.Style{}.ForegroundColor(c).String(), foregroundOff}
}

// round returns the nearest colour that the terminal has. For 256 colours,
// colorprofile would turn some strong reds grey.
func (t terminal) round(c color.Color) color.Color {
	if _, exact := c.(color.RGBA); !exact || t.depth != colorprofile.ANSI256 {
		return t.depth.Convert(c)
	}
	const themed = 16 // The terminal's own theme decides the first 16 colours.
	fixed := make(color.Palette, 256-themed)
	for i := range fixed {
		fixed[i] = ansi.IndexedColor(themed + i)
	}
	return fixed.Convert(c)
}
