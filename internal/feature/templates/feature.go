// Package templates makes slash commands of the prompt templates and skills in Pi's format.
package templates

import (
	"context"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
)

// Feature has a command for each template and each skill.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "templates",
		Setup: setUp,
	}
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	return pith.Hooks{Commands: func() []pith.Command { return commands(agent.Host) }}, nil
}

// commands reads the host's project, to which an extension may add files while the session runs.
func commands(host *feature.Host) []pith.Command {
	project := host.Project()
	var list []pith.Command
	for _, template := range project.Templates {
		list = append(list, host.Command(feature.Command{
			Name:        template.Name,
			Usage:       template.ArgumentHint,
			Description: template.Description,
			Details:     feature.Details{Origin: feature.Template, Source: template.Source},
			Run: func(c *feature.Call) error {
				c.Result.Prompt = template.Expand(c.Args)
				return nil
			},
		}))
	}
	for _, skill := range project.Skills {
		list = append(list, host.Command(feature.Command{
			Name:        "skill:" + skill.Name,
			Description: skill.Description,
			Details:     feature.Details{Origin: feature.Skill, Source: skill.Source, Unlisted: !project.Settings.EnableSkillCommands},
			Run: func(c *feature.Call) (err error) {
				c.Result.Prompt, err = skill.Expand(c.Args)
				return err
			},
		}))
	}
	return list
}
