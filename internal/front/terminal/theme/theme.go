// Package theme gives colours to roles, and applies them to text.
//
// Styles nest, and each is closed by a sequence of its own and never by a full
// reset, so that styled text can be put inside any other style or background.
package theme

import (
	"strings"

	"github.com/charmbracelet/colorprofile"
)

// A Theme is a set of colours, fitted to one terminal. It never changes.
type Theme struct {
	name, path, appearance string
	depth                  colorprofile.Profile
	colours                colours
	styles                 map[Role]style
}

// A style is the pair of sequences that go around styled text. The zero style changes nothing.
type style struct{ on, off string }

const (
	foregroundOff = "\x1b[39m"
	backgroundOff = "\x1b[49m"
	weightOff     = "\x1b[22m" // This ends both bold and faint.
	eraseToEdge   = "\x1b[K"
)

func (p style) apply(text string) string {
	if p.on == "" || text == "" {
		return text
	}
	// An inner style of the same kind would end this one too.
	inner := strings.ReplaceAll(strings.TrimSuffix(text, p.off), p.off, p.off+p.on)
	return p.on + inner + p.off
}

// Name returns the name of the theme in use; of a pair, the half that was chosen.
func (t *Theme) Name() string { return t.name }

// Coloured reports whether the terminal is to get any colour, a tool's included.
func (t *Theme) Coloured() bool { return t.depth >= colorprofile.ANSI }

// Paint gives text the foreground colour of role. The role "" has none.
func (t *Theme) Paint(role Role, text string) string {
	if role.isBackground() {
		return text
	}
	return t.styles[role].apply(text)
}

// FillRow gives a whole row, even an empty one, the colour of a role that ends in Bg. The background
// reaches the right edge by erasing, so a copy of the row gains no spaces.
//
// It erases before the text, for after text that ends at the edge many
// terminals would erase the last character. If the text wraps, its last row is
// filled to the edge only by terminals that scroll in the current background.
func (t *Theme) FillRow(role Role, text string) string {
	if !role.isBackground() || t.styles[role].on == "" {
		return text
	}
	return t.styles[role].apply(eraseToEdge + text)
}

// Bold makes text bold.
func (t *Theme) Bold(text string) string { return style{"\x1b[1m", weightOff}.apply(text) }

// Italic slants text.
func (t *Theme) Italic(text string) string { return style{"\x1b[3m", "\x1b[23m"}.apply(text) }

// Underline underlines text.
func (t *Theme) Underline(text string) string { return style{"\x1b[4m", "\x1b[24m"}.apply(text) }

// Reverse swaps the foreground and background of text.
func (t *Theme) Reverse(text string) string { return style{"\x1b[7m", "\x1b[27m"}.apply(text) }

// Strike strikes text through.
func (t *Theme) Strike(text string) string { return style{"\x1b[9m", "\x1b[29m"}.apply(text) }
