package server

import (
	"cmp"
	"context"
)

// lmStudio is LM Studio.
func lmStudio() Traits {
	return Traits{
		Kind:          "lmstudio",
		Provider:      "lmstudio",
		Warms:         true,
		TakesSchema:   true,
		LoadsOnDemand: true,
		Overflow:      Cuts,
		WindowRemedy:  "Load the model in LM Studio with a greater context length.",

		thinking:  fieldThinking(),
		recognize: recognizeLMStudio,
		describe:  describeLMStudio,
	}
}

// lmStudioOptions has the thinking settings of each model that LM Studio lists any for.
type lmStudioOptions map[string][]string

func recognizeLMStudio(ctx context.Context, s *Server, _ listing, info *Info) bool {
	var library struct {
		Models []struct {
			Key       string `json:"key"`
			Type      string `json:"type"`
			Instances []struct {
				ID     string `json:"id"`
				Config struct {
					Window int `json:"context_length"`
				} `json:"config"`
			} `json:"loaded_instances"`
			Capabilities struct {
				Vision    bool `json:"vision"`
				Reasoning struct {
					Options []string `json:"allowed_options"`
				} `json:"reasoning"`
			} `json:"capabilities"`
		} `json:"models"`
	}
	if s.ask(ctx, "/api/v1/models", nil, &library) != nil || len(library.Models) == 0 || library.Models[0].Key == "" {
		return false
	}
	options := lmStudioOptions{}
	*info = Info{details: options}
	for _, m := range library.Models {
		if m.Type == "embedding" {
			continue
		}
		options[m.Key] = m.Capabilities.Reasoning.Options
		for _, instance := range m.Instances {
			id := cmp.Or(instance.ID, m.Key)
			options[id] = options[m.Key]
			info.Models = append(info.Models, Offer{
				ID:     id,
				Loaded: true,
				Window: instance.Config.Window,
				Vision: m.Capabilities.Vision,
			})
		}
		if len(m.Instances) == 0 {
			info.Models = append(info.Models, Offer{ID: m.Key, Vision: m.Capabilities.Vision})
		}
	}
	return true
}

func describeLMStudio(_ context.Context, s *Server, offer Offer, p *Profile) {
	options, _ := s.Known().details.(lmStudioOptions)
	if len(options[offer.ID]) > 0 {
		p.described = true
		p.Thinking.addOptions(options[offer.ID])
	}
}
