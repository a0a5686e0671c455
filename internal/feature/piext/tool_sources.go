package piext

import (
	"context"

	"github.com/pith/pith/internal/feature"
)

// toolSources implements [feature.Feature.ToolSources], with the namespaces that extensions have declared pending.
func toolSources(agent *feature.Agent) (sources []feature.ToolSource) {
	set := setOf(agent)
	for _, namespace := range set.Registered().Pending {
		await := func(ctx context.Context) error {
			return set.call(ctx, request{method: "awaitNamespace", params: object{"name": namespace.Name}})
		}
		sources = append(sources, feature.ToolSource{Namespace: namespace, Await: await})
	}
	return sources
}
