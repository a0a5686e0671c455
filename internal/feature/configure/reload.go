package configure

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/feature"
)

func reload(c *feature.Call) error {
	c.UI.Busy("Reloading")
	if err := c.Sessions.Reload(c.Context()); err != nil {
		return err
	}
	c.UI.Show("Reloaded the configuration. " + Loaded(c.Project()))
	return nil
}

// Loaded names what a project adds to the prompt and the commands.
func Loaded(p *config.Project) string {
	var parts []string
	for _, file := range p.ContextFiles {
		name, err := filepath.Rel(p.Dir, file.Path)
		if err != nil || strings.HasPrefix(name, "..") {
			name = file.Path
		}
		parts = append(parts, name)
	}
	if p.SystemPrompt != "" {
		parts = append(parts, "a system prompt")
	}
	commands := len(slices.DeleteFunc(slices.Clone(p.Claude.Skills), func(s claude.SkillDefinition) bool { return s.Folder }))
	for _, kind := range []struct {
		count int
		noun  string
	}{
		{len(p.Skills) + len(p.Claude.Skills) - commands, "skill"}, {len(p.Templates), "template"}, {commands, "command"},
		{len(p.Claude.Agents), "agent"}, {len(p.Claude.Hooks), "hook"}, {len(p.Extensions), "extension"},
	} {
		if kind.count > 0 {
			parts = append(parts, plain.Count(kind.count, kind.noun))
		}
	}
	enabled := slices.DeleteFunc(slices.Clone(p.MCPServers), func(s config.MCPServer) bool { return s.Disabled })
	if len(enabled) > 0 {
		parts = append(parts, plain.Count(len(enabled), "MCP server"))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Loaded " + strings.Join(parts, ", ") + "."
}
