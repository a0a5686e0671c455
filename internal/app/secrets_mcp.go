package app

import (
	"context"
	"sync"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/mcp/hub"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// mcpSecretsWait is as long as a command may take to print a key.
const mcpSecretsWait = 10 * time.Second

// mcpSecretsExtension has the keys of MCP servers known before any text that could hold one is sent. The
// servers start in the background, and a key that a command prints is known only once that command has run.
func mcpSecretsExtension(next *current) pith.Extension {
	var known sync.Mutex
	isKnown := false
	await := func(ctx context.Context) error {
		known.Lock()
		defer known.Unlock()
		if isKnown {
			return nil
		}
		resolveMCPSecrets(ctx, next.servers)
		isKnown = ctx.Err() == nil
		return ctx.Err()
	}
	return pith.Extension{
		Name: "secrets",
		Setup: func(context.Context, *pith.Session) (pith.Hooks, error) {
			return pith.Hooks{
				BeforePrompt: func(ctx context.Context, _ *llm.Message) error { return await(ctx) },
				BeforeTool:   func(ctx context.Context, _ *tool.Call) error { return await(ctx) },
				RunShell: func(ctx context.Context, _ string, _ pith.ShellOptions) (*int, error) {
					return nil, await(ctx)
				},
			}, nil
		},
	}
}

// resolveMCPSecrets works out the variables and headers of servers, which notes the keys among them. A command's
// output is kept for a while, so it runs once for this and for the connection. The connection reports any failure.
func resolveMCPSecrets(ctx context.Context, servers []hub.Entry) {
	ctx, cancel := context.WithTimeout(ctx, mcpSecretsWait)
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
