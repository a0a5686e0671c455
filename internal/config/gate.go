package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
)

const (
	projectDirName = ".pi"
	agentsDirName  = ".agents"
)

// gatedNames are the entries of a project's .pi that need trust.
var gatedNames = []string{
	settingsFile, systemFile, appendSystemFile, skillsDirName, promptsDirName, themesDirName, extensionsDirName, mcpFile,
}

// Approval is what the user is asked to trust.
type Approval struct {
	// Dir is the folder for which the answer is stored, and Files would be loaded from it.
	Dir   string
	Files []string
	// Grants are what would run or be allowed. If Changed, they are only those that are new since the user agreed.
	Grants  []grant.Grant
	Changed bool

	// asked is the working directory, root the project around it, and all its grants.
	asked, root string
	all         []grant.Grant
}

func (a Approval) first() string {
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(a.Grants[0].Text), " "))
}

// gated is what a project holds that loads only with trust.
type gated struct {
	Approval
	hasLayer   bool
	agentsDirs []string
	// outer are the project's settings files of which only the guards count.
	outer []outerSettings
}

// findGated puts nothing in force. The user's own folders are not the
// project's, even when the working directory is the one around them.
func (l *loader) findGated() gated {
	g := gated{Approval: Approval{Dir: l.Dir, asked: l.Dir, root: l.Root}}
	paths := l.claudeOptions(false).Gated()
	piDir := filepath.Join(l.Dir, projectDirName)
	if disk.Exists(piDir) && !slices.ContainsFunc(l.user.dirs(), func(dir string) bool { return disk.SameFile(dir, piDir) }) {
		for _, name := range gatedNames {
			if path := filepath.Join(piDir, name); disk.Exists(path) {
				g.hasLayer = true
				paths = append(paths, path)
			}
		}
	}
	for dir := range disk.Ancestors(l.Dir) {
		agentsDir := filepath.Join(dir, agentsDirName)
		if disk.Exists(filepath.Join(agentsDir, skillsDirName)) && !disk.SameFile(dir, l.user.Home) {
			g.agentsDirs = append(g.agentsDirs, agentsDir)
			paths = append(paths, filepath.Join(agentsDir, skillsDirName))
		}
		if dir == l.Root {
			break
		}
	}
	g.outer = l.findOuterSettings()
	for _, settings := range g.outer {
		if settings.needsTrust {
			paths = append(paths, settings.path)
		}
	}
	if slices.ContainsFunc(paths, func(path string) bool { return !disk.Within(l.Dir, path) }) {
		g.Dir = l.Root
	}
	for _, path := range paths {
		name, _ := filepath.Rel(g.Dir, path) // both are absolute
		g.Files = append(g.Files, name)
	}
	return g
}

func (l *loader) claudeOptions(trusted bool) claude.Options {
	return claude.Options{
		Off:        !l.layers[0].settings.ClaudeCode.Enabled,
		Trusted:    trusted,
		Dir:        l.Dir,
		Root:       l.Root,
		Home:       l.user.Home,
		OwnDirs:    l.user.dirs(),
		Env:        l.user.env,
		Tools:      l.user.declared.tools,
		NoSkills:   l.opts.NoSkills,
		NoCommands: l.opts.NoTemplates,
		NoContext:  l.opts.NoContextFiles,
		NoMCP:      l.opts.NoMCP,
	}
}

// survey reads what is in force with trust or without, and runs none of it. It
// returns a setup even with an error, so that the user can be shown that much.
func (l *loader) survey(g gated, trusted bool) (*claude.Setup, error) {
	setup, err := claude.Read(l.claudeOptions(trusted))
	for _, layer := range slices.Backward(l.layers) {
		setup.Permissions.Add(layer.permissions)
	}
	err = cmp.Or(err, l.surveyOuterSettings(g.outer, setup, trusted))
	if !g.hasLayer {
		return setup, err
	}
	piDir := filepath.Join(l.Dir, projectDirName)
	settings, settingsErr := l.readProjectFile(filepath.Join(piDir, settingsFile))
	if settingsErr == nil {
		setup.Permissions.ReadFile(settings.Root(), l.user.projectOrigin(l.Dir, trusted))
		settingsErr = settings.Err()
	}
	if !trusted {
		noteLostRules(setup, settingsErr)
		return setup, err
	}
	for _, key := range []string{"shellPath", "shellCommandPrefix", "externalEditor", "sandbox", "sessionDir"} {
		if settings != nil && !settings.Root().Get(key).IsNull() {
			value := string(settings.Root().Get(key).Raw())
			setup.Grants = append(setup.Grants, grant.New("setting "+key, value, grant.Scripts{Root: l.Root, Dir: l.Dir, Text: value}))
		}
	}
	setup.Grants = append(setup.Grants, l.codeGrants(piDir, settings)...)
	if servers, err := l.readProjectFile(filepath.Join(piDir, mcpFile)); err == nil { // if not, none of them will load
		for name, entry := range servers.Root().Get(mcpServersKey).Fields() {
			setup.GrantServer(name, entry.Raw(), l.Root, l.Dir)
		}
	}
	return setup, cmp.Or(err, settingsErr)
}

func (l *loader) readProjectFile(path string) (*jsonfile.File, error) {
	if !disk.StaysIn(l.Root, path) {
		return nil, errors.New(path + " links to a place outside the project; put a copy there")
	}
	return jsonfile.Read(path)
}

// passGate settles the trust, and adds the project's own folders to those in force if it has that.
func (l *loader) passGate() (err error) {
	g := l.findGated()
	var surveyErr error
	if len(g.Files) > 0 {
		l.Claude, surveyErr = l.survey(g, true)
		g.all = l.Claude.AllGrants()
	}
	l.Trusted, err = l.decideTrust(g.Approval)
	if err != nil {
		return err
	}
	if l.Claude == nil || !l.Trusted {
		l.Claude, surveyErr = l.survey(g, l.Trusted)
	}
	l.Claude.Nested = l.Trusted || len(g.Files) == 0
	l.user.addRemembered(&l.Claude.Permissions, l.Root)
	if surveyErr != nil || !l.Trusted {
		return surveyErr
	}
	l.grants = g.all
	l.agentsDirs = g.agentsDirs
	if err := l.readOuterSandboxes(g.outer); err != nil || !g.hasLayer {
		return err
	}
	project, err := l.user.loadLayer(filepath.Join(l.Dir, projectDirName), scopeProject, l.layers[0].settings)
	l.layers = slices.Insert(l.layers, 0, project)
	l.Notices = append(l.Notices, project.notices...)
	return err
}

// decideTrust fails if asking does, or if approved hooks would be lost. A refusal that the user did not
// choose comes with a notice.
func (l *loader) decideTrust(a Approval) (bool, error) {
	if settled := l.opts.Settled; settled != nil {
		return settled.Trusted && len(grant.Besides(a.all, grant.Digests(settled.grants))) == 0, nil
	}
	if l.opts.Approve != nil {
		return *l.opts.Approve, nil
	}
	trusted, known, err := l.user.Trust(l.Dir)
	a.Grants = a.all
	if trusted && len(a.all) > 0 {
		var approved []string
		approved, err = l.user.approved(l.Root)
		a.Grants = grant.Besides(a.all, approved)
		a.Changed = len(approved) > 0
	}
	switch fallback := l.layers[0].settings.DefaultProjectTrust; {
	case err != nil:
		l.notef("this project is not trusted, because the stored answers cannot be read: %v", err)
		return false, nil
	case known && (!trusted || len(a.Grants) == 0):
		return trusted, nil
	case fallback == trustAlways, !known && (fallback == trustNever || len(a.Files) == 0):
		return fallback == trustAlways, nil
	case l.opts.Ask == nil && known && a.Changed && l.mayGuard(a):
		return false, fmt.Errorf("you have not approved %s. The project's hooks or extensions may guard you, so pith does not go on without them; %s, or pass --no-approve", a.first(), trustRemedy)
	case l.opts.Ask == nil && known:
		l.notef("not loading %s: you have not approved %s; %s", strings.Join(a.Files, ", "), a.first(), trustRemedy)
		return false, nil
	case l.opts.Ask == nil:
		l.notef("not loading %s: this project is not trusted; %s", strings.Join(a.Files, ", "), trustRemedy)
		return false, nil
	}
	trusted, err = l.opts.Ask(a)
	if err != nil {
		return false, err
	}
	if err := l.user.SaveTrust(a, trusted); err != nil {
		l.notef("your answer holds for this run only, because it could not be stored: %v", err)
	}
	return trusted, nil
}

func (l *loader) mayGuard(a Approval) bool {
	return slices.ContainsFunc(l.Claude.Hooks, func(h claude.Hook) bool { return h.Dir != "" }) ||
		slices.ContainsFunc(a.all, func(g grant.Grant) bool { return strings.HasPrefix(g.Text, extensionGrant) })
}

// Approval returns all that trusting dir would put in force now, with its environments.
func (u *User) Approval(dir string) Approval {
	_, a := u.inspect(disk.Canonical(dir))
	for _, entry := range u.Environments(a.asked).List() {
		if _, text, err := entry.Load(); err == nil && entry.Project != "" {
			a.addEnvironment(entry, text)
		}
	}
	a.Grants = a.all
	return a
}

func (u *User) inspect(dir string) (*loader, Approval) {
	l := &loader{Project: &Project{Dir: dir, Root: u.rootOf(dir)}, user: u, layers: u.currentLayers()}
	g := l.findGated()
	l.Claude, _ = l.survey(g, true) // loading the project reports it
	g.all = l.Claude.AllGrants()
	return l, g.Approval
}

const trustRemedy = "pass --approve for one run, or run `pith trust` to store the answer"
