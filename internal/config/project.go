package config

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
)

// ProjectOptions are the flags that bear on a project.
type ProjectOptions struct {
	// Approve is --approve or --no-approve; nil if neither was given.
	Approve *bool
	// Ask asks the user whether to trust a project. The answer is stored. Nil if nobody can be asked.
	Ask func(Approval) (trusted bool, err error)
	// Decide, if set, is asked first about a project whose files need trust, if the user has extensions. It gets the
	// project with only those, and all that trust would put in force. It returns nil to leave the answer open.
	Decide func(*Project, Approval) *TrustDecision
	// Settled, if set, is the same project as it was loaded before. Its answer holds
	// for what it had then, and nobody is asked.
	Settled *Project

	// Overlay, if set, is a folder with more settings, instructions.md, and the only mcp.json.
	Overlay string

	// These turn off discovery; the paths load all the same. ExtensionPaths may name packages.
	NoContextFiles, NoSkills, NoTemplates, NoMCP, NoExtensions bool
	SkillPaths, TemplatePaths, ExtensionPaths                  []string
	// Install, if set, is called for a package that is missing.
	Install func(Package) error

	// SystemPrompt and AppendSystemPrompt are text, or the paths of files.
	SystemPrompt       string
	AppendSystemPrompt []string
}

// Project is everything that applies in one working directory. The same files
// always give the same lists in the same order.
type Project struct {
	// Dir is absolute and free of symlinks.
	// Root is the git root, else the trusted folder around Dir that has a .claude, else Dir.
	Dir, Root string
	// Trusted is false unless a flag, an answer or a setting says otherwise.
	Trusted  bool
	Settings Settings
	// Claude is what Claude Code's files say, with the permissions of pith's own.
	Claude *claude.Setup
	// SystemPrompt replaces the default one, unless it is empty.
	SystemPrompt       string
	AppendSystemPrompt string
	ContextFiles       []ContextFile
	Skills             []SkillFile
	Templates          []Template
	Packages           []Package
	Extensions         []Source
	// MCP says whether MCP servers are used at all.
	MCP        bool
	MCPServers []MCPServer
	// NoAutoCodemode keeps a server's exposure from turning the codemode tool on.
	NoAutoCodemode bool
	// MCPFaults are those of the Notices that say why a server is not loaded.
	MCPFaults []string
	// ThemePaths are theme files and folders of them, the one that wins first.
	ThemePaths []string
	// Notices do not repeat [User.Notices].
	Notices []string

	// grants are those that the user has approved for this run.
	grants []grant.Grant
	// codeChecks verify that the project's extensions are still as they were approved.
	codeChecks []func() error
	// settingsFiles are those in force, the one that wins first.
	settingsFiles []string
}

// loader is a [Project] while it is being read.
type loader struct {
	*Project
	user *User
	opts ProjectOptions
	// layers are those in force, the one that wins first.
	layers []layer
	// agentsDirs are the project's .agents folders in force, the closest first.
	agentsDirs []string
}

// LoadProject settles whether dir is trusted, and reads what applies there.
func (u *User) LoadProject(dir string, opts ProjectOptions) (*Project, error) {
	dir = disk.Canonical(dir)
	l := loader{Project: &Project{Dir: dir, Root: u.rootOf(dir)}, user: u, opts: opts, layers: u.currentLayers()}
	if err := l.loadOverlay(); err != nil {
		return nil, err
	}
	if err := l.applyTrust(); err != nil {
		return nil, err
	}
	l.Settings = l.layers[0].settings.clone()
	if l.Settings.SessionDir != "" {
		l.Settings.SessionDir = disk.Resolve(l.Settings.SessionDir, dir, u.Home)
	}
	if err := cmp.Or(l.loadSystemPrompts(), l.overlayInstructions()); err != nil {
		return nil, err
	}
	if !opts.NoContextFiles {
		l.loadContextFiles()
	}
	l.applyStyle()
	l.MCP = !l.opts.NoMCP && l.wantsBuiltin(BuiltinMCP)
	if l.MCP {
		l.loadMCP()
		l.NoAutoCodemode = l.NoAutoCodemode || !l.wantsBuiltin(builtinCodemode)
	}
	for _, layer := range l.layers {
		l.settingsFiles = append(l.settingsFiles, filepath.Join(layer.dir, settingsFile))
	}
	l.loadPackages()
	l.loadExtensions()
	l.loadSkills()
	l.loadTemplates()
	l.hideDuplicateSkills()
	l.ThemePaths = append(themePaths(l.layers, u.Home), l.packageThemes()...)
	l.Notices = append(l.Notices, l.Claude.TakeNotices()...)
	return l.Project, nil
}

// boundOf returns the folder that the links of a scope's files must not leave, or "".
func (l *loader) boundOf(scope string) string {
	if scope == scopeProject {
		return l.Root
	}
	return ""
}

func (l *loader) notef(format string, args ...any) {
	l.Notices = append(l.Notices, noticef(format, args...))
}

// WithResources returns the project with the skills, templates and themes at these paths too.
func (u *User) WithResources(p *Project, skills, templates, themes []string) *Project {
	found := loader{
		Project: &Project{Dir: p.Dir, Root: p.Root},
		user:    u,
		opts:    ProjectOptions{NoSkills: true, NoTemplates: true, SkillPaths: skills, TemplatePaths: templates},
	}
	found.loadSkills()
	found.loadTemplates()
	more := *p
	more.Skills = slices.Concat(p.Skills, slices.DeleteFunc(found.Skills, func(s SkillFile) bool {
		return slices.ContainsFunc(p.Skills, func(other SkillFile) bool { return other.Name == s.Name })
	}))
	more.Templates = slices.Concat(p.Templates, found.Templates)
	more.ThemePaths = slices.Concat(p.ThemePaths, themes)
	more.Notices = found.Notices
	return &more
}

// WithServers returns the project with more MCP servers, from an object as in mcp.json. A server of the project's
// files wins over one of the same name. Origin says where the servers come from. If verbatim is true, no variable in
// them is expanded.
func (u *User) WithServers(p *Project, origin string, servers []byte, verbatim bool) *Project {
	more := *p
	more.MCPServers = nil
	more.Notices = nil
	r := mcpReader{loader: &loader{Project: &more, user: u}, verbatim: verbatim}
	if f, err := jsonfile.Parse(origin, cmp.Or(string(servers), "{}")); err == nil {
		r.addAll(f.Root(), f)
	}
	isTaken := func(s MCPServer) bool { return p.serverIndex(s.Name) >= 0 }
	more.MCPServers = slices.Concat(p.MCPServers, slices.DeleteFunc(more.MCPServers, isTaken))
	return &more
}

// RawSettings returns the settings files in force, merged at their top level.
func (p *Project) RawSettings() (merged jsonio.Object) {
	for _, path := range slices.Backward(p.settingsFiles) {
		if f, err := jsonfile.Read(path); err == nil {
			for key, v := range f.Root().Fields() {
				merged.Set(key, v.Raw())
			}
		}
	}
	return merged
}
