package hooks

import "github.com/pith/pith/internal/core/secret"

// ExportedSecrets returns the secrets among the variables that hooks have exported to commands.
func (r *Runner) ExportedSecrets() (secrets []string) {
	for _, script := range r.exports.Range {
		secrets = append(secrets, secret.InText(script.(string))...)
	}
	return secrets
}
