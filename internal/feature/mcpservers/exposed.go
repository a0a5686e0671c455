package mcpservers

import (
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/tool"
)

// exposed lets other tools call those of the servers. They need neither the search nor its wrapper for that.
func exposed(agent *feature.Agent) []feature.ExposedTool {
	tools := []feature.ExposedTool{
		{Tool: searchTool(), Exposure: feature.ModelOnly},
		{Tool: tool.Tool{Name: hub.CallName}, Exposure: feature.ModelOnly},
	}
	for _, t := range Of(agent).started.Load().Callable() {
		callable := feature.ExposedTool{Tool: t.Tool, Exposure: feature.Deferred, OutputSchema: t.OutputSchema}
		if t.Server != nil {
			callable.Namespace = namespaceOf(t.Server)
			callable.Namespace.Instructions = t.Server.Offer().Instructions
		}
		tools = append(tools, callable)
	}
	return tools
}

func toolSources(agent *feature.Agent) (sources []feature.ToolSource) {
	for _, server := range Of(agent).started.Load().Servers() {
		sources = append(sources, feature.ToolSource{Namespace: namespaceOf(server), Await: server.AwaitTools})
	}
	return sources
}

func namespaceOf(server *hub.Server) feature.Namespace {
	return feature.Namespace{Name: server.Namespace(), Aliases: []string{server.Name}, Description: server.Description}
}
