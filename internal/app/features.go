package app

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/feature/executor"
	"github.com/pith/pith/internal/feature/guidance"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/feature/plan"
	"github.com/pith/pith/internal/feature/skill"
	"github.com/pith/pith/internal/feature/statusline"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/feature/todo"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Features are the extensions of one session, as commands need them. All may be used concurrently.
type Features struct {
	agent
	Tasks *tasks.Tasks
	// Checkpoints is nil if there are none, and NoCheckpoints then says why.
	Checkpoints   *checkpoint.Keeper
	NoCheckpoints string

	// Of the app, only what never changes is used once the session has started.
	app        *App
	project    *config.Project
	log        *history.Log
	box        *box
	catalog    atomic.Pointer[catalog.Catalog]
	extensions *piext.Set
	// mcp are the hooks of the servers that there are now.
	mcp    atomic.Pointer[pith.Hooks]
	web    *http.Client
	choice toolChoice
	// base are the options that subagents start from.
	base     pith.Options
	readOnly readOnlyBox
	// lines holds a [*subagent.Line] for each provider.
	lines  sync.Map
	latest atomic.Pointer[pith.Run]
	// chosen is the mode that the user has switched to, if any.
	chosen atomic.Pointer[permission.Mode]
	// noWarming is the setting, which can change while the session runs.
	noWarming atomic.Bool
}

// agent is what the user's session and each subagent have one of.
type agent struct {
	Policy *permission.Policy
	Hooks  *hooks.Runner
	Skills *skill.Shelf
	Team   *subagent.Team
	model  atomic.Pointer[openModel]
	// session is set once it is being set up.
	session *pith.Session
	depth   int
}

// Features returns those of the current session.
func (a *App) Features() *Features { return a.features }

// LatestRun returns the run that began last, whoever started it.
func (f *Features) LatestRun() *pith.Run { return f.latest.Load() }

// equip gives a session its tools, and the extensions that its configuration needs.
func (a *App) equip(next *current, opts *pith.Options) (err error) {
	f := &Features{
		app:        a,
		project:    next.project,
		log:        next.log,
		box:        next.box,
		extensions: next.extensions,
		web:        a.web,
		base:       *opts,
	}
	f.catalog.Store(a.catalog)
	setup := f.project.Claude
	f.choice, err = a.Tools.choose(f.project.Settings)
	if err != nil {
		return err
	}
	f.noteUnknownTools()
	f.readOnly.open = a.readOnlyOpener(f.project)
	f.Tasks = f.inheritTasks(a.features)
	f.Policy = f.newPolicy(a.User, a.features)
	f.Hooks = hooks.New(hooks.Options{
		Hooks:      setup.Hooks,
		Disabled:   setup.NoHooks,
		Launcher:   f.launcher(),
		HTTP:       a.web,
		AskModel:   f.askModel,
		Policy:     f.Policy,
		Transcript: f.log.Path(),
	})
	if a.log == next.log {
		f.Hooks.Succeed(a.features.Hooks)
	}
	own := []pith.Extension{
		a.mcpExtension(next), plan.Extension(plan.Options{Policy: f.Policy, SetMode: f.SetMode}), f.box.quarantineExtension(),
	}
	f.keepCheckpoints()
	if f.Checkpoints != nil {
		own = append(own, f.Checkpoints.Extension())
	}
	if f.extensions != nil {
		own = append(own, f.extensions.Extension())
	}
	if f.offers(todo.Name) && !f.Policy.Hides(todo.Name) {
		own = append(own, todo.Extension(f.log, f.showTodos))
	}
	if setup.StatusLine != nil && a.Interactive && !setup.NoHooks {
		own = append(own, statusline.Extension(statusline.Options{
			Setting:  *setup.StatusLine,
			Launcher: f.launcher(),
			Log:      f.log,
			Version:  a.Version,
			Style:    setup.Style,
			Show:     func(lines []string) { a.show(Panel{"statusLine", Below, lines}) },
		}))
	}
	f.noWarming.Store(f.project.Settings.Display.NoWarming)
	if !a.OneShot {
		own = append(own, f.rewarmExtension())
	}
	next.features = f
	f.outfit(&f.agent, opts, nil, own...)
	return nil
}

// outfit completes the options of the user's session or of a subagent. Listed is an agent's own list of tools, or nil.
func (f *Features) outfit(ag *agent, opts *pith.Options, listed []permission.Rule, own ...pith.Extension) {
	setup := f.project.Claude
	offers := f.offersTo(ag, listed)
	ag.Team = f.newTeam(ag)
	ag.Skills = &skill.Shelf{Options: skill.Options{
		Skills:     setup.Skills,
		Policy:     ag.Policy,
		Hooks:      ag.Hooks,
		NoShell:    setup.NoSkillShell,
		NoTool:     !offers(skill.ToolName),
		OfSubagent: ag.depth > 0,
		Mask:       func(text string) string { return secret.Mask(text, f.base.Secrets()) },
		Fork:       ag.fork,
		Model: func(ctx context.Context, name string) (llm.Model, llm.Provider) {
			if m := f.findModel(ctx, ag, name); m != ag.model.Load() {
				return m.model, m.provider
			}
			return llm.Model{}, nil
		},
	}}
	opts.Tools = slices.DeleteFunc(f.tools(ag), func(t tool.Tool) bool { return !offers(t.Name) })
	// Hooks come first, since a prompt that they refuse is nothing to the others, and the policy must come last.
	opts.Extensions = append([]pith.Extension{f.tracker(ag), ag.Hooks.Extension()}, own...)
	if f.app.Env(executor.URLVariable) != "" && !f.app.NoExtensions {
		opts.Extensions = append(opts.Extensions, executor.Extension(executor.Options{
			Env:              f.app.Env,
			HTTP:             f.web,
			Offers:           offers,
			AcceptUnattended: f.project.Settings.ExecutorAcceptUnattended,
		}))
	}
	opts.Extensions = append(opts.Extensions, f.tasksExtension(ag), f.guidance(ag), ag.Skills.Extension(), ag.Policy.Extension(ag.Hooks))
}

func (f *Features) tracker(ag *agent) pith.Extension {
	return pith.Extension{
		Name: "app",
		Setup: func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
			ag.session = s
			return pith.Hooks{OnEvent: func(e llm.Event) {
				if e.Type == llm.AgentStart && ag.depth == 0 {
					f.latest.Store(s.Running())
				}
			}}, nil
		},
	}
}

func (f *Features) guidance(ag *agent) pith.Extension {
	setup := f.project.Claude
	opts := guidance.Options{
		Loaded: ag.Hooks.Loaded,
		For: func(name string) []guidance.File {
			defer func() { f.app.tellOnce(setup.TakeNotices()...) }()
			return slices.DeleteFunc(setup.For(name), func(file guidance.File) bool { return f.box.hides(context.Background(), file.Path) })
		},
	}
	if ag.depth == 0 {
		opts.Opening = setup.Memory
	}
	return guidance.Extension(opts)
}

// hostEnv is for programs on this machine. Under a sandbox, a project's variables could make those run its code.
func (a *App) hostEnv(project *config.Project, confined bool) []string {
	if confined {
		return slices.Concat(a.Environ, project.Claude.UserEnv)
	}
	return slices.Concat(a.Environ, project.Claude.UserEnv, project.Claude.ProjectEnv)
}

func (f *Features) launcher() *hooks.Launcher {
	l := &hooks.Launcher{
		Dir:     f.project.Dir,
		Root:    f.project.Root,
		Environ: f.app.hostEnv(f.project, f.box != nil),
		Linger:  f.app.closed,
	}
	if f.box != nil {
		l.Sandbox = f.box
	}
	return l
}

// begin follows the closing of the session before, which may be nil. After a reload, no hook hears of either.
func (f *Features) begin(before *Features) {
	f.Refresh()
	if before != nil && before.log == f.log {
		return
	}
	source := "resume"
	switch empty := len(f.log.Items()) == 0; {
	case empty && before == nil:
		source = "startup"
	case empty:
		source = "clear"
	case before != nil && f.log.Header().ParentSession == cmp.Or(before.log.Path(), "none"):
		source = "fork"
	}
	var paths []string
	for _, file := range f.base.ContextFiles {
		if !strings.HasPrefix(file.Path, config.StylePrefix) {
			paths = append(paths, file.Path)
		}
	}
	f.Hooks.Start(source, paths)
}

// yieldTo prepares the session's closing for one on another log, or for none.
func (f *Features) yieldTo(next *history.Log) {
	switch {
	case next == nil && f.app.Interactive:
		f.Hooks.End("prompt_input_exit")
	case next == nil:
		f.Hooks.End("other")
	case next == f.log:
	case len(next.Items()) == 0:
		f.Hooks.End("clear")
	default:
		f.Hooks.End("resume")
	}
}
