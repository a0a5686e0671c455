// Package export saves a session as a web page or as a session file, with or without its secrets.
package export

import (
	"github.com/pith/pith/internal/feature"
)

// Feature has /export.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "export",
		Group: feature.GroupSessions,
		Commands: []feature.Command{
			{
				Name:        "export",
				Usage:       "[--redact] [FILE]",
				Description: "Save this session as HTML, or as FILE.jsonl",
				Run:         runExport,
			},
		},
	}
}
