// Package models decides which model a session uses, and gets that model ready: it asks the catalogue,
// downloads what is missing, and starts the local server. Its subpackages do those parts.
package models

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/provider/chat"
	"github.com/pith/pith/internal/provider/template"
	"github.com/pith/pith/llm"
)

// Options are what a [Manager] gets from the command line and the front end.
type Options struct {
	Flags   Flags
	Env     config.Env
	Environ []string
	// Ports are searched for a model server if no model is configured.
	Ports []int
	// Offline forbids downloads.
	Offline bool
	Guide   Guide
	// Confirm asks the user a question of yes or no. It is nil if nobody can be asked.
	Confirm func(ctx context.Context, question string) bool
	// Notify tells the user something. NotifyOnce leaves out what has been said before.
	Notify     func(string)
	NotifyOnce func(...string)
	// Abs resolves a path that the user has typed.
	Abs func(path string) string
	// Settings returns the settings in force.
	Settings func() config.Settings
	// Attached is told the model that the session has from now on.
	Attached func(*Open)
	// Chosen is told the model that the session had, after the user has chosen another.
	Chosen func(before llm.Model)
}

// Manager holds the models of one running pith. Its methods are for the goroutine
// that drives the app, unless they say that they may be called concurrently.
type Manager struct {
	Options
	// Lent, if it is set before [Manager.Load], has the only models that there are.
	Lent []catalog.Lent

	user    *config.User
	runner  *localmodel.Runner
	catalog atomic.Pointer[catalog.Catalog]
	// scope holds the models to cycle through. It is nil until a session has needed it.
	scope []catalog.Choice
	// offeredBuild keeps a download of llama.cpp that has failed from being offered again at each step.
	offeredBuild atomic.Bool

	// session is nil until [Manager.Attach] is called, and current is its model.
	session *pith.Session
	current *Open
	// awaited says that the server of the current model has had its moment to be recognized.
	awaited bool
}

// Open is a model that is ready for use.
type Open struct {
	Entry    *catalog.Entry
	Model    llm.Model
	Provider llm.Provider
}

// New returns a manager that keeps its files in the folder dir. [Manager.Load] must follow.
func New(dir string, opts Options) *Manager {
	if opts.Guide.Busy == nil {
		opts.Guide.Busy = func(string) {}
	}
	runner := &localmodel.Runner{Dir: dir, Environ: opts.Environ, Notify: opts.Notify}
	runner.Loading = func(m config.LocalModel, percent int) {
		opts.Guide.Busy(fmt.Sprintf("Loading %s %d%%", m.ID, percent))
	}
	return &Manager{Options: opts, runner: runner}
}

// Load reads the user's models. If that fails, the ones from before stay.
func (mgr *Manager) Load(user *config.User, client *http.Client, retries pith.Retry) error {
	var registered catalog.Registered
	if old := mgr.Catalog(); old != nil {
		registered = old.Registered
	}
	err := mgr.openCatalog(catalog.Options{
		Registered: registered,
		User:       user,
		Env:        mgr.Env,
		Client:     client,
		Ports:      mgr.Ports,
		Confirm:    mgr.Confirm,
		Retry:      retries,
		Notify:     mgr.Notify,
		NotifyOnce: mgr.NotifyOnce,
		Runner:     mgr.runner,
	})
	if err == nil {
		mgr.user = user
	}
	return err
}

// openCatalog keeps the key of the command line with the provider that has got it.
func (mgr *Manager) openCatalog(opts catalog.Options) error {
	opts.APIKey = mgr.Flags.APIKey
	opts.Lent = mgr.Lent
	if old := mgr.Catalog(); old != nil {
		opts.KeyOwner = old.KeyOwner
	}
	opened, err := catalog.New(opts)
	if err != nil {
		return err
	}
	mgr.catalog.Store(opened)
	mgr.scope = nil
	return nil
}

// Snapshot returns a function that undoes any [Manager.Load] from now on.
func (mgr *Manager) Snapshot() (restore func()) {
	user := mgr.user
	known := mgr.Catalog()
	scope := mgr.scope
	return func() {
		mgr.user = user
		mgr.catalog.Store(known)
		mgr.scope = scope
	}
}

// Catalog returns the models that there are. It may be called concurrently.
func (mgr *Manager) Catalog() *catalog.Catalog { return mgr.catalog.Load() }

// Open gets a model ready for the user's session, and starts its server if that is pith's to run.
func (mgr *Manager) Open(ctx context.Context, entry *catalog.Entry, settings config.Settings) (*Open, error) {
	mgr.runner.LimitSavedSlots(int64(settings.SavedSlotsMB) << 20)
	if err := mgr.prepare(ctx, entry); err != nil {
		return nil, err
	}
	open := mgr.Connect(ctx, entry, settings)
	entry.WantWindow(mgr.Notify)
	return open, nil
}

// Connect returns the client for a model, and starts no server. It may be called concurrently.
func (mgr *Manager) Connect(ctx context.Context, entry *catalog.Entry, settings config.Settings) *Open {
	model, provider := mgr.Catalog().Open(ctx, entry)
	if settings.Images.BlockImages {
		model.Input = []string{"text"}
	}
	return &Open{Entry: entry, Model: model, Provider: provider}
}

// Borrow is [Manager.Connect] for any model, which need not be the session's. One that pith runs itself is loaded, in the place
// of any other that is running. It may be called concurrently.
func (mgr *Manager) Borrow(ctx context.Context, entry *catalog.Entry, settings config.Settings) (*Open, error) {
	if m, own := entry.Own(); own {
		if err := mgr.runner.Await(ctx, m); err != nil {
			return nil, err
		}
		if err := mgr.Catalog().DescribeOwn(ctx, entry); err != nil {
			return nil, err
		}
	}
	return mgr.Connect(ctx, entry, settings), nil
}

// Named returns the model that an agent's or a skill's file names. That is one of the user's aliases, or a model of
// the same provider as own, so that no file can send the work elsewhere. Failing that, it returns own.
// It may be called concurrently.
func (mgr *Manager) Named(ctx context.Context, name string, own *Open, settings config.Settings) *Open {
	if name == "" {
		return own
	}
	entry := mgr.entryNamed(ctx, name, own, settings.ModelAliases)
	if entry == nil || entry == own.Entry {
		return own
	}
	if entry.Model().Provider == catalog.Own { // pith runs one model at a time.
		return own
	}
	return mgr.Connect(ctx, entry, settings)
}

func (mgr *Manager) entryNamed(ctx context.Context, name string, own *Open, aliases map[string]string) *catalog.Entry {
	all := mgr.Catalog().All(ctx)
	if alias, ok := aliases[name]; ok {
		for _, entry := range all {
			if model := entry.Model(); model.String() == alias || model.ID == alias {
				return entry
			}
		}
		mgr.NotifyOnce(fmt.Sprintf("modelAliases.%s names %s, which is not available, so the session's model is used.", name, alias))
		return nil
	}
	var similar *catalog.Entry
	for _, entry := range all {
		model := entry.Model()
		if model.Provider != own.Model.Provider {
			continue
		}
		if model.ID == name {
			return entry
		}
		if similar == nil && entry.Resembles(name) {
			similar = entry
		}
	}
	if own.Entry.Resembles(name) {
		return own.Entry
	}
	return similar
}

// Shape returns how the chat template behind a provider treats a request.
func Shape(ctx context.Context, provider llm.Provider, req *llm.Request) template.Shape {
	client, ok := provider.(*chat.Client)
	if !ok {
		return template.Shape{}
	}
	return client.Shape(ctx, req)
}

// Close lets go of a model that pith runs.
func (mgr *Manager) Close() { mgr.runner.Close() }
