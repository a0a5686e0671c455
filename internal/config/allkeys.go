package config

import (
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/config/jsonfile"
)

// Secrets returns the keys and tokens that auth.json and models.json have now,
// Pi's included. It runs no command, and passes over what it cannot read.
func (u *User) Secrets() []string {
	var secrets []string
	collect := func(entries jsonfile.Value, fields ...string) {
		for _, entry := range entries.Fields() {
			for _, field := range fields {
				if text := entry.Get(field).Text(); !strings.HasPrefix(text, "!") {
					value, _ := interpolate(text, u.envBeneath(readVariables(entry)))
					secrets = append(secrets, value)
				}
			}
		}
	}
	for _, dir := range u.dirs() {
		if f, err := jsonfile.Read(filepath.Join(dir, authFile)); err == nil {
			collect(f.Root(), "key", "access", "refresh")
		}
		if f, err := jsonfile.Read(filepath.Join(dir, "models.json")); err == nil {
			collect(f.Root().Get("providers"), "apiKey")
		}
	}
	if f, err := jsonfile.Read(filepath.Join(u.Dir, mcpTokensFile)); err == nil {
		collect(f.Root(), "access", "refresh", "clientSecret")
	}
	return secrets
}
