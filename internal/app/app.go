// Package app is the driver that every front end uses. It holds one session at a time, builds
// it from the configuration and the list of features, takes input, and hands out events.
//
// One goroutine drives an [App]. The session that it hands out may be used from any.
package app

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/store"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// App is a running pith.
type App struct {
	*feature.Host
	// Front is set by the front end before it submits any input.
	Front Front

	// life ends the runs that the app starts. They outlast the call that has started them.
	life     context.Context
	revision atomic.Int64
	// latest is the run that began last, whoever started it.
	latest atomic.Pointer[pith.Run]
	// acknowledging holds events back while an input is being acknowledged.
	acknowledging sync.RWMutex
	// work is nil unless slow work is going on beside the driver.
	work *detachedWork
	// watch is nil unless a front end is waiting for the runs.
	watch *Watch
}

// LoadUser reads the user's configuration, with the settings and the tools that the features declare.
// AgentDir is the value of --agent-dir, or "".
func LoadUser(env config.Env, agentDir string) (*config.User, error) {
	features := Features()
	var settings []config.Descriptor
	for _, f := range features {
		settings = append(settings, f.Settings...)
	}
	return config.LoadUser(env, agentDir, config.WithSettings(settings...), config.WithTools(feature.Declared(features)))
}

// New loads the configuration, and opens no session yet. Runs and the installing of packages last no longer than ctx.
func New(ctx context.Context, opts feature.Options) (*App, error) {
	a := &App{Host: feature.NewHost(opts, Features()), life: ctx}
	a.Sessions = sessionSwitcher{a}
	a.Models = a.newModels()
	for _, f := range a.Features {
		if f.Lifecycle.Open != nil {
			f.Lifecycle.Open(ctx, a.Host)
		}
	}
	a.SetAgent(a.NewAgent(nil, nil)) // A notice may come before the project is read, and masking it needs an agent.
	if err := a.load(opts.Dir); err != nil {
		return nil, err
	}
	a.Dir = a.Project().Dir
	a.Store = a.newStore()
	a.SetAgent(a.NewAgent(a.Project(), history.New("", history.NewHeader("", a.Dir))))
	return a, nil
}

func (a *App) newModels() *models.Manager {
	return models.New(a.User.Dir, models.Options{
		Flags:      a.Model,
		Env:        a.Env,
		Environ:    a.Environ,
		Ports:      a.Ports,
		Offline:    a.IsOffline(),
		Guide:      a.Guide,
		Confirm:    a.Confirm,
		Notify:     a.Notify,
		NotifyOnce: a.NotifyOnce,
		Abs:        a.Abs,
		Settings:   a.Settings,
		Attached:   func(open *models.Open) { a.Agent().SetModel(open) },
		Chosen: func(before llm.Model) {
			a.announce(feature.Change{Kind: feature.ModelChange, PreviousModel: before})
		},
	})
}

func (a *App) newStore() *store.Store {
	flatFolder := func() string {
		folder := cmp.Or(a.Storage.Dir, a.Env.Var("CODING_AGENT_SESSION_DIR"), a.Settings().SessionDir)
		if folder == "" {
			return ""
		}
		return a.Abs(folder)
	}
	return &store.Store{
		Flags:      a.Storage,
		Dir:        a.Dir,
		UserDir:    a.User.Dir,
		PiDir:      a.User.PiDir,
		FlatFolder: flatFolder,
		Abs:        a.Abs,
		Notify:     a.Notify,
	}
}

// load reads the project in dir, and the models.
func (a *App) load(dir string) error {
	a.NotifyOnce(a.User.Notices...)
	project, err := a.User.LoadProject(dir, a.Load)
	if err != nil {
		return err
	}
	a.UseSecretsOf(project)
	client, err := httpClient(project.Settings.HTTPProxy)
	if err != nil {
		return err
	}
	if err := a.Models.Load(a.User, client, feature.BehaviorOf(project.Settings).Retry); err != nil {
		return err
	}
	a.SetProject(project)
	a.HTTP = client
	return nil
}

// httpClient returns a client that has no time limit once it is connected. It reaches this machine without the proxy.
func httpClient(proxy string) (*http.Client, error) {
	transport := wire.NewTransport()
	if proxy == "" {
		return &http.Client{Transport: transport}, nil
	}
	through, err := url.Parse(proxy)
	if err != nil || through.Host == "" {
		return nil, errors.New("the httpProxy setting is not a URL; write it as http://HOST:PORT")
	}
	transport.Proxy = func(req *http.Request) (*url.URL, error) {
		if wire.IsLoopback(req.URL.Hostname()) {
			return nil, nil
		}
		return through, nil
	}
	return &http.Client{Transport: transport}, nil
}

// Start opens the session that the options ask for.
func (a *App) Start(ctx context.Context) error {
	log, err := a.Store.First()
	if err != nil {
		return err
	}
	if err := a.replaceAgent(ctx, log, feature.Startup); err != nil {
		return err
	}
	if a.Storage.Name != "" {
		return a.Session().SetName(a.Storage.Name)
	}
	return nil
}

// Close ends the current session, and all that pith has started for it.
func (a *App) Close() error {
	defer a.Models.Close()
	var errs []error
	agent := a.Agent()
	if agent.Session != nil {
		a.Abort()
		a.leave(agent, nil)
		errs = append(errs, agent.Session.Close())
	}
	for _, f := range a.Features {
		if f.Lifecycle.Close != nil {
			errs = append(errs, f.Lifecycle.Close(a.Host))
		}
	}
	errs = append(errs, agent.Release(), agent.Log.Close())
	return errors.Join(errs...)
}

// Revision changes whenever the conversation is replaced or rewritten, rather than added to.
func (a *App) Revision() int { return int(a.revision.Load()) }

// observe passes an event of an agent's session on to the front end.
func (a *App) observe(agent *feature.Agent, e llm.Event) {
	switch e.Type {
	case llm.AgentStart:
		a.latest.Store(agent.Session.Running())
	case llm.HistoryChanged:
		// An extension may edit the history during a run, and a run is not shown again in its middle.
		editsARun := e.Text == "entry" && agent.Session.Running() != nil
		if !editsARun {
			a.revision.Add(1)
			agent.Refresh()
			a.Wake() // The event may have come after the front end last looked at the revision.
		}
	}
	a.acknowledging.RLock()
	defer a.acknowledging.RUnlock()
	a.OnEvent(e)
}
