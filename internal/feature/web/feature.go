package web

import (
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/tool"
)

// searxngAddress names a SearXNG for web_search to ask.
var searxngAddress = config.Setting[string]{Key: "webSearch.searxng", UserOnly: true, Read: config.ReadBaseURL}

// Feature has web_fetch and web_search.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "web",
		Settings:  []config.Descriptor{searxngAddress},
		Subagents: true,
		Tools: []feature.Tool{
			{Tool: Fetch(Network{}), For: fetchFor, Needed: isListedOnHost, Leading: true},
			{Tool: Search(nil, ""), For: searchFor, Needed: isListedOnHost, Leading: true},
		},
	}
}

// fetchFor gives each agent a tool of its own, since the tool keeps the pages that it has fetched.
func fetchFor(*feature.Agent) tool.Tool { return Fetch(Network{}) }

func searchFor(agent *feature.Agent) tool.Tool {
	return Search(agent.HTTP, searxngAddress.In(agent.Project.Settings))
}

// isListedOnHost lets no rule turn the tools on under a sandbox, since they would be a way out of it.
func isListedOnHost(agent *feature.Agent, name string) bool {
	return agent.Sandbox == nil && permission.IsListed(agent, name)
}
