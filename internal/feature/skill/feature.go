package skill

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// Feature has the tool skill, and a command for each of Claude Code's commands and skills.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "skill",
		Subagents: true,
		Tools:     []feature.Tool{{Tool: declared(), Needed: feature.Always, Implied: true}},
		Setup:     setUp,
	}
}

// declared makes the tool known. The extension brings it, if there are skills for the model.
func declared() tool.Tool {
	t := new(Registry).tool()
	t.Run = nil
	return t
}

func setUp(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	setup := agent.Project.Claude
	registry := &Registry{Options: Options{
		Skills:     setup.Skills,
		Policy:     permission.Of(agent),
		Hooks:      hooks.Of(agent),
		Home:       agent.Host.User.Home,
		NoShell:    setup.NoSkillShell,
		NoTool:     !agent.Offers(ToolName),
		OfSubagent: agent.Parent != nil,
		Mask:       func(text string) string { return secret.Mask(text, agent.Options.Secrets()) },
		Fork: func(ctx context.Context, s claude.SkillDefinition, text string, progress func(tool.Result)) (string, error) {
			return fork(ctx, subagent.Of(agent), s, text, progress)
		},
		Model: func(ctx context.Context, name string) (llm.Model, llm.Provider) {
			if open := agent.ModelNamed(ctx, name); open != agent.Model() {
				return open.Model, open.Provider
			}
			return llm.Model{}, nil
		},
	}}
	own := registry.attach(agent.Session)
	own.Commands = func() []pith.Command { return commands(agent.Host, registry) }
	return own, nil
}

func commands(host *feature.Host, registry *Registry) []pith.Command {
	var list []pith.Command
	for _, s := range registry.Skills {
		if !s.ForUser {
			continue
		}
		list = append(list, host.Command(feature.Command{
			Name:        s.Name,
			Usage:       s.Hint,
			Description: s.Description,
			Details:     detailsOf(s),
			Run: func(c *feature.Call) (err error) {
				c.UI.Busy("Running /" + s.Name)
				c.Result.Prompt, err = registry.Prompt(c.Context(), s, c.Args)
				return err
			},
		}))
	}
	return list
}

func detailsOf(s claude.SkillDefinition) feature.Details {
	details := feature.Details{
		Origin: feature.Template,
		Source: config.Source{Path: s.Path, Source: "auto", Scope: "user", Origin: "top-level"},
	}
	if s.Root != "" {
		details.Source.Scope = "project"
	}
	if s.Folder {
		details.Origin = feature.Skill
	}
	return details
}

// fork implements [Options.Fork].
func fork(ctx context.Context, team *subagent.Team, s claude.SkillDefinition, text string, progress func(tool.Result)) (string, error) {
	definition, err := team.Find(s.Fork)
	if err != nil {
		return "", err
	}
	definition.Model = cmp.Or(s.Model, definition.Model)
	definition.Effort = cmp.Or(s.Effort, definition.Effort)
	definition.Hooks = slices.Concat(definition.Hooks, s.Hooks)
	result := team.RunInCall(ctx, []subagent.Job{{Agent: definition, Task: text, Limit: s.Limit}}, false, progress)
	if result.IsError {
		return "", errors.New(result.Content.Text())
	}
	return result.Content.Text(), nil
}
