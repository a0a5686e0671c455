package terminal

import (
	"reflect"
	"slices"
	"strings"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/internal/front/terminal/keys"
	"github.com/pith/pith/internal/front/terminal/theme"
	"github.com/pith/pith/internal/front/terminal/transcript"
)

// look is how things appear, and which keys do what.
type look struct {
	*theme.Theme
	config.Display
	keys   *keys.Map
	themes theme.Options
	choice *themeChoice
	// user is the configuration that all this was read with. A reload replaces it.
	user *config.User
}

// applySettings puts the display settings in force, and reads the theme and the keys if they may have changed.
func (u *ui) applySettings(user *config.User, display config.Display, themePaths []string) {
	l := &u.look
	reloaded := user != l.user
	l.themes = l.choice.configure(display.Theme, themePaths, l.user != nil, reloaded)
	if !reloaded && reflect.DeepEqual(display, l.Display) {
		u.takeTheme()
		return
	}
	l.Display = display
	u.editor.Stored = u.storedPrompts
	u.editor.UseVim(display.VimMode)
	var notices []string
	if reloaded {
		l.user = user
		notices = append(notices, l.loadKeys()...)
		if len(display.Ignored) > 0 {
			notices = append(notices, "These settings of Pi's terminal have no effect in pith: "+strings.Join(display.Ignored, ", "))
		}
	}
	u.takeTheme()
	u.transcript.LinkPath = nil
	if showsLinks(display.Hyperlinks, u.opts.App.Env) {
		u.transcript.LinkPath = u.linkPath
	}
	for _, notice := range notices {
		u.transcript.Warn(notice)
	}
}

// loadKeys reads the key bindings into the map that is there, since the editor holds a pointer to it.
func (l *look) loadKeys() (notices []string) {
	loaded, notices := keys.Load(l.user.KeybindingPaths()...)
	*l.keys = *loaded
	return notices
}

// askForBackground asks the terminal for its colour, if the theme is a pair. The answer, if any, comes as an event.
func (u *ui) askForBackground() {
	if strings.Contains(u.look.choice.name(), "/") {
		u.check(u.tty.write("\x1b]11;?\a"))
	}
}

// adapt chooses the half of a pair of themes that suits the terminal.
func (u *ui) adapt(dark bool) {
	u.look.choice.adapt(dark)
	u.takeTheme()
}

func (l *look) style() transcript.Style {
	return transcript.Style{Theme: l.Theme, Display: l.Display, ExpandKey: l.keys.Label("app.tools.expand"), Keys: l.keys.All}
}

func (l *look) dim(text string) string { return l.Paint(theme.Dim, text) }

// hints joins pairs of an action and what it does, leaving out those without a key.
func (l *look) hints(pairs ...string) []string {
	var hints []string
	for pair := range slices.Chunk(pairs, 2) {
		if key := l.keys.Label(pair[0]); key != "" {
			hints = append(hints, l.dim(strings.Replace(key, "escape", "esc", 1)+" "+pair[1]))
		}
	}
	return hints
}

// pack joins parts with dots, into as few rows as hold them.
func (l *look) pack(parts []string, width int) []string {
	var rows []string
	for _, part := range parts {
		const separator = " · "
		last := len(rows) - 1
		switch {
		case part == "":
		case last >= 0 && cells.Width(rows[last]+separator+part) < width:
			rows[last] += l.dim(separator) + part
		default:
			rows = append(rows, part)
		}
	}
	return rows
}

func (u *ui) greet() {
	l := &u.look
	if l.Quiet && !u.opts.Verbose {
		return
	}
	width, _ := u.tty.size()
	name := l.Bold(l.Paint(theme.Accent, "pith")) + " " + l.dim(u.opts.Version)
	parts := []string{name, l.dim("/help"), l.dim("! shell"), l.dim("@ files")}
	parts = append(parts, l.hints("app.exit", "quits")...)
	u.transcript.Styled(l.pack(parts, width)...)
}

// Notices returns what is wrong with the theme and the key bindings.
func Notices(a *app.App) []string {
	_, ofTheme := theme.Load(a.Settings().Display.Theme, theme.Options{Paths: a.Project().ThemePaths, Environ: a.Environ})
	_, ofKeys := keys.Load(a.User.KeybindingPaths()...)
	return append(ofTheme, ofKeys...)
}
