package terminal

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/theme"
)

// themeChoice decides which theme is in force. It implements [feature.Themes], and its methods may be called concurrently.
type themeChoice struct {
	ui *ui

	mu      sync.Mutex
	options theme.Options
	// flag is the value of --theme, until the setting is changed.
	flag, setting string
	// settled says that the setting is a project's. It can then differ later only by the user's choice.
	settled bool
	// given is the theme that a feature has put in force, or nil. named is the last name that a feature has asked for.
	given *theme.Theme
	named string
	// current is the theme in force, and notices are its faults that the user has not been told of.
	current *theme.Theme
	notices []string
	watcher func()
}

func newThemeChoice(u *ui) *themeChoice {
	return &themeChoice{ui: u, flag: u.opts.Theme, options: theme.Options{Environ: u.opts.App.Environ}}
}

// configure goes by a setting and by the theme files at paths, and returns the options with which themes are then found.
// With reread, the theme's file is read again even if neither has changed.
func (c *themeChoice) configure(setting string, paths []string, ofProject, reread bool) theme.Options {
	if c.ui.opts.NoThemes {
		paths = nil
	}
	paths = slices.Concat(c.ui.opts.ThemePaths, paths)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settled && !reread && setting != c.setting {
		c.flag = "" // A choice in /settings beats the flag.
	}
	if c.settled && setting != c.setting && (setting != c.named || c.given != nil && c.given.Name() == setting) {
		c.given = nil
	}
	changed := setting != c.setting || !slices.Equal(paths, c.options.Paths)
	c.settled = ofProject
	c.setting = setting
	c.options.Paths = paths
	if changed || reread || c.current == nil {
		c.notices = c.load()
	}
	return c.options
}

// load puts the theme in force that is due, and returns its faults. The caller holds the lock.
func (c *themeChoice) load() (notices []string) {
	next := c.given
	if next == nil {
		next, notices = theme.Load(cmp.Or(c.flag, c.setting), c.options)
	}
	before := c.current
	c.current = next
	if before == nil || sameTheme(before, next) {
		return notices
	}
	c.ui.post(c.ui.takeTheme)
	if c.watcher != nil {
		c.watcher()
	}
	return notices
}

func sameTheme(a, b *theme.Theme) bool {
	sameLabels := a.Name() == b.Name() && a.Appearance() == b.Appearance()
	return sameLabels && maps.Equal(maps.Collect(a.Swatches()), maps.Collect(b.Swatches()))
}

// take returns the theme in force, and what the user is yet to be told of it.
func (c *themeChoice) take() (*theme.Theme, []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	notices := c.notices
	c.notices = nil
	return c.current, notices
}

// name returns what the flag or the setting asks for, which may be a pair.
func (c *themeChoice) name() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.flag, c.setting)
}

// adapt chooses the half of a pair of themes that suits the terminal.
func (c *themeChoice) adapt(dark bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.options.Light = !dark
	c.load() // The user has been told of its faults.
}

func (c *themeChoice) optionsFor(project *config.Project) theme.Options {
	return c.configure(project.Settings.Display.Theme, project.ThemePaths, true, false)
}

// Current implements [feature.Themes].
func (c *themeChoice) Current(project *config.Project) feature.Theme {
	c.optionsFor(project)
	c.mu.Lock()
	defer c.mu.Unlock()
	return describeTheme(c.current)
}

// List implements [feature.Themes].
func (c *themeChoice) List(project *config.Project) []feature.Theme {
	var list []feature.Theme
	for _, listed := range theme.List(c.optionsFor(project)) {
		list = append(list, feature.Theme{Name: listed.Name, Path: listed.Path})
	}
	return list
}

// Find implements [feature.Themes].
func (c *themeChoice) Find(project *config.Project, name string) (feature.Theme, error) {
	found, err := theme.Find(name, c.optionsFor(project))
	if err != nil {
		return feature.Theme{}, err
	}
	return describeTheme(found), nil
}

// Use implements [feature.Themes].
func (c *themeChoice) Use(project *config.Project, wanted feature.Theme) error {
	next, err := makeTheme(wanted, c.optionsFor(project))
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.given = next
	if wanted.Roles == nil {
		c.named = wanted.Name
		c.flag = ""
		if wanted.Name == c.setting {
			c.given = nil
		}
	}
	c.load() // A faulty theme has been refused above.
	return nil
}

// Watch implements [feature.Themes].
func (c *themeChoice) Watch(watcher func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watcher = watcher
}

func makeTheme(wanted feature.Theme, options theme.Options) (*theme.Theme, error) {
	if wanted.Roles == nil {
		return theme.Find(wanted.Name, options)
	}
	definition := theme.Definition{Name: wanted.Name, Path: wanted.Path, Appearance: wanted.Appearance, Values: map[theme.Role]string{}}
	for role, colour := range wanted.Roles {
		definition.Values[theme.Role(role)] = colour.Value
	}
	return theme.Define(definition, options)
}

func describeTheme(t *theme.Theme) feature.Theme {
	roles := map[string]feature.Colour{}
	for role, swatch := range t.Swatches() {
		roles[string(role)] = feature.Colour(swatch)
	}
	return feature.Theme{Name: t.Name(), Path: t.Path(), Appearance: t.Appearance(), TrueColour: t.TrueColour(), Roles: roles}
}

// takeTheme has the screen draw in the theme that is in force.
func (u *ui) takeTheme() {
	var notices []string
	u.look.Theme, notices = u.look.choice.take()
	u.transcript.Style = u.look.style()
	for _, notice := range notices {
		u.transcript.Warn(notice)
	}
	u.footer.statuses = u.panelView(feature.Status, theme.Accent)
}
