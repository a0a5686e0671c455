package statusline

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/hooks"
)

// Feature shows the status line below the editor.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "statusline",
		Setup: setUp,
	}
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	setup := agent.Project.Claude
	if setup.StatusLine == nil || !agent.Host.Interactive || setup.NoHooks {
		return pith.Hooks{}, nil
	}
	return start(Options{
		Setting:  *setup.StatusLine,
		Launcher: hooks.LauncherFor(agent),
		Log:      agent.Log,
		Version:  agent.Host.Version,
		Style:    setup.Style,
		Show: func(lines []string) {
			agent.Host.Show(feature.Panel{Key: "statusLine", Place: feature.Below, Lines: lines})
		},
	}, agent.Session), nil
}
