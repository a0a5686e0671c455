// Package accounts signs in to providers, and stores their keys.
package accounts

import (
	"github.com/pith/pith/internal/feature"
)

// Feature has /login and /logout.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "accounts",
		Group: feature.GroupModels,
		Commands: []feature.Command{
			{
				Name:        "login",
				Usage:       "[provider]",
				Description: "Sign in to a provider, or store its API key",
				Run:         login,
				Details:     feature.Details{Aliases: []string{"connect", "auth"}},
			},
			{
				Name:        "logout",
				Usage:       "[provider]",
				Description: "Remove what /login has stored",
				Run:         logout,
			},
		},
	}
}
