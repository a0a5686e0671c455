// Package coretools offers the tools of the package tool, which read and change files and run commands.
package coretools

import (
	"slices"
	"sync"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/tool"
)

// Feature has read, bash, edit, write, grep, find and ls. It mends the names and paths of calls, so it must come before the features that judge them.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "coretools",
		Subagents: true,
		Tools:     tools(),
		Setup:     setUp,
	}
}

var tools = sync.OnceValue(func() []feature.Tool {
	return []feature.Tool{
		{Tool: tool.Read(tool.ReadOptions{}), For: read, Default: true, Leading: true},
		{Tool: tool.Bash(), For: bash, Default: true, Leading: true},
		{Tool: tool.Edit(), Default: true, Leading: true},
		{Tool: tool.Write(), Default: true, Leading: true},
		{Tool: tool.Grep(), Needed: maySearch, Leading: true},
		{Tool: tool.Find(), Needed: maySearch, Leading: true},
		{Tool: tool.Ls(), Needed: maySearch, Leading: true},
	}
})

// Has reports whether a tool is one of this feature's.
func Has(name string) bool {
	return slices.ContainsFunc(tools(), func(t feature.Tool) bool { return t.Name == name })
}

func read(agent *feature.Agent) tool.Tool {
	return tool.Read(tool.ReadOptions{KeepImageSize: !agent.Project.Settings.Images.AutoResize})
}

func bash(agent *feature.Agent) tool.Tool {
	if tasks.HasBackground(agent) {
		return tasks.Bash()
	}
	return tool.Bash()
}

// maySearch lets a subagent with a list of its own have the search tools, if the user's session can read.
func maySearch(agent *feature.Agent, _ string) bool { return agent.HasToolList && agent.Wants("read") }
