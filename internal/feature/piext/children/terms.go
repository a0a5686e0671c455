package children

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/pkgsource"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/llm"
)

// terms are what a child that is a pith takes over from the session.
type terms struct {
	Home     string `json:"home"`
	AgentDir string `json:"agentDir"`
	PiDir    string `json:"piDir"`
	// Depth is 1 for a child of the user's pith.
	Depth   int            `json:"depth"`
	Verdict config.Verdict `json:"verdict"`
	// Sandbox describes the session's, and is "" if it has none.
	Sandbox string `json:"sandbox"`

	Overlay      string `json:"overlay"`
	NoMCP        bool   `json:"noMcp"`
	NoExtensions bool   `json:"noExtensions"`
	Offline      bool   `json:"offline"`

	// Model is the session's, and is among the Models.
	Model  llm.Model   `json:"model"`
	Models []llm.Model `json:"models"`
}

func (s *Server) terms(ctx context.Context, _ *link.Caller, _ struct{}) (*terms, error) {
	agent, err := s.session()
	if err != nil {
		return nil, err
	}
	user, load := s.configuration()
	t := &terms{
		Home:         user.Home,
		AgentDir:     user.Dir,
		PiDir:        user.PiDir,
		Depth:        1,
		Verdict:      agent.Project.Verdict(),
		Sandbox:      agent.Sandbox.Name(),
		Overlay:      load.Overlay,
		NoMCP:        load.NoMCP,
		NoExtensions: load.NoExtensions,
		Offline:      s.host.IsOffline(),
		Model:        agent.Model().Model,
		Models:       s.lendModels(ctx, agent),
	}
	if parent := s.host.Parent; parent != nil {
		t.Depth += parent.Depth
	}
	if t.Depth > subagent.MaxDepth {
		return nil, fmt.Errorf("agents cannot be nested more than %d deep", subagent.MaxDepth)
	}
	return t, nil
}

// resources answers Pi's resource loader with what pith itself would load in a directory.
func (s *Server) resources(ctx context.Context, _ *link.Caller, at place) (object, error) {
	user, session := s.configuration()
	dir := disk.Canonical(at.Dir)
	project, err := user.LoadProject(dir, config.ProjectOptions{
		Settled:        s.verdict().Settled(dir),
		Overlay:        session.Overlay,
		NoExtensions:   session.NoExtensions,
		NoSkills:       session.NoSkills,
		NoTemplates:    session.NoTemplates,
		SkillPaths:     session.SkillPaths,
		TemplatePaths:  session.TemplatePaths,
		NoContextFiles: session.NoContextFiles,
		NoMCP:          true,
	})
	if err != nil {
		return nil, s.host.MaskError(err)
	}
	var skills, prompts []config.Source
	for _, skill := range project.Skills {
		skills = append(skills, skill.Source)
	}
	for _, template := range project.Templates {
		prompts = append(prompts, template.Source)
	}
	var contextFiles []object
	for _, file := range project.ContextFiles {
		hidden, err := s.hides(ctx, nil, fileParams{Path: file.Path})
		if err == nil && !hidden && !strings.HasPrefix(file.Path, config.StylePrefix) {
			contextFiles = append(contextFiles, object{"path": file.Path, "content": file.Content})
		}
	}
	return object{
		"trusted":      project.Trusted,
		"extensions":   project.Extensions,
		"skills":       skills,
		"prompts":      prompts,
		"contextFiles": contextFiles,
	}, nil
}

// hides answers whether a file of instructions is one that the sandbox hides, or a link to one.
func (s *Server) hides(ctx context.Context, _ *link.Caller, f fileParams) (hidden bool, err error) {
	if parent := s.host.Parent; parent != nil {
		err = callParent(ctx, parent, "hides", f, &hidden, nil)
		return hidden, err
	}
	agent, err := s.session()
	if err != nil {
		return false, err
	}
	return agent.Sandbox.Hides(ctx, f.Path), nil
}

// wishes are what a child is told to load from this machine. A model may have chosen them, as
// by a task that reads like a flag, or by the definition of an agent that it has written.
type wishes struct {
	place `json:",inline"`
	// Extensions are paths and packages, and Files are paths whose text the child's model would get.
	Extensions []string `json:"extensions"`
	Files      []string `json:"files"`
}

// admit refuses the wishes that would let a model run code or read a file past the session's limits.
func (s *Server) admit(ctx context.Context, _ *link.Caller, w wishes) (bool, error) {
	if parent := s.host.Parent; parent != nil {
		return true, callParent(ctx, parent, "admit", w, nil, nil)
	}
	agent, err := s.session()
	if err != nil || !isConfined(agent) {
		return true, err
	}
	user, _ := s.configuration()
	if len(w.Extensions) > 0 {
		if err := agent.Project.VerifyExtensions(); err != nil {
			return false, fmt.Errorf("the child may load no extension: %w", err)
		}
	}
	for _, source := range w.Extensions {
		if !isInstalled(user, agent.Project, source, w.Dir) {
			return false, fmt.Errorf("the child may not load the extension %s, since that code would run outside the session's "+
				"sandbox and rules; install it with pith install, or put it into %s", source, filepath.Join(user.Dir, "extensions"))
		}
	}
	for _, name := range w.Files {
		path := disk.Canonical(disk.Resolve(name, w.Dir, user.Home))
		if isBrought(user, agent.Project, path) {
			continue
		}
		if s.isNewTemporary(user, agent.Project, path) {
			err = checkRules(ctx, agent, path)
		} else {
			err = s.checkReadable(ctx, w.place, path)
		}
		if err != nil {
			return false, fmt.Errorf("the child may not be given %s: %w", name, err)
		}
	}
	return true, nil
}

// isConfined reports whether anything keeps the session's model from running whatever it likes on this machine.
func isConfined(agent *feature.Agent) bool {
	policy := permission.Of(agent)
	rules := policy.InForce()
	hasRules := len(rules.Deny) > 0 || len(rules.Ask) > 0
	return agent.Sandbox != nil || hasRules || policy.Mode() != access.Open || !agent.Wants("bash")
}

// isInstalled reports whether an extension is one that the user has chosen, or lies in a package or a folder that the user has.
func isInstalled(user *config.User, project *config.Project, source, dir string) bool {
	if strings.HasPrefix(source, "builtin:") {
		return true
	}
	parsed, err := pkgsource.Parse(source)
	if err != nil {
		return false
	}
	if parsed.Kind != pkgsource.Local {
		return slices.ContainsFunc(project.Packages, func(p config.Package) bool { return p.Text == parsed.Text })
	}
	path := disk.Canonical(disk.Resolve(source, dir, user.Home))
	return slices.ContainsFunc(installedPlaces(user, project), func(place string) bool { return disk.Within(place, path) })
}

// installedPlaces returns the files and folders in which the user keeps extensions, without symbolic links.
func installedPlaces(user *config.User, project *config.Project) []string {
	places := []string{filepath.Join(user.Dir, "extensions"), filepath.Join(user.Dir, "packages")}
	if user.PiDir != "" {
		places = append(places, user.PiDir)
	}
	var around []string
	for _, source := range project.Extensions {
		// The model can change a file in the project, and pith keeps no digest of one that a flag has named.
		if source.Scope == "temporary" && disk.Within(project.Root, disk.Canonical(source.Path)) {
			continue
		}
		places = append(places, source.Path)
		around = append(around, filepath.Dir(source.Path))
	}
	for _, p := range project.Packages {
		around = append(around, p.Root)
	}
	for _, folder := range around {
		// The model may have added a file to a folder that holds the project, or that is in it.
		folder := disk.Canonical(folder)
		isShared := disk.Within(folder, project.Root) || disk.Within(project.Root, folder) || folder == disk.Canonical(os.TempDir())
		if !isShared {
			places = append(places, folder)
		}
	}
	for i, place := range places {
		places[i] = disk.Canonical(place)
	}
	return places
}

// isBrought reports whether a file has come with an installed extension. A sandbox does not show such a file.
func isBrought(user *config.User, project *config.Project, path string) bool {
	if disk.Within(project.Root, path) || !isWithinAny(path, installedPlaces(user, project)...) {
		return false
	}
	isText := slices.Contains([]string{".md", ".txt"}, filepath.Ext(path))
	return isText || !isWithinAny(path, user.Home, user.Dir, user.PiDir)
}

// isNewTemporary reports whether an extension may have written a file for the child. A sandbox has a temporary folder of its own.
func (s *Server) isNewTemporary(user *config.User, project *config.Project, path string) bool {
	if !isWithinAny(path, os.TempDir()) || isWithinAny(path, project.Root, user.Home, user.Dir, user.PiDir) {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(s.began)
}

func isWithinAny(path string, places ...string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return place != "" && disk.Within(disk.Canonical(place), path) })
}

// checkRules returns why a deny or an ask rule keeps the session's model from a file. The mode and the sandbox have no say.
func checkRules(ctx context.Context, agent *feature.Agent, path string) error {
	reading := access.Limit{Allowed: []access.Rule{{Text: access.Read, Tool: access.Read}}}
	use := dialect.NewUse(access.Read, "file_path", path)
	_, err := permission.Of(agent).Check(ctx, agent.Session.Sandbox(), reading, use, nil)
	return err
}
