package piext

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/pith/pith/internal/feature"
)

// themeBridge lets extensions read and change the terminal's theme.
type themeBridge struct {
	*bridge
	// themes is nil outside the terminal.
	themes feature.Themes
	// unsaved is the name that an extension has chosen last, until it is in the settings.
	unsaved atomic.Pointer[string]
}

func (b *bridge) themeMethods() map[string]method {
	t := &themeBridge{bridge: b, themes: b.host.Screen.Themes}
	return map[string]method{
		"ui.theme":     early(getter(t.current)),
		"ui.themes":    early(getter(t.list)),
		"ui.findTheme": early(newMethod(t.find)),
		"ui.useTheme":  early(newMethod(t.use)),
	}
}

// current returns the theme in force. From the first such call on, Node hears of each change.
func (t *themeBridge) current() feature.Theme {
	if t.themes == nil {
		return feature.Theme{Name: cmp.Or(t.host.Settings().Display.Theme, "system")}
	}
	t.themes.Watch(t.announce)
	return t.themes.Current(t.host.Project())
}

func (t *themeBridge) announce() {
	t.node.mu.Lock()
	p := t.node.process
	setID := t.node.latest.id
	t.node.mu.Unlock()
	p.send(message{SetID: setID, Method: "themeChanged"})
}

func (t *themeBridge) list() []feature.Theme {
	if t.themes == nil {
		return []feature.Theme{}
	}
	return t.themes.List(t.host.Project())
}

var errNoThemes = errors.New("themes are for the interactive terminal")

func (t *themeBridge) find(_ context.Context, name textParams) (feature.Theme, error) {
	if t.themes == nil {
		return feature.Theme{}, errNoThemes
	}
	return t.themes.Find(t.host.Project(), name.Text)
}

// use puts a theme in force. One that is chosen by its name is also saved as the user's, as in Pi.
func (t *themeBridge) use(_ context.Context, wanted feature.Theme) (any, error) {
	if t.themes == nil {
		return nil, errNoThemes
	}
	if err := t.themes.Use(t.host.Project(), wanted); err != nil {
		return nil, err
	}
	if wanted.Roles == nil && t.unsaved.Swap(&wanted.Name) == nil {
		t.node.jobs <- t.save
		t.host.Wake()
	}
	return nil, nil
}

func (t *themeBridge) save(context.Context) {
	name := *t.unsaved.Swap(nil)
	if name == t.host.Settings().Display.Theme || t.host.Session() == nil {
		return
	}
	if err := t.host.SaveSetting(name, "theme"); err != nil {
		t.host.NotifyOnce("The theme that an extension has chosen is in force, but is not saved: " + err.Error())
	}
}
