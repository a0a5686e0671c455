// Package permission gives each agent a policy, from the rules and the mode of the settings.
// What a policy decides is in internal/permission, which the library uses too.
package permission

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/mcpservers"
	engine "github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
)

// Feature judges each call, and has /permissions. It must come after every feature that can change a call.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "permission",
		Group: feature.GroupSetup,
		Commands: []feature.Command{
			{
				Name:        "permissions",
				Usage:       "[MODE]",
				Description: "Show the rules, or change the mode",
				Run:         manage,
				Details:     feature.Details{Yields: true, Aliases: []string{"approvals", "allowed-tools"}},
			},
		},
		Subagents: true,
		Setup:     setUp,
		Refresh:   refreshMode,
		Guard:     feature.Guard{Secrets: secrets, Hides: hides},
	}
}

// Of returns an agent's policy. A subagent's is the one that [Inherit] has given it.
func Of(agent *feature.Agent) *engine.Policy {
	return feature.Value(&agent.Values, func() *engine.Policy { return newPolicy(agent) })
}

// Inherit gives a subagent its parent's policy, narrowed as for [engine.Policy.Child].
func Inherit(child *feature.Agent, limit access.Limit, mode access.Mode, worktree string) *engine.Policy {
	policy := Of(child.Parent).Child(limit, mode, worktree)
	feature.SetValue(&child.Values, policy)
	return policy
}

// SetAdviser names who is consulted about an agent's calls. It must come before this feature's Setup.
// Without an adviser, the rules alone decide.
func SetAdviser(agent *feature.Agent, adviser engine.Adviser) {
	feature.SetValue(&agent.Values, adviser)
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	adviser := feature.Value(&agent.Values, func() engine.Adviser { return engine.NoAdviser{} })
	return Of(agent).Hooks(agent.Session, adviser), nil
}

func secrets(agent *feature.Agent) []string {
	if agent.Session == nil {
		return nil
	}
	return Of(agent).Secrets()
}

func hides(agent *feature.Agent, name string) bool {
	policy := Of(agent)
	writes := name == "write" || name == "edit"
	return policy.Hides(name) || (agent.Parent != nil && writes && policy.ReadsOnly())
}

// IsListed reports whether a rule, a command or an agent allows a tool by its name. It is a value for [feature.Tool.Needed].
func IsListed(agent *feature.Agent, name string) bool {
	setup := agent.Project.Claude
	rules := slices.Clone(setup.Permissions.Allow)
	for _, s := range setup.Skills {
		rules = append(rules, s.Limit.Allowed...)
	}
	for _, a := range setup.Agents {
		rules = append(rules, a.Limit.Allowed...)
	}
	return slices.ContainsFunc(rules, func(r access.Rule) bool { return r.Names(name) })
}

func newPolicy(agent *feature.Agent) *engine.Policy {
	project := agent.Project
	setup := project.Claude
	user := agent.Host.User
	c := engine.Config{
		Dialect:  dialect.New(feature.Declared(agent.Host.Features)),
		Dir:      agent.Options.Sandbox.Dir(),
		Root:     project.Root,
		HostRoot: project.Root,
		Dirs:     setup.Permissions.Dirs,
		Own:      setup.AgentMemory,
		Readable: ReadablePaths(project),
		MCP:      mcpservers.Hub(agent.Host).Origin,
		Tools:    agent.MoreTools,
		ReadOnly: agent.OpenReadOnly,
		Remember: func(rules ...string) error { return user.Remember(project.Root, rules...) },
		Grants:   func(name string) bool { return skillGrants(project, name) },
	}
	if setup.MemoryDir != "" {
		c.Own = append(slices.Clip(c.Own), setup.MemoryDir)
	}
	if agent.Sandbox.IsRemote() {
		up, _ := filepath.Rel(project.Dir, project.Root) // Both paths are absolute.
		c.Root = filepath.Join(c.Dir, up)
	}
	for _, server := range project.MCPServers {
		c.Servers = append(c.Servers, server.Name)
	}
	c.Rules = checkedRules(agent, c.Tools, c.Servers)
	policy := engine.New(c)
	startMode(agent, policy)
	return policy
}

func skillGrants(project *config.Project, name string) bool {
	for _, skill := range project.Claude.Skills {
		if skill.Name == strings.TrimPrefix(name, "/") && skill.Grants() {
			return true
		}
	}
	return false
}

// checkedRules returns the rules of the settings. It tells the user of each rule, there or in front matter, that names no tool of this session.
func checkedRules(agent *feature.Agent, tools, servers []string) access.Rules {
	setup := agent.Project.Claude
	var inFrontMatter access.Rules
	for _, s := range setup.Skills {
		inFrontMatter.Deny = append(inFrontMatter.Deny, s.Limit.Disallowed...)
	}
	for _, a := range setup.Agents {
		inFrontMatter.Deny = append(inFrontMatter.Deny, a.Limit.Disallowed...)
	}
	rules, notices := setup.Permissions.WithTools(tools, servers)
	_, more := inFrontMatter.WithTools(tools, servers)
	for _, notice := range append(notices, more...) {
		agent.Host.NotifyOnce(plain.Visible(notice))
	}
	return rules
}

// ReadablePaths returns what the model must be able to read of the user's skills and notes.
// Those of a project open nothing, or it could name any folder.
func ReadablePaths(project *config.Project) (paths []string) {
	for _, skill := range project.Claude.Skills {
		plugin := skill.Variables["CLAUDE_PLUGIN_ROOT"]
		if skill.Root == "" && (skill.Folder || plugin != "") {
			paths = append(paths, cmp.Or(plugin, filepath.Dir(skill.Path)))
		}
	}
	if dir := project.Claude.MemoryDir; dir != "" {
		paths = append(paths, dir)
	}
	for _, skill := range project.Skills {
		switch path := skill.Source.Path; {
		case skill.Source.Scope == "project":
		case filepath.Base(path) == "SKILL.md":
			paths = append(paths, filepath.Dir(path))
			// A manager of dotfiles links each file of a skill to the place where it keeps them.
			target, err := filepath.EvalSymlinks(path)
			if err == nil && target != path && filepath.Base(target) == "SKILL.md" {
				paths = append(paths, filepath.Dir(target))
			}
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

func manage(c *feature.Call) error {
	policy := Of(c.Agent())
	if c.Args != "" {
		mode, err := access.ParseMode(c.Args)
		if err == nil {
			err = SetMode(c.Agent(), mode)
		}
		if err == nil {
			c.Showf("The mode is %s, until pith exits.", mode.Label())
		}
		return err
	}
	rules := policy.InForce()
	rows := [][2]string{{"mode", policy.Mode().Label()}}
	for _, kind := range []access.Kind{access.Deny, access.Ask, access.Allow} {
		for _, rule := range *rules.List(kind) {
			rows = append(rows, [2]string{fmt.Sprintf("%s %s", kind, plain.Visible(rule.Text)), c.Path(rule.Source)})
		}
	}
	c.UI.Show(feature.Columns(rows))
	return nil
}
