package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/wildcard"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature/executor"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/question"
	"github.com/pith/pith/internal/feature/skill"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/feature/todo"
	"github.com/pith/pith/internal/feature/web"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/tool"
)

// ToolOptions are the flags that choose the tools.
type ToolOptions struct {
	// Select holds names and patterns that replace the defaults, or else only
	// +name and -name, which change them.
	Select  []string
	Exclude []string
	// NoDefaults starts without the built-in tools, and None without any.
	NoDefaults, None bool
}

// toolChoice is what the flags and the settings make of the tools.
type toolChoice struct {
	wanted, excluded []string
	// closed says that an extension's tools are on only if they are wanted.
	closed bool
}

func isChange(name string) bool { return strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") }

func (o ToolOptions) choose(settings config.Settings) (toolChoice, error) {
	choice := toolChoice{excluded: slices.Clip(o.Exclude), closed: o.None}
	if len(o.Select) > 0 && !slices.ContainsFunc(o.Select, isChange) {
		choice.wanted = o.Select
		choice.closed = true
		return choice, nil
	}
	if !o.NoDefaults && !o.None {
		choice.wanted = settings.SelectTools([]string{"read", "bash", "edit", "write"})
	}
	for _, change := range o.Select {
		if !isChange(change) {
			return choice, errors.New("--tools takes either plain names, or only +name and -name; not both")
		}
		name := change[1:]
		if change[0] == '-' {
			choice.excluded = append(choice.excluded, name)
			continue
		}
		choice.wanted = append(choice.wanted, name)
		choice.excluded = slices.Concat(o.Exclude, slices.DeleteFunc(choice.excluded[len(o.Exclude):], func(other string) bool { return other == name }))
	}
	return choice, nil
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return wildcard.Match(pattern, name) })
}

// names reports whether a tool is on by its name.
func (c toolChoice) names(name string) bool {
	return matchesAny(c.wanted, name) && !matchesAny(c.excluded, name)
}

// allows reports whether a tool that the configuration needs is on.
func (c toolChoice) allows(name string) bool {
	return c.names(name) || !c.closed && !matchesAny(c.excluded, name)
}

// forMCP follows Pi: a list of tools leaves those of MCP to be found if it names
// the search, and narrows them only if it names some.
func (c toolChoice) forMCP(hidden func(name string) bool) hub.Selection {
	narrows := c.closed && slices.ContainsFunc(c.wanted, func(name string) bool { return strings.HasPrefix(name, "mcp__") })
	return hub.Selection{
		Undeclared: func(name string) bool { return !c.allows(name) },
		Excluded: func(name string) bool {
			switch {
			case matchesAny(c.excluded, name), hidden(name):
				return true
			case name == "tool_search":
				return matchesAny(c.excluded, "mcp__") || !c.allows(name) && !c.names("codemode") && !narrows
			}
			return narrows && !c.names(name)
		},
	}
}

// background is no tool, but the name of bash's background commands. They are on unless it is excluded, and naming it brings task_stop.
const background = "background"

// optional are the tools besides the four that are on by default.
func optional() []string {
	return []string{"grep", "find", "ls", web.FetchName, web.SearchName, todo.Name, question.Name, subagent.ToolName, skill.ToolName, background, "task_stop"}
}

func (f *Features) noteUnknownTools() {
	names := append([]string{"read", "bash", "edit", "write"}, optional()...)
	if f.app.Env(executor.URLVariable) != "" && !f.app.NoExtensions {
		names = append(names, executor.ToolNames()...)
	}
	for _, t := range f.extensions.Registered().Tools {
		names = append(names, t.Name)
	}
	for _, pattern := range slices.Concat(f.choice.wanted, f.choice.excluded) {
		switch {
		case pattern == "codemode":
			f.app.tellOnce("pith has no codemode tool; the model finds MCP tools with tool_search.")
		case !hub.IsToolName(pattern) && !slices.ContainsFunc(names, func(name string) bool { return wildcard.Match(pattern, name) }):
			f.app.tellOnce(fmt.Sprintf("There is no tool %q; the tools are %s.", pattern, strings.Join(names, ", ")))
		}
	}
}

// offers reports whether a tool is on: by its name, or because the configuration needs it.
func (f *Features) offers(name string) bool {
	setup := f.project.Claude
	switch {
	case f.choice.names(name):
		return true
	case !f.choice.allows(name):
		return false
	case name == "task_stop":
		return f.offers(background) || f.offers(subagent.ToolName)
	case name == skill.ToolName, strings.HasPrefix(name, "executor_"), name == subagent.ToolName && len(setup.Agents) > 0:
		return true
	case name == web.FetchName || name == web.SearchName:
		return f.box == nil && f.isListed(name) // they would be a way out of a sandbox
	}
	return (name == todo.Name || name == question.Name || name == subagent.ToolName) && f.isListed(name)
}

// isListed reports whether a rule, a command or an agent allows a tool by its name.
func (f *Features) isListed(name string) bool {
	setup := f.project.Claude
	rules := slices.Clone(setup.Permissions.Allow)
	for _, s := range setup.Skills {
		rules = append(rules, s.Limit.Allowed...)
	}
	for _, a := range setup.Agents {
		rules = append(rules, a.Limit.Allowed...)
	}
	return slices.ContainsFunc(rules, func(r permission.Rule) bool { return r.Names(name) })
}

// offersTo returns which tools an agent has. One with a list of its own can also search, if the user's session can read.
func (f *Features) offersTo(ag *agent, listed []permission.Rule) func(string) bool {
	return func(name string) bool {
		switch {
		case ag.Policy.Hides(name), ag.depth > 0 && (name == question.Name || name == "task_stop"), ag.depth == subagent.MaxDepth && name == subagent.ToolName:
			return false
		case ag.depth > 0 && (name == "write" || name == "edit") && ag.Policy.ReadsOnly():
			return false
		case listed != nil && (name == "grep" || name == "find" || name == "ls"):
			return f.offers(name) || f.offers("read") && f.choice.allows(name)
		}
		return f.offers(name)
	}
}

// hasBackground reports whether bash has background commands. A list of tools need not name them.
func (f *Features) hasBackground() bool {
	if f.choice.names(background) {
		return true
	}
	return !matchesAny(f.choice.excluded, background) && !f.project.Settings.RemovesTool(background)
}

// tools returns all that need no extension, in an order that does not depend on
// how they were named, since it is part of the cached prompt.
func (f *Features) tools(ag *agent) []tool.Tool {
	settings := f.project.Settings
	bash := tool.Bash()
	if f.hasBackground() {
		bash = tasks.Bash()
	}
	return []tool.Tool{
		tool.Read(tool.ReadOptions{KeepImageSize: !settings.Images.AutoResize}), bash, tool.Edit(), tool.Write(), tool.Grep(), tool.Find(), tool.Ls(),
		web.Fetch(web.Network{}), web.Search(f.web, settings.SearXNG), ag.Team.Tool(), f.Tasks.StopTool(),
		question.Tool(func(ctx context.Context, q pith.Question) (string, error) { return ag.session.Ask(ctx, q) }),
	}
}
