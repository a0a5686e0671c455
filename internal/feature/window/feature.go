// Package window shows what fills the context window and what the server has reused, and makes room.
package window

import (
	"github.com/pith/pith/internal/feature"
)

// Feature has /compact, /context and /cache.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "window",
		Group: feature.GroupContext,
		Commands: []feature.Command{
			{
				Name:        "compact",
				Usage:       "[N] [20K] [focus]",
				Description: "Summarize the older messages",
				Run:         feature.WhenIdle(compact),
				Details:     feature.Details{Aliases: []string{"compress", "summarize"}},
			},
			{
				Name:        "context",
				Usage:       "[full]",
				Description: "Show what fills the window",
				Run:         showContext,
				Details:     feature.Details{Aliases: []string{"tokens"}},
			},
			{
				Name:        "cache",
				Usage:       "[N]",
				Description: "Show what recent requests reused, and why not",
				Run:         showCache,
			},
		},
	}
}
