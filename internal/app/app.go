// Package app is what every front end drives: the current session, built from
// the user's configuration, and the ways to replace it or change its model.
package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	loop "github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/feature/schedule"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/provider/wire"
	"github.com/pith/pith/llm"
)

// Options are what the command line and the front end decide.
type Options struct {
	User *config.User
	Env  config.Env
	// Environ is what commands inherit.
	Environ []string
	// Dir is the directory in which pith was started.
	Dir   string
	Load  config.ProjectOptions
	Model ModelOptions
	Store SessionOptions
	Tools ToolOptions
	// Sandbox is the value of --sandbox, or "".
	Sandbox string
	// Mode is that of --permission-mode, or "". Plan starts in plan mode, on top of it.
	Mode permission.Mode
	Plan bool
	// Interactive is for the terminal, and OneShot for a run that ends with its prompts.
	Interactive, OneShot bool
	Version              string
	// Display, if set, shows a panel. It may be called concurrently.
	Display func(Panel)
	// Warming, if set, shows how far the server is with reading a finished turn again. It may be called concurrently.
	Warming func(llm.Progress)
	// Ports are searched for a model server if no model is configured.
	Ports []int
	// Confirm asks the user a question of yes or no. It is nil if nobody can be asked.
	Confirm func(ctx context.Context, question string) bool
	// Ask is [pith.Options.Ask].
	Ask   func(ctx context.Context, q pith.Question) (string, error)
	Guide Guide
	// SetUp, if set, is called when the first session would have no model, to store one in the configuration.
	SetUp func(context.Context, *App) error
	// NoExtensions turns off what Pi has as extensions.
	NoExtensions bool
	// UI and Flags are for extensions in Node, and Quit, if set, for one that asks for the end.
	UI    piext.UI
	Flags []Flag
	Quit  func()
	// Servers, if set, are more MCP servers: an object as in mcp.json, with nothing to expand.
	Servers []byte
	// Pinned forbids replacing the session, for an editor that knows it by its id.
	Pinned bool
	// Offline forbids downloads.
	Offline bool
	// OnEvent gets the events of whichever session is current, and notices from
	// outside any. It may be called concurrently.
	OnEvent func(llm.Event)
}

// App is a running pith. One goroutine drives it; the session that it hands
// out may be used from any.
type App struct {
	Options
	// Schedule holds what /schedule has put off, for the current conversation.
	Schedule *schedule.Queue
	// Unclaimed are messages that stood after a flag which has turned out to take no value.
	Unclaimed []string
	catalog   *catalog.Catalog
	web       *http.Client
	hub       *hub.Hub
	runner    *localmodel.Runner
	scope     []catalog.Choice
	current
	revision int
	quietMCP bool
	// told holds the notices about configuration that have been given.
	told sync.Map
	// panels holds the lines that are shown, by their key.
	panels sync.Map
	closed chan struct{}
	// keys are those of the latest project, for text from outside a session.
	keys    atomic.Pointer[secret.Keys]
	outputs savedOutputs

	host *piext.Host
	// These are for the calls of extensions, which come at any time.
	shared          atomic.Pointer[Features]
	streaming       atomic.Pointer[piext.Set]
	extensionPanels sync.Map
	inputs          chan string
	// replacing is why the session is being replaced, in Pi's words.
	replacing string
}

// current is a session with what it was built from.
type current struct {
	session    *pith.Session
	log        *history.Log
	project    *config.Project
	entry      *catalog.Entry
	box        *box
	servers    []hub.Entry
	features   *Features
	extensions *piext.Set
	// addedServers are those that no file has.
	addedServers []config.MCPServer
	// unloaded are the extensions that have failed.
	unloaded []string
	// awaited says that the server of entry has had its moment to be recognized.
	awaited bool
}

// New loads the configuration, and opens no session yet. Packages are installed for as long as ctx lasts.
func New(ctx context.Context, opts Options) (*App, error) {
	a := &App{Options: opts, Schedule: schedule.New(), closed: make(chan struct{}), inputs: make(chan string, 64)}
	a.maskQuestions()
	a.runner = &localmodel.Runner{Dir: opts.User.Dir, Environ: opts.Environ, Notify: a.notify}
	a.runner.Loading = func(m localmodel.Model, percent int) { a.Guide.Busy(fmt.Sprintf("Loading %s %d%%", m.ID, percent)) }
	a.hub, a.host = a.newHub(), a.newHost()
	a.Load.Install = func(p config.Package) error { return a.Installer().Install(ctx, p.Source, p.Scripts) }
	if a.Guide.Busy == nil {
		a.Guide.Busy = func(string) {}
	}
	if err := a.load(opts.Dir); err != nil {
		return nil, err
	}
	a.Dir = a.project.Dir
	return a, nil
}

// load reads the project in dir and the models.
func (a *App) load(dir string) error {
	a.tellOnce(a.User.Notices...)
	project, err := a.User.LoadProject(dir, a.Load)
	if err != nil {
		return err
	}
	a.keys.Store(secret.NewKeys(a.secrets(project)))
	client, err := httpClient(project.Settings.HTTPProxy)
	if err != nil {
		return err
	}
	err = a.openCatalog(catalog.Options{
		User:    a.User,
		Env:     a.Env,
		Client:  client,
		Ports:   a.Ports,
		Confirm: a.Confirm,
		Retry:   loop.Retry(behavior(project.Settings).Retry),
		Notify:  a.notify,
		Runner:  a.runner,
	})
	if err == nil {
		a.project, a.web = project, client
	}
	return err
}

// openCatalog keeps the key of the command line with the provider that has got it.
func (a *App) openCatalog(opts catalog.Options) error {
	opts.APIKey = a.Model.APIKey
	if a.catalog != nil {
		opts.KeyOwner = a.catalog.KeyOwner
	}
	models, err := catalog.New(opts)
	if err == nil {
		a.catalog = models
		a.scope = nil
	}
	return err
}

// httpClient has no time limit once it is connected.
func httpClient(proxy string) (*http.Client, error) {
	transport := wire.NewTransport()
	if proxy != "" {
		through, err := url.Parse(proxy)
		if err != nil || through.Host == "" {
			return nil, errors.New("the httpProxy setting is not a URL; write it as http://HOST:PORT")
		}
		transport.Proxy = func(req *http.Request) (*url.URL, error) {
			if address, err := netip.ParseAddr(req.URL.Hostname()); req.URL.Hostname() == "localhost" || err == nil && address.IsLoopback() {
				return nil, nil
			}
			return through, nil
		}
	}
	return &http.Client{Transport: transport}, nil
}

// Start opens the session that the options ask for.
func (a *App) Start(ctx context.Context) error {
	log, err := a.firstLog()
	if err != nil {
		return err
	}
	if err := a.adopt(ctx, log); err != nil {
		return err
	}
	a.expireOutputs()
	if a.Store.Name != "" {
		return a.session.SetName(a.Store.Name)
	}
	return nil
}

// adopt builds a session on log, and makes it the current one. If it fails,
// the old one stays.
func (a *App) adopt(ctx context.Context, log *history.Log) error {
	next := current{log: log}
	opts, err := a.configure(ctx, &next)
	if err == nil {
		next.session, err = pith.New(ctx, opts)
	}
	if err == nil {
		err = next.features.stockExtensions()
	}
	retired := next
	if err == nil {
		a.extensions.Close(a.reasonFor(a.log, log), log.Path())
		retired = a.current
		a.current = next
		a.shared.Store(a.features)
	} else {
		next.extensions.Discard()
		a.streaming.Store(a.extensions)
		a.hub.Configure(a.servers)
	}
	adopted := err == nil
	if retired.session != nil {
		retired.features.yieldTo(log)
		err = errors.Join(err, retired.session.Close())
	}
	err = errors.Join(err, retired.features.close(), retired.box.closeUnless(a.box))
	if adopted {
		a.features.begin(retired.features)
		a.beginExtensions(retired.log)
	}
	if retired.log != nil && retired.log != a.log {
		err = errors.Join(err, retired.log.Close())
	}
	if a.log == log && retired.log != log {
		a.revision++
		if dropped := a.Schedule.Clear(); dropped > 0 {
			a.notify("What was scheduled for the other session is cancelled.")
		}
	}
	return err
}

// configure works out the options for a session in its own directory.
func (a *App) configure(ctx context.Context, next *current) (opts pith.Options, err error) {
	dir := disk.ExpandHome(next.log.Header().Cwd, a.User.Home) // a redacted export has that form
	if isStoredAs(a.project.Dir, dir) {
		dir = a.project.Dir
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return opts, fmt.Errorf("the session's directory %s is gone; to go on in this one: pith --fork %s", dir, next.log.Path())
	}
	next.project = a.project
	if dir != a.project.Dir {
		next.project, err = a.User.LoadProject(dir, a.Load)
		if err != nil {
			return opts, err
		}
	}
	project := next.project
	settings := next.project.Settings
	a.tellOnce(project.Notices...)
	opts = pith.Options{
		ThinkingBudgets: settings.ThinkingBudgets,
		SystemPrompt:    project.SystemPrompt,
		Instructions:    project.AppendSystemPrompt,
		IncomingPrefix:  settings.IncomingPrefix,
		Skills:          skillsOf(project),
		History:         history.Wrap[pith.History](next.log),
		Behavior:        behavior(settings),
		OnEvent:         a.observe,
		Ask:             a.Ask,
		Secrets:         a.secrets(project),
	}
	a.keys.Store(secret.NewKeys(opts.Secrets))
	for _, file := range project.ContextFiles {
		opts.ContextFiles = append(opts.ContextFiles, pith.ContextFile(file))
	}
	next.box, err = a.provideSandbox(ctx, next, settings.Sandboxes.Choose(a.Sandbox), a.box, &opts)
	if err != nil {
		return opts, err
	}
	if next.box == nil {
		opts.Sandbox = a.outputs.track(opts.Sandbox, next.log)
	}
	if err := a.loadExtensions(ctx, next, opts.Sandbox); err != nil {
		return opts, err
	}
	choice, err := a.chooseModel(ctx, next.log.Selection(), settings)
	for errors.Is(err, catalog.ErrNone) && a.SetUp != nil && a.session == nil {
		if err = a.setUp(ctx, next); err == nil {
			choice, err = a.chooseModel(ctx, next.log.Selection(), next.project.Settings)
		}
	}
	if err != nil {
		return opts, err
	}
	if err := a.equip(next, &opts); err != nil {
		return opts, err
	}
	opts.Extensions = slices.Insert(opts.Extensions, 0, mcpSecretsExtension(next))
	next.entry = choice.Entry
	opts.Thinking = choice.Thinking
	opts.Model, opts.Provider, err = a.open(ctx, choice.Entry, settings)
	if err != nil {
		return opts, err
	}
	next.features.model.Store(&openModel{choice.Entry, opts.Model, opts.Provider})
	_, suffix := catalog.SplitThinking(a.Model.Pattern)
	level := opts.Model.ClampThinking(opts.Thinking)
	if a.session == nil && a.Model.Thinking+suffix != "" && level != opts.Thinking {
		a.notify(fmt.Sprintf("%s has no thinking level %s, so %s is used.", opts.Model, opts.Thinking, level))
	}
	return opts, nil
}

// setUp has the user set up a model, and reads the configuration that comes of it.
func (a *App) setUp(ctx context.Context, next *current) error {
	if err := a.SetUp(ctx, a); err != nil {
		return err
	}
	user, err := a.User.Reload()
	if err != nil {
		return err
	}
	asked := a.Load
	defer func() { a.Load = asked }()
	a.User, a.scope, a.Load.Settled = user, nil, next.project      // that question has had its answer
	a.Model.Provider, a.Model.Pattern, a.Model.APIKey = "", "", "" // they led to no model
	err = a.load(next.project.Dir)
	next.project = a.project
	return err
}

func behavior(s config.Settings) pith.Behavior {
	b := pith.Behavior{
		SteerAll:    s.SteeringMode == "all",
		FollowUpAll: s.FollowUpMode == "all",
		AllowLoops:  !s.LoopBreaker.Enabled,
	}
	b.TemplateThinking = s.TemplateThinking
	b.Retry = pith.Retry{
		Disabled:   !s.Retry.Enabled,
		BaseDelay:  time.Duration(max(s.Retry.BaseDelayMs, 1)) * time.Millisecond,
		MaxBackoff: time.Duration(max(s.Retry.MaxBackoffMs, 1)) * time.Millisecond,
	}
	b.Compaction = pith.Compaction{
		Manual:           !s.Compaction.Enabled,
		ReserveTokens:    s.Compaction.ReserveTokens,
		KeepRecentTokens: s.Compaction.KeepRecentTokens,
	}
	if limit := s.Retry.MaxRetries; limit != nil {
		b.Retry.MaxRetries, b.Retry.Disabled = *limit, b.Retry.Disabled || *limit == 0
	}
	return b
}

// Close ends the current session, and lets go of a model that pith runs for it.
func (a *App) Close() error {
	defer a.runner.Close()
	defer a.host.Close()
	if a.session == nil {
		a.hub.Close()
		return a.box.closeUnless(nil)
	}
	a.Stop()
	a.extensions.Close("quit", "")
	a.features.yieldTo(nil)
	err := a.session.Close()
	close(a.closed)
	a.hub.Close()
	return errors.Join(err, a.features.close(), a.box.closeUnless(nil), a.log.Close(), a.outputs.close())
}

// Session returns the current session.
func (a *App) Session() *pith.Session { return a.session }

// Log returns the current session's log, for reading.
func (a *App) Log() *history.Log { return a.log }

// Project returns what applies in the current session's directory.
func (a *App) Project() *config.Project { return a.project }

// SandboxName describes the sandbox in force; "" if tools run on the host.
func (a *App) SandboxName() string { return a.box.description() }

// Revision changes whenever the conversation is replaced, rather than added to.
func (a *App) Revision() int { return a.revision }

// Settings returns the settings for the current session's directory.
func (a *App) Settings() config.Settings { return a.project.Settings }

// Revise tells the front end that the conversation was changed in place.
func (a *App) Revise() {
	a.revision++
	a.features.Refresh()
}

// observe keeps the schedule up with the session.
func (a *App) observe(e llm.Event) {
	a.OnEvent(e)
	switch m := e.Message; {
	case e.Type == llm.MessageEnd && (m.Role == llm.RoleUser || m.Role == llm.RoleAssistant && !m.Failed()):
		a.Schedule.MessageEnded()
	case e.Type == llm.AgentSettled && !e.Aborted: // whoever interrupts does not want the next task to start
		a.Schedule.TaskEnded()
		fallthrough
	case e.Type == llm.AgentSettled:
		a.Schedule.Nudge()
	}
}

func (a *App) notify(text string) { a.OnEvent(llm.Event{Type: llm.Notice, Text: a.Mask(text)}) }

func (a *App) tellOnce(notices ...string) {
	for _, notice := range notices {
		if _, told := a.told.LoadOrStore(notice, true); !told {
			a.notify(notice)
		}
	}
}
