package config

import (
	"path/filepath"
	"slices"
)

// ProjectOptions are the flags that bear on a project.
type ProjectOptions struct {
	// Approve is --approve or --no-approve; nil if neither was given.
	Approve *bool
	// Ask asks the user whether to trust dir, whose files, named relative to
	// it, would be loaded. The answer is stored. Nil if nobody can be asked.
	Ask func(dir string, files []string) (trusted bool, err error)

	// These turn off discovery; SkillPaths and TemplatePaths load all the same.
	NoContextFiles, NoSkills, NoTemplates, NoMCP bool
	SkillPaths, TemplatePaths                    []string

	// SystemPrompt and AppendSystemPrompt are text, or the paths of files.
	SystemPrompt       string
	AppendSystemPrompt []string
}

// Project is everything that applies in one working directory. The same files
// always give the same lists in the same order.
type Project struct {
	// Dir is absolute and free of symlinks.
	Dir string
	// Trusted is false unless a flag, an answer or a setting says otherwise.
	Trusted  bool
	Settings Settings
	// SystemPrompt replaces the default one, unless it is empty.
	SystemPrompt       string
	AppendSystemPrompt string
	ContextFiles       []ContextFile
	Skills             []Skill
	Templates          []Template
	MCPServers         []MCPServer
	// MCPFaults are those of the Notices that have cost a server.
	MCPFaults []string
	// ThemePaths are theme files and folders of them, the one that wins first.
	ThemePaths []string
	// Notices do not repeat [User.Notices].
	Notices []string
}

// loader is a [Project] while it is being read.
type loader struct {
	*Project
	user *User
	opts ProjectOptions
	// root is the git root, else Dir.
	root string
	// layers are those in force, the one that wins first.
	layers []layer
	// agentsDirs are the project's .agents folders in force, the closest first.
	agentsDirs []string
}

// LoadProject settles whether dir is trusted, and reads what applies there.
func (u *User) LoadProject(dir string, opts ProjectOptions) (*Project, error) {
	dir = canonical(dir)
	l := loader{Project: &Project{Dir: dir}, user: u, opts: opts, root: projectRoot(dir), layers: u.currentLayers()}
	if err := l.passGate(); err != nil {
		return nil, err
	}
	l.Settings = l.layers[0].settings.clone()
	if l.Settings.SessionDir != "" {
		l.Settings.SessionDir = resolvePath(l.Settings.SessionDir, dir, u.Home)
	}
	if err := l.loadSystemPrompts(); err != nil {
		return nil, err
	}
	if !opts.NoContextFiles {
		l.loadContextFiles()
	}
	if !opts.NoMCP {
		l.loadMCP()
	}
	l.loadSkills()
	l.loadTemplates()
	l.ThemePaths = themePaths(l.layers, u.Home)
	return l.Project, nil
}

// passGate adds the project's own folders to those in force, if it is trusted.
func (l *loader) passGate() (err error) {
	gated := l.findGated()
	if l.Trusted, err = l.decideTrust(gated.files); err != nil || !l.Trusted {
		return err
	}
	l.agentsDirs = gated.agentsDirs
	if !gated.hasLayer {
		return nil
	}
	project, err := loadLayer(filepath.Join(l.Dir, projectDirName), scopeProject, l.user.Home, l.layers[0].settings)
	l.layers = slices.Insert(l.layers, 0, project)
	l.Notices = append(l.Notices, project.notices...)
	return err
}

func (l *loader) notef(format string, args ...any) {
	l.Notices = append(l.Notices, noticef(format, args...))
}
