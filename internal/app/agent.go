package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/store"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
)

// replaceAgent builds an agent on log, and makes it the current one. If it cannot be built, the old one stays.
func (a *App) replaceAgent(ctx context.Context, log *history.Log, reason feature.ChangeKind) error {
	old := a.Agent()
	next := a.NewAgent(a.Project(), log)
	next.Reason = reason
	if old.Session != nil {
		next.Previous = old
	}
	if err := a.build(ctx, next); err != nil {
		a.discard(next)
		// The error may quote a secret that only the discarded agent's project has.
		err = a.MaskError(errors.Join(err, retire(next, old)))
		a.UseSecretsOf(a.Project())
		return err
	}
	if old.Session != nil {
		a.leave(old, next)
	}
	a.SetAgent(next)
	a.Models.Attach(next.Session, next.Model())
	if log != old.Log {
		a.revision.Add(1)
	}
	err := retire(old, next)
	next.Refresh()
	for _, f := range a.Features {
		if f.Lifecycle.Enter != nil {
			f.Lifecycle.Enter(next)
		}
	}
	next.Previous = nil
	return err
}

// retire closes an agent, but not what it shares with the one that stays.
func retire(agent, staying *feature.Agent) error {
	var errs []error
	if agent.Session != nil {
		errs = append(errs, agent.Session.Close())
	}
	errs = append(errs, agent.Release())
	if agent.Log != staying.Log {
		errs = append(errs, agent.Log.Close())
	}
	return errors.Join(errs...)
}

func (a *App) discard(agent *feature.Agent) {
	for _, f := range a.Features {
		if f.Lifecycle.Discard != nil {
			f.Lifecycle.Discard(agent)
		}
	}
}

func (a *App) leave(agent, next *feature.Agent) {
	for _, f := range slices.Backward(a.Features) {
		if f.Lifecycle.Leave != nil {
			f.Lifecycle.Leave(agent, next)
		}
	}
}

// build gives an agent its project, its features, its model and at last its session.
func (a *App) build(ctx context.Context, agent *feature.Agent) error {
	project, err := a.projectOf(agent.Log)
	if err != nil {
		return err
	}
	agent.Project = project
	a.NotifyOnce(project.Notices...)
	agent.Options = a.sessionOptions(agent)
	for _, f := range a.Features {
		if f.Lifecycle.Load == nil {
			continue
		}
		if err := f.Lifecycle.Load(ctx, agent); err != nil {
			return err
		}
	}
	choice, err := a.chooseModel(ctx, agent)
	if err != nil {
		return err
	}
	if err := a.chooseTools(agent); err != nil {
		return err
	}
	open, err := a.Models.Open(ctx, choice.Entry, project.Settings)
	if err != nil {
		return err
	}
	a.Models.NoteClampedLevel(open.Model, choice.Thinking)
	agent.SetModel(open)
	agent.Options.Thinking = choice.Thinking
	if err := agent.Start(ctx); err != nil {
		return err
	}
	for _, f := range a.Features {
		if f.Lifecycle.Ready == nil {
			continue
		}
		if err := f.Lifecycle.Ready(agent); err != nil {
			return err
		}
	}
	return nil
}

// projectOf returns the configuration of a session's own directory.
func (a *App) projectOf(log *history.Log) (*config.Project, error) {
	current := a.Project()
	dir := disk.ExpandHome(log.Header().Cwd, a.User.Home) // A redacted export has a path that starts with ~.
	if store.IsStoredAs(current.Dir, dir) {
		dir = current.Dir
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the session's directory %s is gone; to go on in this one: pith --fork %s", dir, log.Path())
	}
	if dir == current.Dir {
		return current, nil
	}
	return a.User.LoadProject(dir, a.Load)
}

// sessionOptions returns the options that follow from an agent's project alone.
func (a *App) sessionOptions(agent *feature.Agent) pith.Options {
	project := agent.Project
	opts := pith.Options{
		ThinkingBudgets: project.Settings.ThinkingBudgets,
		SystemPrompt:    project.SystemPrompt,
		Instructions:    project.AppendSystemPrompt,
		IncomingPrefix:  project.Settings.IncomingPrefix,
		Skills:          feature.SkillsOf(project),
		Behavior:        feature.BehaviorOf(project.Settings),
		Secrets:         a.UseSecretsOf(project),
		Hints:           pith.Hints{Manual: true, Compact: "/compact", Continue: "/continue", Versions: "/swipe list"},
		Ask:             a.Ask,
		OnEvent:         func(e llm.Event) { a.observe(agent, e) },
	}
	for _, file := range project.ContextFiles {
		opts.ContextFiles = append(opts.ContextFiles, pith.ContextFile(file))
	}
	return opts
}

// chooseModel lets the user set a model up, if the first session would have none.
func (a *App) chooseModel(ctx context.Context, agent *feature.Agent) (catalog.Choice, error) {
	for {
		choice, err := a.Models.Choose(ctx, agent.Log.Selection(), agent.Project.Settings)
		if !errors.Is(err, catalog.ErrNone) || a.SetUp == nil || agent.Previous != nil {
			return choice, err
		}
		if err := a.setUpModel(ctx, agent); err != nil {
			return choice, err
		}
	}
}

// setUpModel has the user set up a model, and reads the configuration that comes of it.
func (a *App) setUpModel(ctx context.Context, agent *feature.Agent) error {
	if err := a.SetUp(ctx, a.Host); err != nil {
		return err
	}
	user, err := a.User.Reload()
	if err != nil {
		return err
	}
	a.User = user
	a.Models.ForgetNamedModel()
	a.Load.Settled = agent.Project // The question of trust has had its answer.
	defer func() { a.Load.Settled = nil }()
	err = a.load(agent.Project.Dir)
	agent.Project = a.Project()
	agent.HTTP = a.HTTP
	return err
}
