package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/feature/piext/packages"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// Flag is one of the command line that pith does not know.
type Flag struct {
	Name string
	// Value follows a "=", or else is the next argument, which may be a message.
	Value         *string
	MayBeAMessage bool
	// Refusal is the error if no extension has the flag.
	Refusal error
}

// Extensions returns those of the session that run in Node. It may be nil, which has none.
func (a *App) Extensions() *piext.Set { return a.extensions }

// Installer returns the one for packages.
func (a *App) Installer() packages.Installer {
	return packages.Installer{Dir: a.User.Dir, Environ: a.Environ, Offline: a.offline(), Say: a.notify}
}

func (a *App) newHost() *piext.Host {
	environ := a.Environ
	if a.User.PiDir == "" { // extensions keep their own files there
		environ = append(slices.Clip(environ), "PI_CODING_AGENT_DIR="+a.User.Dir)
	}
	return &piext.Host{
		Dir:       a.User.Dir,
		Environ:   environ,
		Installer: a.Installer(),
		Notify:    a.notify,
		Nudge:     a.Schedule.Nudge,
	}
}

const withoutExtensions = "Mend that, or start without extensions: pith -ne"

// loadExtensions starts Node only if the project has any. One that fails may be a guard, so pith
// goes on without it only where the user sees that first, and no guard in force is lost.
func (a *App) loadExtensions(ctx context.Context, next *current, box sandbox.Sandbox) (err error) {
	project := next.project
	opts := piext.Options{
		Dir:            project.Dir,
		Flags:          map[string]any{"plan": a.Plan},
		Limit:          time.Duration(project.Settings.ExtensionTimeoutSeconds) * time.Second,
		UI:             a.UI,
		Sandbox:        box,
		Log:            next.log,
		Instructions:   project.AppendSystemPrompt,
		IncomingPrefix: project.Settings.IncomingPrefix,
		Calls:          a.extensionCalls(project),
		Changed:        a.registrationsChanged,
		Verify:         project.VerifyExtensions,
	}
	opts.UI.Ask, opts.UI.Panel = a.Ask, a.showForExtension
	if !a.Plan {
		delete(opts.Flags, "plan")
	}
	for _, flag := range a.Flags {
		opts.Flags[flag.Name] = true
		if flag.Value != nil {
			opts.Flags[flag.Name] = *flag.Value
		}
	}
	at := slices.IndexFunc(project.Packages, func(p config.Package) bool { return p.Scope == "temporary" && p.Root == "" })
	if at >= 0 {
		return fmt.Errorf("-e %s is not loaded", project.Packages[at].Text)
	}
	var named []string
	for _, source := range project.Extensions {
		opts.Paths = append(opts.Paths, source.Path)
		if source.Scope == "temporary" {
			named = append(named, source.Path)
		}
	}
	var failures []piext.Failure
	if opts.Paths != nil {
		next.extensions, failures, err = a.host.Load(ctx, opts)
	}
	if err != nil && named == nil && ctx.Err() == nil && a.Interactive && !a.extensions.Guards() {
		a.tellOnce("No extension is loaded: " + err.Error())
		err = nil
		next.unloaded = opts.Paths
	} else if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w\n%s", err, withoutExtensions)
	}
	for _, failure := range failures {
		if slices.Contains(named, failure.Path) || !a.Interactive || a.extensions.Guards() && !slices.Contains(a.unloaded, failure.Path) {
			return fmt.Errorf("%s\n%s", failure, withoutExtensions)
		}
		a.tellOnce(failure.String())
		next.unloaded = append(next.unloaded, failure.Path)
	}
	project.Extensions = slices.DeleteFunc(project.Extensions, func(s config.Source) bool { return slices.Contains(next.unloaded, s.Path) })
	if next.extensions != nil && next.box != nil {
		a.tellOnce("Extensions run on this machine, outside the sandbox.")
	}
	if err != nil {
		return err
	}
	return cmp.Or(a.claimFlags(next.extensions), a.useProviders(next.extensions))
}

// LoadProviders loads the extensions without a session, for the models that they bring.
func (a *App) LoadProviders(ctx context.Context) error {
	a.log = history.New("", history.NewHeader("", a.Dir))
	return a.loadExtensions(ctx, &a.current, sandbox.NewHost(sandbox.HostOptions{Dir: a.Dir, Env: a.Environ}))
}

// claimFlags is for the first session.
func (a *App) claimFlags(set *piext.Set) error {
	if a.session != nil {
		return nil
	}
	known := set.Registered().Flags
	for _, flag := range a.Flags {
		switch at := slices.IndexFunc(known, func(f piext.Named) bool { return f.Name == flag.Name }); {
		case at < 0:
			return flag.Refusal
		case !known[at].IsSwitch && flag.Value == nil:
			return fmt.Errorf("--%s needs a value", flag.Name)
		case known[at].IsSwitch && flag.MayBeAMessage:
			a.Unclaimed = append(a.Unclaimed, *flag.Value)
		}
	}
	a.Plan = a.Plan && !slices.ContainsFunc(known, func(f piext.Named) bool { return f.Name == "plan" })
	return nil
}

// useProviders reads the models again, if those of extensions have changed.
func (a *App) useProviders(set *piext.Set) error {
	registered := set.Registered()
	a.streaming.Store(set)
	if providers := strings.TrimPrefix(string(registered.Providers), "{}"); providers != string(a.catalog.Registered) {
		opts := a.catalog.Options
		opts.Registered = []byte(providers)
		opts.Streamer = func(id string, credentials func(context.Context) (string, http.Header, error)) llm.Provider {
			if !slices.Contains(registered.Streamers, id) {
				return nil
			}
			return piext.Streamer{Set: a.streaming.Load, Credentials: credentials}
		}
		return a.openCatalog(opts)
	}
	return nil
}

// registrationsChanged puts the providers and servers in force that came after the factories.
func (a *App) registrationsChanged(ctx context.Context, set *piext.Set) {
	before := a.catalog
	model := a.session.Model()
	err := a.useProviders(set)
	a.features.catalog.Store(a.catalog)
	if err == nil && a.catalog != before {
		if entry, _ := a.catalog.Exact(ctx, model.Provider, model.ID); entry != nil { // if it has gone, the session keeps it
			err = a.useEntry(ctx, entry, a.session.Thinking())
		}
	}
	old := a.features.mcp.Load()
	a.startServers(ctx, &a.current, a.session)
	err = errors.Join(err, set.Equip(func(stock *piext.Stock) {
		stock.Tools = append(slices.DeleteFunc(slices.Clone(stock.Tools), func(t tool.Tool) bool { return hasTool(old.Tools, t.Name) }), a.features.mcp.Load().Tools...)
	}))
	if err != nil {
		a.notify("What an extension has registered is not in force: " + err.Error())
	}
}

func hasTool(tools []tool.Tool, name string) bool {
	return slices.ContainsFunc(tools, func(t tool.Tool) bool { return t.Name == name })
}

// stockExtensions tells the extensions of a new session what it has without them.
func (f *Features) stockExtensions() error {
	if f.extensions == nil {
		return nil
	}
	return f.extensions.Equip(func(stock *piext.Stock) {
		stock.Loadout = f.session.Loadout()
		stock.Offers = f.offersExtensionTool
		for _, t := range f.tools(&f.agent) {
			if isBuiltIn(t.Name) && !hasTool(stock.Tools, t.Name) && f.choice.allows(t.Name) && !f.Policy.Hides(t.Name) {
				stock.Spare = append(stock.Spare, t)
			}
		}
	})
}

func isBuiltIn(name string) bool {
	return slices.Contains([]string{"read", "bash", "edit", "write", "grep", "find", "ls"}, name)
}

func (f *Features) offersExtensionTool(name string) (allowed, named bool) {
	if f.box != nil && isBuiltIn(name) {
		f.app.tellOnce("An extension's " + name + " tool is not used, since it would run outside the sandbox.")
		return false, false
	}
	return f.choice.allows(name) && !f.Policy.Hides(name), f.choice.names(name)
}

// beginExtensions follows the closing of the session before, whose log may be nil.
func (a *App) beginExtensions(before *history.Log) {
	for _, shown := range a.extensionPanels.Range {
		p := shown.(Panel)
		p.Lines = nil
		a.show(p)
	}
	a.extensionPanels.Clear()
	fields := map[string]any{"reason": a.reasonFor(before, a.log)}
	if before != nil && before != a.log && before.Path() != "" {
		fields["previousSessionFile"] = before.Path()
	}
	a.extensions.Tell("session_start", fields)
	a.extensions.Tell("resources_discover", map[string]any{
		"cwd":    a.project.Dir,
		"reason": map[bool]string{true: "reload", false: "startup"}[before == a.log],
	})
}

// reasonFor says why one session follows another, in Pi's words.
func (a *App) reasonFor(before, next *history.Log) string {
	switch before {
	case nil:
		return "startup"
	case next:
		return "reload"
	}
	return a.replacing
}

func (a *App) showForExtension(key, place string, lines []string) {
	p := Panel{key, map[string]Place{"aboveEditor": Above, "belowEditor": Below}[place], lines}
	a.extensionPanels.Store(p.ID(), p)
	a.show(p)
}

// later has the front end take an input as if it were typed, or quit for "". It may be called concurrently.
func (a *App) later(input string) {
	select {
	case a.inputs <- input:
		a.Schedule.Nudge()
	default:
		a.notify("An extension sends commands faster than they are carried out, so this one is dropped: " + input)
	}
}

// NextInput does what extensions have asked of the app, and returns what one of them has typed, if any.
func (a *App) NextInput(ctx context.Context) (string, bool) {
	a.host.RunErrands(ctx)
	select {
	case input := <-a.inputs:
		a.Schedule.Nudge()
		if input != "" {
			return input, true
		}
		if a.Quit != nil {
			a.Quit()
		}
	default:
	}
	return "", false
}

func skillsOf(project *config.Project) (skills []pith.Skill) {
	for _, skill := range project.Skills {
		if !skill.Hidden {
			skills = append(skills, pith.Skill{
				Name:        skill.Name,
				Description: skill.Description,
				Path:        skill.Source.Path,
			})
		}
	}
	return skills
}
