package plan

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/permission/access"
)

// Feature has /plan, and puts the plan to the user.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "plan",
		Group: feature.GroupWork,
		Commands: []feature.Command{
			{
				Name:        "plan",
				Usage:       "[off|TASK]",
				Description: "Have the model plan, and change nothing",
				Run:         switchMode,
				Details:     feature.Details{Yields: true},
			},
		},
		Setup: setUp,
	}
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	return newHooks(Options{
		Policy:  permission.Of(agent),
		SetMode: func(mode access.Mode) error { return permission.SetMode(agent, mode) },
	}, agent.Session), nil
}

func switchMode(c *feature.Call) error {
	policy := permission.Of(c.Agent())
	planning := policy.Mode() == access.Plan
	if c.Args == "off" || c.Args == "" && planning {
		c.UI.Show("Plan mode is off.")
		return permission.SetMode(c.Agent(), policy.Base())
	}
	if err := permission.SetMode(c.Agent(), access.Plan); err != nil {
		return err
	}
	if c.Args != "" && c.Args != "on" {
		c.Result.Prompt = c.Args
		return nil
	}
	c.UI.Show("Plan mode is on: nothing is changed until you approve a plan. /plan turns it off.")
	return nil
}
