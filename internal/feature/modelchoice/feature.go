// Package modelchoice lets the user choose a model and its thinking level, and get a first model.
package modelchoice

import (
	"github.com/pith/pith/internal/feature"
)

// Feature has the commands about models.
func Feature() feature.Feature {
	return feature.Feature{
		Name:  "modelchoice",
		Group: feature.GroupModels,
		Commands: []feature.Command{
			{
				Name:        "model",
				Usage:       "[name]",
				Description: "Choose the model",
				Run:         chooseModel,
				Details:     feature.Details{Aliases: []string{"models"}},
			},
			{
				Name:        "thinking",
				Usage:       "[level]",
				Description: "Choose how hard the model thinks",
				Run:         chooseThinking,
				Details:     feature.Details{Aliases: []string{"effort", "reasoning-effort"}},
			},
			{
				Name:        "scoped-models",
				Description: "Choose the models to cycle through",
				Run:         scopedModels,
				Details:     feature.Details{NotForEditors: true},
			},
			{
				Name:        "local",
				Usage:       "[FILE|hf:REPO]",
				Description: "Run a model on this machine",
				Run:         useLocal,
			},
			{
				Name:        "llama",
				Usage:       "[load|unload ID]",
				Description: "Load and unload models on a llama.cpp router",
				Run:         manageRouter,
			},
		},
	}
}
