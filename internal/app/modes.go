package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/skill"
	"github.com/pith/pith/sandbox"
)

// planNote is the custom entry by which plan mode outlasts a restart.
const planNote = "pith.plan"

// newPolicy keeps plan mode, and a mode that the user chose, from the session before, which may be nil.
func (f *Features) newPolicy(user *config.User, before *Features) *permission.Policy {
	setup := f.project.Claude
	root := f.project.Root
	c := permission.Config{
		Dir:      f.base.Sandbox.Dir(),
		Root:     root,
		HostRoot: root,
		Dirs:     setup.Permissions.Dirs,
		Own:      setup.AgentMemory,
		Readable: readablePaths(f.project),
		MCP:      f.app.hub.Origin,
		ReadOnly: f.openReadOnly,
		Remember: func(rules ...string) error { return user.Remember(root, rules...) },
		Grants: func(name string) bool {
			return slices.ContainsFunc(setup.Skills, func(s skill.Skill) bool {
				return s.Name == strings.TrimPrefix(name, "/") && s.Grants()
			})
		},
	}
	if setup.MemoryDir != "" {
		c.Own = append(slices.Clip(c.Own), setup.MemoryDir)
	}
	if f.box != nil && isRemote(f.box.use) {
		up, _ := filepath.Rel(f.project.Dir, root) // both are absolute
		c.Root = filepath.Join(c.Dir, up)
	}
	f.addRules(&c)
	policy := permission.New(c)
	mode := cmp.Or(setup.Permissions.Mode, permission.Open)
	planning := mode == permission.Plan
	if planning || mode == permission.Open && setup.Permissions.NoBypass {
		mode = permission.Default
	}
	f.log.Note(planNote, &planning)
	if before != nil {
		f.chosen.Store(before.chosen.Load())
	} else if flag := f.app.Mode; flag != "" && flag != permission.Plan {
		planning = false
		f.chosen.Store(&flag)
	}
	if chosen := f.chosen.Load(); chosen != nil && f.check(*chosen) == nil {
		mode = *chosen
	} else if chosen != nil {
		f.app.tellOnce(f.check(*chosen).Error())
	}
	policy.SetMode(mode)
	if planning || f.inheritsPlanMode(before) {
		policy.SetMode(permission.Plan)
	}
	return policy
}

// addRules adds the rules of the settings. It tells the user of each rule, there or in front matter, that names no tool of this session.
func (f *Features) addRules(c *permission.Config) {
	setup := f.project.Claude
	for _, t := range f.extensions.Registered().Tools {
		c.Tools = append(c.Tools, t.Name)
	}
	for _, server := range f.project.MCPServers {
		c.Servers = append(c.Servers, server.Name)
	}
	var listed permission.Rules
	for _, s := range setup.Skills {
		listed.Deny = append(listed.Deny, s.Limit.Disallowed...)
	}
	for _, agent := range setup.Agents {
		listed.Deny = append(listed.Deny, agent.Limit.Disallowed...)
	}
	rules, notices := setup.Permissions.WithTools(c.Tools, c.Servers)
	_, more := listed.WithTools(c.Tools, c.Servers)
	for _, notice := range append(notices, more...) {
		f.app.tellOnce(plain.Visible(notice))
	}
	c.Rules = rules
}

// inheritsPlanMode reports whether plan mode was on just before this session, by a flag or in the session that it replaces.
func (f *Features) inheritsPlanMode(before *Features) bool {
	if before == nil {
		return f.app.Plan || f.app.Mode == permission.Plan
	}
	return before.Policy.Mode() == permission.Plan
}

func (f *Features) check(mode permission.Mode) error {
	if mode == permission.Open && f.project.Claude.Permissions.NoBypass {
		return errors.New("the setting disableBypassPermissionsMode forbids the mode " + string(mode))
	}
	return nil
}

// SetMode changes the permission mode. It also holds for the sessions that follow in this run.
func (f *Features) SetMode(mode permission.Mode) error {
	if err := f.check(mode); err != nil {
		return err
	}
	onlyEndsPlanMode := f.Policy.Mode() == permission.Plan && mode == f.Policy.Base()
	if mode != permission.Plan && !onlyEndsPlanMode {
		f.chosen.Store(&mode)
	}
	f.Policy.SetMode(mode)
	f.Refresh()
	return nil
}

// Refresh brings the log's note on plan mode, and the panels, in line with the session.
func (f *Features) Refresh() {
	mode := f.Policy.Mode()
	noted := f.project.Claude.Permissions.Mode == permission.Plan
	f.log.Note(planNote, &noted)
	if noted != (mode == permission.Plan) {
		if err := f.log.AddNote(planNote, !noted); err != nil {
			f.app.notify("The mode is not stored: " + err.Error())
		}
	}
	var lines []string
	if mode != permission.Open {
		lines = []string{"mode " + string(mode)}
	}
	f.app.show(Panel{"mode", Status, lines})
	f.showTodos()
}

// readOnlyBox is where commands run in plan mode. It is opened at the first of them.
type readOnlyBox struct {
	mu      sync.Mutex
	box     sandbox.Owned
	failure error
	// open is set while the session is made.
	open func(context.Context) (sandbox.Owned, error)
}

func (a *App) readOnlyOpener(project *config.Project) func(context.Context) (sandbox.Owned, error) {
	chosen := project.Settings.Sandboxes.Choose(a.Sandbox)
	user := a.User
	sessions := a.secretSessions(project)
	if chosen.Use == config.SandboxOff {
		chosen.Use = "local"
	}
	chosen.Policy.ReadOnly, chosen.Policy.AllowedHosts = true, nil
	return func(ctx context.Context) (sandbox.Owned, error) {
		options, err := a.sandboxOptions(user, project, chosen, sessions)
		options.Notify = a.notify
		if err != nil {
			return nil, err
		}
		return sandbox.Open(ctx, chosen.Use, options)
	}
}

func (f *Features) openReadOnly(ctx context.Context) (sandbox.Sandbox, error) {
	r := &f.readOnly
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.box == nil && r.failure == nil {
		box, err := r.open(ctx)
		if err != nil && ctx.Err() != nil {
			return nil, err
		}
		r.box = box
		r.failure = err
		if err != nil {
			f.app.notify("Without a read-only sandbox, only plain commands that read are run, and no interpreter: " + err.Error())
		}
	}
	if r.failure != nil {
		return nil, r.failure
	}
	return r.box, nil
}

// close follows that of the session. F may be nil.
func (f *Features) close() error {
	if f == nil || f.readOnly.box == nil {
		return nil
	}
	return f.readOnly.box.Close()
}
