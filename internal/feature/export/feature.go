// Package export saves a session as a web page or as a session file, with or without its secrets, and shares it as a gist.
package export

import (
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
)

// Feature has /export and /share.
func Feature() feature.Feature {
	return feature.Feature{
		Name:     "export",
		Group:    feature.GroupSessions,
		Settings: []config.Descriptor{shareDestination},
		Commands: []feature.Command{
			{
				Name:        "export",
				Usage:       "[--redact] [FILE]",
				Description: "Save this session as HTML, or as FILE.jsonl",
				Run:         runExport,
			},
			{
				Name:        "share",
				Usage:       shareUsage,
				Description: "Upload this session as a secret gist, redacted and after you have seen it",
				Run:         runShare,
				Details:     feature.Details{Yields: true},
			},
		},
	}
}
