package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/internal/wildcard"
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
		choice.wanted, choice.closed = o.Select, true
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
func (c toolChoice) forMCP() hub.Selection {
	narrows := c.closed && slices.ContainsFunc(c.wanted, func(name string) bool { return strings.HasPrefix(name, "mcp__") })
	return hub.Selection{
		Undeclared: func(name string) bool { return !c.allows(name) },
		Excluded: func(name string) bool {
			switch {
			case matchesAny(c.excluded, name):
				return true
			case name == "tool_search":
				return matchesAny(c.excluded, "mcp__") || !c.allows(name) && !c.names("codemode") && !narrows
			}
			return narrows && !c.names(name)
		},
	}
}

// builtInTools returns the chosen tools in an order that does not depend on how
// they were named, since it is part of the cached prompt. Others are the names of extensions' tools.
func (a *App) builtInTools(settings config.Settings, choice toolChoice, others []string) []tool.Tool {
	all := []tool.Tool{
		tool.Read(tool.ReadOptions{KeepImageSize: !settings.Images.AutoResize}),
		tool.Bash(), tool.Edit(), tool.Write(), tool.Grep(), tool.Find(), tool.Ls(),
	}
	var names []string
	for _, t := range all {
		names = append(names, t.Name)
	}
	names = append(names, others...)
	for _, pattern := range slices.Concat(choice.wanted, choice.excluded) {
		switch {
		case pattern == "codemode":
			a.tellOnce("pith has no codemode tool; the model finds MCP tools with tool_search.")
		case !hub.IsToolName(pattern) && !slices.ContainsFunc(names, func(name string) bool { return wildcard.Match(pattern, name) }):
			a.tellOnce(fmt.Sprintf("There is no tool %q; the tools are %s.", pattern, strings.Join(names, ", ")))
		}
	}
	return slices.DeleteFunc(all, func(t tool.Tool) bool { return !choice.names(t.Name) })
}
