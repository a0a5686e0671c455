// Package sessions lets the user start, find, copy and name sessions.
package sessions

import (
	"github.com/pith/pith/internal/feature"
)

// Feature has the commands about whole sessions.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "sessions",
		Group: feature.GroupSessions,
		Commands: []feature.Command{
			{
				Name:        "new",
				Description: "Start a new session",
				Run:         newSession,
				Details:     feature.Details{NotForEditors: true, Aliases: []string{"clear", "reset"}},
			},
			{
				Name:        "resume",
				Usage:       "[search]",
				Description: "Go on with another session",
				Run:         resume,
				Details:     feature.Details{NotForEditors: true, Aliases: []string{"sessions"}},
			},
			{
				Name:        "clone",
				Description: "Go on in a copy of this session",
				Run:         clone,
				Details:     feature.Details{NotForEditors: true, Aliases: []string{"branch"}},
			},
			{
				Name:        "name",
				Usage:       "[name]",
				Description: "Name this session",
				Run:         nameSession,
				Details:     feature.Details{Aliases: []string{"rename"}},
			},
			{
				Name:        "session",
				Description: "Show this session's file, tokens and cost",
				Run:         showSession,
				Details:     feature.Details{Aliases: []string{"status", "cost", "usage", "stats"}},
			},
			{
				Name:        "import",
				Usage:       "FILE",
				Description: "Go on with a copy of a session file",
				Run:         importSession,
				Details:     feature.Details{NotForEditors: true},
			},
		},
	}
}
