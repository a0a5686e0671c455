// Package claude reads Claude Code's files: the machine's, the user's, those of
// plugins, and a project's. Reading runs nothing.
package claude

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
	"github.com/pith/pith/internal/permission/access"
)

const dirName = ".claude"

// Options say where to read, and what.
type Options struct {
	// With Off, nothing is read. Without Trusted, only the rules that deny or ask are read from the project.
	Off, Trusted bool
	// Dir is the working directory, in the project at Root. Both are free of links.
	Dir, Root, Home string
	// OwnDirs are pith's folders, from which the user's instructions may import too.
	OwnDirs []string
	Env     func(string) string
	// Tools are the tools that rules may name.
	Tools access.ToolNames

	NoSkills, NoCommands, NoContext, NoMCP bool
}

// Setup is what the files say.
type Setup struct {
	Permissions Permissions
	Hooks       []Hook
	NoHooks     bool
	// UserEnv and ProjectEnv hold "NAME=value" pairs for child processes.
	UserEnv, ProjectEnv []string
	StatusLine          *StatusLine
	Skills              []SkillDefinition
	NoSkillShell        bool
	Agents              []Agent
	Styles              []Style
	// Style is the name of the style in force, once it is chosen.
	Style string
	// MCP has the servers, the weakest first.
	MCP []Server
	// MemoryDir is "" unless Claude Code keeps notes on this project. AgentMemory has the folders of agents.
	MemoryDir   string
	AgentMemory []string
	// Nested says that the CLAUDE.md files of subfolders may be read.
	Nested bool
	// Grants are what the project's files would run, its permissions aside.
	Grants []grant.Grant
	// ServerGrants are the grants of the project's MCP servers, by name.
	ServerGrants map[string]grant.Pinned

	reader *reader
}

// GrantServer adds the grant for an entry of a project's mcpServers, which starts in dir.
func (s *Setup) GrantServer(name string, entry []byte, root, dir string) {
	if g, ok := grant.Server(name, entry, root, dir); ok {
		if s.ServerGrants == nil {
			s.ServerGrants = map[string]grant.Pinned{}
		}
		s.Grants = append(s.Grants, g.Grant)
		s.ServerGrants[name] = g
	}
}

// AllGrants returns all that the project's files would allow, and then what they would run: the end of a long list stays on the screen.
func (s *Setup) AllGrants() []grant.Grant {
	return grant.Besides(slices.Concat(s.Permissions.grants, s.Grants), nil)
}

// TakeNotices returns what the user should hear and has not yet. It may be called concurrently.
func (s *Setup) TakeNotices() (notices []string) {
	r := s.reader
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, notice := range slices.Concat(r.notices, s.Permissions.Notices) {
		notices = append(notices, plain.Line(notice))
	}
	r.notices = nil
	s.Permissions.Notices = nil
	return notices
}

// Origin is where a file comes from.
type Origin struct {
	// Dir holds the files, and Root is where a rule's "/" starts: for a project, the folder around Dir.
	Dir, Root, Home string
	// Project files need trust; Unvetted ones do not have it.
	Project, Unvetted, managed bool
	// Tools are the tools that its rules may name.
	Tools access.ToolNames
	// plugin is the name of the plugin, if the origin is one, and variables hold the plugin's folders.
	plugin    string
	variables map[string]string
}

// reader is a [Setup] while it is being read, and what is needed of that later.
type reader struct {
	*Setup
	Options
	settings
	managed, user Origin
	// projects are the .claude folders from the working directory up.
	projects []Origin
	plugins  []plugin
	rules    []rule

	mu      sync.Mutex
	notices []string
}

func (o Options) userDir() string {
	if dir := o.Env("CLAUDE_CONFIG_DIR"); dir != "" {
		return disk.Resolve(dir, o.Dir, o.Home)
	}
	if o.Home == "" {
		return ""
	}
	return filepath.Join(o.Home, dirName)
}

// managedDir returns the folder of the files that apply to all users of the machine.
func (o Options) managedDir() string {
	if dir := o.Env("PITH_CLAUDE_MANAGED_DIR"); dir != "" {
		return dir
	}
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// projectDirs returns the folders from the working directory up to the root.
func (o Options) projectDirs() (dirs []string) {
	for dir := range disk.Ancestors(o.Dir) {
		dirs = append(dirs, dir)
		if dir == o.Root {
			break
		}
	}
	return dirs
}

func (o Options) projectOrigins() (origins []Origin) {
	for _, dir := range o.projectDirs() {
		folder := filepath.Join(dir, dirName)
		if !disk.Exists(folder) || disk.SameFile(dir, o.Home) {
			continue
		}
		// The user's own folder is not a project's, but a project's link to it is.
		if disk.SameFile(folder, o.userDir()) && disk.Canonical(folder) == folder {
			continue
		}
		origins = append(origins, Origin{Dir: folder, Root: dir, Home: o.Home, Tools: o.Tools, Project: true, Unvetted: !o.Trusted})
	}
	return origins
}

// Gated returns the project's files that need trust. It only looks for names.
func (o Options) Gated() (paths []string) {
	if o.Off {
		return nil
	}
	for _, from := range o.projectOrigins() {
		for _, name := range []string{"settings.json", "settings.local.json", "CLAUDE.md", "rules", "commands", "skills", "agents", "output-styles"} {
			paths = append(paths, filepath.Join(from.Dir, name))
		}
	}
	for _, dir := range o.projectDirs() {
		paths = append(paths, filepath.Join(dir, ".mcp.json"), filepath.Join(dir, "CLAUDE.local.md"))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !disk.Exists(path) })
}

// Read reads all the files. It fails only where going on could lose a rule or a hook that restricts, and returns a
// setup even then.
func Read(opts Options) (*Setup, error) {
	r := &reader{Setup: new(Setup), Options: opts}
	r.reader = r
	if opts.Off {
		return r.Setup, nil
	}
	r.managed = Origin{Dir: opts.managedDir(), Root: opts.managedDir(), Home: opts.Home, Tools: opts.Tools, managed: true}
	r.user = Origin{Dir: opts.userDir(), Root: opts.userDir(), Home: opts.Home, Tools: opts.Tools}
	r.projects = opts.projectOrigins()
	err := r.readSettings()
	if !opts.Trusted {
		r.projects = nil
	}
	err = cmp.Or(err, r.readPlugins())
	r.readRules()
	r.readSkills()
	r.readAgents()
	r.readStyles()
	r.findMemory()
	if !opts.NoMCP {
		r.readServers()
	}
	if err != nil {
		err = fmt.Errorf("%w. It may hold rules or hooks that guard you, so pith does not go on without it; "+
			"the setting claudeCode.enabled turns all such files off", err)
	}
	return r.Setup, err
}

// existingOrigins keeps the origins that have a folder.
func existingOrigins(origins ...Origin) []Origin {
	return slices.DeleteFunc(slices.Clone(origins), func(o Origin) bool { return o.Dir == "" || !disk.Exists(o.Dir) })
}

func (r *reader) notef(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.notices = append(r.notices, fmt.Sprintf(format, args...))
}

// linkBoundary returns the folder that the links of an origin's files must not leave, or "".
func (r *reader) linkBoundary(from Origin) string {
	if from.Project {
		return r.Root
	}
	return ""
}

func (r *reader) readJSON(path string, from Origin) (*jsonfile.File, error) {
	if !disk.StaysIn(r.linkBoundary(from), path) {
		return nil, errors.New(path + " links to a place outside the project")
	}
	return jsonfile.Read(path)
}

// scripts returns the scripts that a command would run. Only a project's command has any.
func (r *reader) scripts(from Origin, command, folder string) grant.Scripts {
	return grant.Scripts{Root: r.linkBoundary(from), Dir: from.Root, Text: command, Folder: folder}
}

// grant records something that the user must approve, if it comes from a project.
func (r *reader) grant(from Origin, kind, value string, scripts grant.Scripts) {
	if from.Project {
		r.Grants = append(r.Grants, grant.New(kind, value, scripts))
	}
}
