package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/wildcard"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/mcp/hub"
)

// OptionalTools returns the names of the tools that a user can add to the default ones.
func OptionalTools() []string {
	var names []string
	for _, t := range feature.AllTools(Features()) {
		if !t.Default && !t.Implied {
			names = append(names, t.Name)
		}
	}
	return names
}

// chooseTools applies the flags and the settings, and tells the user of each name that matches no tool.
func (a *App) chooseTools(agent *feature.Agent) error {
	var defaults, known []string
	for _, t := range feature.AllTools(a.Features) {
		if t.Default {
			defaults = append(defaults, t.Name)
		}
		if t.Withheld == nil || !t.Withheld(agent) {
			known = append(known, t.Name)
		}
	}
	known = append(known, agent.MoreTools...)
	choice, err := a.Tools.Choose(agent.Project.Settings.SelectTools(defaults))
	if err != nil {
		return err
	}
	agent.Choice = choice
	for _, pattern := range slices.Concat(choice.Wanted, choice.Excluded) {
		matches := slices.ContainsFunc(known, func(name string) bool { return wildcard.Match(pattern, name) })
		if !matches && !hub.IsToolName(pattern) {
			a.NotifyOnce(fmt.Sprintf("There is no tool %q; the tools are %s.", pattern, strings.Join(known, ", ")))
		}
	}
	return nil
}
