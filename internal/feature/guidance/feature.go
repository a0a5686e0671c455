package guidance

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/tool/output"
)

// Feature gives the instructions, and has /memory and /init.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "guidance",
		Group: feature.GroupContext,
		Commands: []feature.Command{
			{
				Name:        "memory",
				Description: "Show which instructions are loaded",
				Run:         listMemory,
				Details:     feature.Details{Yields: true},
			},
			{
				Name:        "init",
				Description: "Have the model write this project's instructions",
				Run:         initProject,
				Details:     feature.Details{Yields: true},
			},
		},
		Subagents: true,
		Setup:     setUp,
	}
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	setup := agent.Project.Claude
	isHidden := func(file claude.InstructionFile) bool { return agent.Sandbox.Hides(context.Background(), file.Path) }
	opts := Options{
		Loaded: hooks.Of(agent).Loaded,
		For: func(name string) []claude.InstructionFile {
			files := slices.DeleteFunc(setup.For(name), isHidden)
			agent.Host.NotifyOnce(setup.TakeNotices()...)
			return files
		},
	}
	if agent.Parent == nil {
		opts.Opening = setup.Memory
	}
	return newHooks(opts, agent.Session), nil
}

func listMemory(c *feature.Call) error {
	var rows [][2]string
	for _, file := range c.Project().ContextFiles {
		rows = append(rows, [2]string{output.Size(int64(len(file.Content))), c.Path(file.Path)})
	}
	for _, file := range c.Project().Claude.Memory() {
		rows = append(rows, [2]string{output.Size(int64(len(file.Content))), c.Path(file.Path)})
	}
	c.UI.Show(cmp.Or(feature.Columns(rows), "No instructions are loaded. /init has the model write some."))
	return nil
}

const initPrompt = "Study this project, and write AGENTS.md in its root for agents that will work here. " +
	"If it or a CLAUDE.md exists, improve that file instead. " +
	"Give the commands that build, test and lint, also for one test; the layout that takes several files to grasp; " +
	"and the conventions that the code does not show. " +
	"Take over what matters from the README and from other agents' rule files. " +
	"Check each command, leave out general advice, and stay under 100 lines.\n\n"

func initProject(c *feature.Call) error {
	c.Result.Prompt = strings.TrimSpace(initPrompt + c.Args)
	return nil
}
