package app

import (
	"context"
	"errors"
)

// Reload reads all configuration again, and goes on with the same conversation.
// If anything is wrong with it, the old stays in force.
func (a *App) Reload(ctx context.Context) error {
	if a.session.Running() != nil {
		return errors.New("the agent is working; reload when it is done")
	}
	user, err := a.User.Reload()
	if err != nil {
		return err
	}
	oldUser := a.User
	oldProject := a.project
	oldCatalog := a.catalog
	oldScope := a.scope
	oldWeb := a.web
	oldSession := a.session
	a.User, a.scope = user, nil
	a.told.Clear()
	a.host.Forget()
	if err = a.load(oldProject.Dir); err == nil {
		err = a.adopt(ctx, a.log)
	}
	if a.session == oldSession {
		a.User, a.project, a.catalog, a.scope, a.web = oldUser, oldProject, oldCatalog, oldScope, oldWeb
	}
	return err
}

// SaveSetting stores one of the user's settings. What needs no new session, such
// as the queue modes and the display, takes effect at once.
func (a *App) SaveSetting(value any, keyPath ...string) error {
	if err := a.User.SaveSetting(value, keyPath...); err != nil {
		return err
	}
	trust := a.Load
	trust.Settled = a.project
	fresh, err := a.User.LoadProject(a.project.Dir, trust)
	if err != nil {
		return err
	}
	if fresh.Trusted != a.project.Trusted {
		a.notify("The project's files have changed, so the setting takes effect with /reload.")
		return nil
	}
	project := *a.project
	project.Settings = fresh.Settings
	a.project = &project
	a.session.SetBehavior(behavior(project.Settings))
	a.features.noWarming.Store(project.Settings.Display.NoWarming)
	return nil
}
