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

	// workDir is the working directory, and root is the project around it.
	workDir, root string
	// allGrants has the grants that were approved before too.
	allGrants []grant.Grant
}

// firstGrant returns the first of the grants, short enough for a message.
func (a Approval) firstGrant() string {
	return fmt.Sprintf("%.200s", strings.Join(strings.Fields(a.Grants[0].Text), " "))
}

// gatedFiles are the files of a project that load only with trust.
type gatedFiles struct {
	Approval
	// hasLayer says that the working directory has a .pi with such files.
	hasLayer   bool
	agentsDirs []string
	// outer are the project's other settings files, of which only the permissions and the sandbox count.
	outer []outerSettings
}

// findGated lists the files that need trust, and puts nothing in force. The user's own folders are not the project's,
// even when the working directory is the one around them.
func (l *loader) findGated() gatedFiles {
	g := gatedFiles{Approval: Approval{Dir: l.Dir, workDir: l.Dir, root: l.Root}}
	paths := l.claudeOptions(false).Gated()
	piDir := filepath.Join(l.Dir, projectDirName)
	if disk.Exists(piDir) && !l.user.isOwnDir(piDir) {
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
		name, _ := filepath.Rel(g.Dir, path) // Both paths are absolute.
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

// readSetup reads what would be in force with trust or without it, and runs none of it. It returns a setup even with
// an error, so that the user can be shown that much.
func (l *loader) readSetup(g gatedFiles, trusted bool) (*claude.Setup, error) {
	setup, err := claude.Read(l.claudeOptions(trusted))
	for _, layer := range slices.Backward(l.layers) {
		setup.Permissions.Add(layer.permissions)
	}
	err = cmp.Or(err, l.addOuterPermissions(g.outer, setup, trusted))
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
	l.addLayerGrants(setup, piDir, settings)
	return setup, cmp.Or(err, settingsErr)
}

// addLayerGrants adds what the project's .pi would run to a setup's grants. Settings may be nil.
func (l *loader) addLayerGrants(setup *claude.Setup, piDir string, settings *jsonfile.File) {
	for _, key := range []string{"shellPath", "shellCommandPrefix", "externalEditor", "sandbox", "sessionDir"} {
		if settings != nil && !settings.Root().Get(key).IsNull() {
			setup.Grants = append(setup.Grants, l.settingGrant(settings, key, l.Dir))
		}
	}
	setup.Grants = append(setup.Grants, l.codeGrants(piDir, settings)...)
	servers, err := l.readProjectFile(filepath.Join(piDir, mcpFile))
	if err != nil {
		return // No server will be loaded from this file.
	}
	for name, entry := range servers.Root().Get(mcpServersKey).Fields() {
		setup.GrantServer(name, entry.Raw(), l.Root, l.Dir)
	}
}

// settingGrant returns the grant for one key of the settings file of the project's folder dir.
func (l *loader) settingGrant(settings *jsonfile.File, key, dir string) grant.Grant {
	value := string(settings.Root().Get(key).Raw())
	return grant.New("setting "+key, value, grant.Scripts{Root: l.Root, Dir: dir, Text: value})
}

func (l *loader) readProjectFile(path string) (*jsonfile.File, error) {
	if !disk.StaysIn(l.Root, path) {
		return nil, errors.New(path + " links to a place outside the project; put a copy there")
	}
	return jsonfile.Read(path)
}

// applyTrust decides whether the project is trusted. If it is, the project's own folders are added to those in force.
func (l *loader) applyTrust() (err error) {
	g := l.findGated()
	var setupErr error
	if len(g.Files) > 0 {
		l.Claude, setupErr = l.readSetup(g, true)
		g.allGrants = l.Claude.AllGrants()
	}
	l.Trusted, err = l.decideTrust(g.Approval)
	if err != nil {
		return err
	}
	if l.Claude == nil || !l.Trusted {
		l.Claude, setupErr = l.readSetup(g, l.Trusted)
	}
	l.Claude.Nested = l.Trusted || len(g.Files) == 0
	l.user.addRemembered(&l.Claude.Permissions, l.Root)
	if setupErr != nil || !l.Trusted {
		return setupErr
	}
	l.grants = g.allGrants
	l.agentsDirs = g.agentsDirs
	if err := l.readOuterSandboxes(g.outer); err != nil || !g.hasLayer {
		return err
	}
	project, err := l.user.loadLayer(filepath.Join(l.Dir, projectDirName), scopeProject, l.layers[0].settings)
	l.layers = slices.Insert(l.layers, 0, project)
	l.Notices = append(l.Notices, project.notices...)
	return err
}

// decideTrust reports whether a project is trusted: by a flag, an extension, a stored answer, the setting defaultProjectTrust,
// or a question. It fails if asking does, or if hooks that were approved would be lost.
// A refusal that the user did not choose comes with a notice.
func (l *loader) decideTrust(a Approval) (bool, error) {
	if settled := l.opts.Settled; settled != nil {
		newGrants := grant.Besides(a.allGrants, grant.Digests(settled.grants))
		return settled.Trusted && len(newGrants) == 0, nil
	}
	if l.opts.Approve != nil {
		return *l.opts.Approve, nil
	}
	a.Grants = a.allGrants
	if decision := l.askExtensions(a); decision != nil {
		if decision.Remember {
			l.saveTrust(a, decision.Trusted)
		}
		return decision.Trusted, nil
	}

	trusted, answered, err := l.user.Trust(l.Dir)
	if trusted && len(a.allGrants) > 0 {
		var approved []string
		approved, err = l.user.approved(l.Root)
		a.Grants = grant.Besides(a.allGrants, approved)
		a.Changed = len(approved) > 0
	}
	byDefault := l.layers[0].settings.DefaultProjectTrust
	switch {
	case err != nil:
		l.notef("this project is not trusted, because the stored answers cannot be read: %v", err)
		return false, nil
	case answered && !trusted:
		return false, nil
	case answered && len(a.Grants) == 0, byDefault == trustAlways:
		return true, nil
	case !answered && (byDefault == trustNever || len(a.Files) == 0):
		return false, nil
	case l.opts.Ask == nil:
		return false, l.refuseUnattended(a, answered)
	}

	trusted, err = l.opts.Ask(a)
	if err != nil {
		return false, err
	}
	l.saveTrust(a, trusted)
	return trusted, nil
}

func (l *loader) saveTrust(a Approval, trusted bool) {
	if err := l.user.SaveTrust(a, trusted); err != nil {
		l.notef("your answer holds for this run only, because it could not be stored: %v", err)
	}
}

// TrustDecision is an extension's answer about a project. It is stored only with Remember.
type TrustDecision struct {
	Trusted  bool `json:"trusted"`
	Remember bool `json:"remember"`
}

// askExtensions returns what the user's own extensions have decided about the project, or nil.
func (l *loader) askExtensions(a Approval) *TrustDecision {
	if l.opts.Decide == nil || len(a.Files) == 0 {
		return nil
	}
	own := loader{Project: &Project{Dir: l.Dir, Root: l.Root, Settings: l.layers[0].settings}, user: l.user, opts: l.opts, layers: l.layers}
	own.opts.Install = nil // An install that fails would be tried twice.
	own.loadPackages()
	own.loadExtensions()
	if len(own.Extensions) == 0 {
		return nil
	}
	return l.opts.Decide(own.Project, a)
}

// refuseUnattended says why a project's files are not loaded when nobody can be asked.
// It returns an error in place of a notice if pith must not go on without them.
func (l *loader) refuseUnattended(a Approval, trustedBefore bool) error {
	files := strings.Join(a.Files, ", ")
	switch {
	case !trustedBefore:
		l.notef("not loading %s: this project is not trusted; %s", files, trustRemedy)
	case a.Changed && l.mayGuard(a):
		return fmt.Errorf("you have not approved %s. The project's hooks or extensions may guard you, "+
			"so pith does not go on without them; %s, or pass --no-approve", a.firstGrant(), trustRemedy)
	default:
		l.notef("not loading %s: you have not approved %s; %s", files, a.firstGrant(), trustRemedy)
	}
	return nil
}

// mayGuard reports whether the project has hooks or extensions, either of which may restrict the model.
func (l *loader) mayGuard(a Approval) bool {
	return slices.ContainsFunc(l.Claude.Hooks, func(h claude.Hook) bool { return h.Dir != "" }) ||
		slices.ContainsFunc(a.allGrants, func(g grant.Grant) bool { return strings.HasPrefix(g.Text, extensionGrant) })
}

// Approval returns all that trusting dir would put in force now, with its environments.
func (u *User) Approval(dir string) Approval {
	_, a := u.inspect(disk.Canonical(dir))
	for _, entry := range u.Environments(a.workDir).List() {
		if _, text, err := entry.Load(); err == nil && entry.Project != "" {
			a.addEnvironment(entry, text)
		}
	}
	a.Grants = a.allGrants
	return a
}

// inspect returns what the project in dir needs approved, and a loader that has read only that much.
func (u *User) inspect(dir string) (*loader, Approval) {
	l := &loader{Project: &Project{Dir: dir, Root: u.rootOf(dir)}, user: u, layers: u.currentLayers()}
	g := l.findGated()
	l.Claude, _ = l.readSetup(g, true) // A fault is reported when the project is loaded.
	g.allGrants = l.Claude.AllGrants()
	return l, g.Approval
}

const trustRemedy = "pass --approve for one run, or run `pith trust` to store the answer"
