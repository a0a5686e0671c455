// Package configure lets the user change settings, trust a project, and have the configuration read again.
package configure

import (
	"github.com/pith/pith/internal/feature"
)

// Feature has the commands about the configuration.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "configure",
		Group: feature.GroupSetup,
		Commands: []feature.Command{
			{
				Name:        "settings",
				Description: "Change settings",
				Run:         editSettings,
				Details:     feature.Details{NotForEditors: true, Aliases: []string{"config", "theme", "themes"}},
			},
			{
				Name:        "vim",
				Usage:       "[on|off]",
				Description: "Turn Vim's keys on or off",
				Run:         switchVim,
				Details:     feature.Details{Yields: true, NotForEditors: true},
			},
			{
				Name:        "trust",
				Usage:       "[yes|no]",
				Description: "Decide whether this project's files are loaded",
				Run:         askTrust,
			},
			{
				Name:        "reload",
				Description: "Read settings, instructions, skills and themes again",
				Run:         reload,
			},
			{
				Name:        "output-style",
				Usage:       "[NAME]",
				Description: "Choose how the model answers",
				Run:         chooseStyle,
				Details:     feature.Details{Yields: true},
			},
		},
	}
}
