package feature

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	core "github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/sandbox"
)

// Agent is one session with all that it is built from: the user's, or a subagent's.
// Its fields do not change once its session runs, except for Previous, which is for the driver.
type Agent struct {
	Host *Host
	// Project is the configuration as it was when the agent was built.
	Project *config.Project
	// HTTP goes through the user's proxy.
	HTTP *http.Client
	// Log is the session's, for reading. Changes go through the Session.
	Log *history.Log
	// Options are those that the session is made with.
	Options pith.Options
	// Session is nil until the features are set up.
	Session *pith.Session
	// Sandbox confines the tools. It is nil if they run on the host.
	Sandbox *Sandbox
	// OpenReadOnly returns where commands can change nothing, or says why there is no such place.
	OpenReadOnly func(context.Context) (sandbox.Sandbox, error)
	// Choice is what the flags and the settings say about tools.
	Choice ToolChoice
	// MoreTools are the names of the tools that no [Feature.Tools] has, since they were known only at [Lifecycle.Load].
	MoreTools []string
	// Values holds what features keep for this agent.
	Values Values

	// Previous is the agent that this one replaces, or nil, and Reason says why.
	// Previous is cleared after [Lifecycle.Enter], so that old sessions can be freed.
	Previous *Agent
	Reason   ChangeKind

	// Parent is nil for the user's agent.
	Parent *Agent
	// HasToolList says that the subagent's definition names its tools.
	HasToolList bool

	model    atomic.Pointer[models.Open]
	cleanups []func() error
}

// NewAgent returns an agent for the user, which has no session yet. It is for the app.
func (h *Host) NewAgent(project *config.Project, log *history.Log) *Agent {
	return &Agent{Host: h, Project: project, HTTP: h.HTTP, Log: log}
}

// NewSubagent returns a subagent that has no session yet. It has the options of the user's session, without the tools.
//
// It is not built on [pith.Session.NewChild], which gives a child its parent's very hooks. Each feature sets up hooks of
// its own for a subagent, since that has narrower rules, the hooks in its file, and perhaps another working directory.
func (a *Agent) NewSubagent(log *history.Log) *Agent {
	child := &Agent{
		Host:         a.Host,
		Project:      a.Project,
		HTTP:         a.HTTP,
		Log:          log,
		Options:      a.Root().Options,
		Sandbox:      a.Sandbox,
		OpenReadOnly: a.OpenReadOnly,
		Choice:       a.Choice,
		MoreTools:    a.MoreTools,
		Parent:       a,
	}
	child.Options.Tools = nil
	child.Options.Extensions = nil
	return child
}

// Root returns the user's agent that this one works for, which may be itself.
func (a *Agent) Root() *Agent {
	if a.Parent == nil {
		return a
	}
	return a.Parent.Root()
}

// Depth is 0 for the user's agent, 1 for its subagents, and so on.
func (a *Agent) Depth() int {
	if a.Parent == nil {
		return 0
	}
	return a.Parent.Depth() + 1
}

// Model returns the agent's model.
func (a *Agent) Model() *models.Open { return a.model.Load() }

// SetModel records the agent's model. It does not change the session's.
func (a *Agent) SetModel(open *models.Open) { a.model.Store(open) }

// ModelNamed returns the model that a file names, as [models.Manager.Named] does.
func (a *Agent) ModelNamed(ctx context.Context, name string) *models.Open {
	return a.Host.Models.Named(ctx, name, a.Model(), a.Project.Settings)
}

// Start makes the session, with an extension for each feature.
func (a *Agent) Start(ctx context.Context) error {
	a.Options.Model = a.Model().Model
	a.Options.Provider = a.Model().Provider
	a.Options.History = history.Wrap[pith.History](a.Log)
	a.Options.Extensions = append(a.Options.Extensions, a.ownExtension())
	for _, f := range a.features() {
		a.Options.Tools = append(a.Options.Tools, a.offered(f.Tools, true)...)
		a.Options.Extensions = append(a.Options.Extensions, a.extension(f))
	}
	for _, f := range a.features() {
		if f.Lifecycle.Configure != nil {
			f.Lifecycle.Configure(a)
		}
	}
	_, err := pith.New(core.WithPresenter(ctx, a.present), a.Options)
	if err != nil {
		a.Session = nil
	}
	return err
}

// features returns those that the agent has.
func (a *Agent) features() []Feature {
	if a.Parent == nil {
		return a.Host.Features
	}
	return slices.DeleteFunc(slices.Clone(a.Host.Features), func(f Feature) bool { return !f.Subagents })
}

// extension returns a feature in the form that the library takes.
func (a *Agent) extension(f Feature) pith.Extension {
	setup := func(ctx context.Context, session *pith.Session) (hooks pith.Hooks, err error) {
		if a.Session == nil {
			a.Session = session
		}
		if f.Setup != nil {
			hooks, err = f.Setup(ctx, a)
		}
		hooks.Tools = slices.Concat(hooks.Tools, a.offered(f.Tools, false))
		if len(f.Commands) > 0 && a.Parent == nil {
			hooks.Commands = a.withCommands(f, hooks.Commands)
		}
		return hooks, err
	}
	return pith.Extension{Name: f.Name, Setup: setup}
}

// Defer has [Agent.Release] call cleanup.
func (a *Agent) Defer(cleanup func() error) { a.cleanups = append(a.cleanups, cleanup) }

// Release runs the cleanups, the last one first. The app calls it once the session has closed, or could not be made.
func (a *Agent) Release() error {
	var errs []error
	for _, cleanup := range slices.Backward(a.cleanups) {
		errs = append(errs, cleanup())
	}
	return errors.Join(errs...)
}

// Refresh brings the panels of all features up to date.
func (a *Agent) Refresh() {
	for _, f := range a.Host.Features {
		if f.Refresh != nil {
			f.Refresh(a)
		}
	}
}

// MayWarm reports whether the server may be sent the conversation ahead of time.
func (a *Agent) MayWarm() bool {
	if a.Host.Settings().Display.NoWarming {
		return false
	}
	return !slices.ContainsFunc(a.Host.Features, func(f Feature) bool {
		return f.Guard.PreventsWarming != nil && f.Guard.PreventsWarming(a)
	})
}

// Shortcuts returns the keys that features take in the terminal.
func (a *Agent) Shortcuts() []Shortcut {
	var shortcuts []Shortcut
	for _, f := range a.Host.Features {
		if f.Shortcuts != nil {
			shortcuts = append(shortcuts, f.Shortcuts(a)...)
		}
	}
	return shortcuts
}

// SkillsOf returns the skills of a project that the model is told about.
func SkillsOf(project *config.Project) []pith.Skill {
	var skills []pith.Skill
	for _, skill := range project.Skills {
		if !skill.Hidden {
			skills = append(skills, pith.Skill{Name: skill.Name, Description: skill.Description, Path: skill.Source.Path})
		}
	}
	return skills
}
