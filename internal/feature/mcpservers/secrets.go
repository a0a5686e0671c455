package mcpservers

import (
	"context"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// secretsWait is as long as a command may take to print a key.
const secretsWait = 10 * time.Second

// SecretsFeature has the keys of MCP servers known before any text that could hold one is sent, and so must come first
// in the list. The servers start in the background, and a key that a command prints is known only once that command has run.
func SecretsFeature() feature.Feature { return feature.Feature{Name: "secrets", Setup: awaitSecrets} }

func awaitSecrets(_ context.Context, agent *feature.Agent) (pith.Hooks, error) {
	servers := Of(agent)
	var mu sync.Mutex
	known := false
	await := func(ctx context.Context) error {
		mu.Lock()
		defer mu.Unlock()
		if known {
			return nil
		}
		resolveSecrets(ctx, servers.started.Load().entries)
		known = ctx.Err() == nil
		return ctx.Err()
	}
	return pith.Hooks{
		BeforePrompt: func(ctx context.Context, _ *llm.Message) error { return await(ctx) },
		BeforeTool:   func(ctx context.Context, _ *tool.Call) error { return await(ctx) },
		RunShell:     func(ctx context.Context, _ string, _ pith.ShellOptions) (*int, error) { return nil, await(ctx) },
	}, nil
}

// resolveSecrets works out the variables and headers of servers, which notes the keys among them. A command's
// output is kept for a while, so it runs once for this and for the connection. The connection reports any failure.
func resolveSecrets(ctx context.Context, servers []hub.Entry) {
	ctx, cancel := context.WithTimeout(ctx, secretsWait)
	defer cancel()
	var resolving sync.WaitGroup
	for _, server := range servers {
		resolving.Go(func() {
			if server.Config.URL == "" {
				_, _ = server.Config.Env(ctx)
			} else {
				_, _ = server.Config.Headers(ctx)
			}
		})
	}
	resolving.Wait()
}
