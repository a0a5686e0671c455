package hooks

import (
	"context"
	"strings"

	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/sandbox"
)

// Exporting returns a sandbox whose commands start with what the hooks of the session's start have exported.
func (r *Runner) Exporting(box sandbox.Sandbox) sandbox.Sandbox {
	var scripts []string
	for _, h := range r.List() {
		if script, ok := r.exports.Load(identity(h)); ok && h.Event == claude.OnSessionStart {
			scripts = append(scripts, script.(string)+"\n")
		}
	}
	if scripts == nil {
		return box
	}
	return prefixedSandbox{box, strings.Join(scripts, "")}
}

// prefixedSandbox is a sandbox that runs a script before each command.
type prefixedSandbox struct {
	sandbox.Sandbox
	prefix string
}

func (p prefixedSandbox) Run(ctx context.Context, command sandbox.Command) (int, error) {
	command.Script = p.prefix + command.Script
	return p.Sandbox.Run(ctx, command)
}

// ExportedSecrets returns the secrets among the variables that hooks have exported to commands.
func (r *Runner) ExportedSecrets() (secrets []string) {
	for _, script := range r.exports.Range {
		secrets = append(secrets, secret.InText(script.(string))...)
	}
	return secrets
}
