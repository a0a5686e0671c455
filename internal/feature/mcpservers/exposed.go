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
		tools = append(tools, feature.ExposedTool{
			Tool:         t.Tool,
			Exposure:     feature.Deferred,
			Namespace:    namespaceOf(t.Server),
			OutputSchema: t.OutputSchema,
		})
	}
	return tools
}

func namespaceOf(server *hub.Server) feature.Namespace {
	if server == nil {
		return feature.Namespace{}
	}
	return feature.Namespace{
		Name:         server.Namespace(),
		Aliases:      []string{server.Name},
		Description:  server.Description,
		Instructions: server.Offer().Instructions,
	}
}
