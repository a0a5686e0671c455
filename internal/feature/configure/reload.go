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
	addCount := func(count int, noun string) {
		if count > 0 {
			parts = append(parts, plain.Count(count, noun))
		}
	}
	// In Claude Code's format, a skill has a folder of its own, and a command does not.
	commands := slices.DeleteFunc(slices.Clone(p.Claude.Skills), func(s claude.SkillDefinition) bool { return s.Folder })
	servers := slices.DeleteFunc(slices.Clone(p.MCPServers), func(s config.MCPServer) bool { return s.Disabled })
	addCount(len(p.Skills)+len(p.Claude.Skills)-len(commands), "skill")
	addCount(len(p.Templates), "template")
	addCount(len(commands), "command")
	addCount(len(p.Claude.Agents), "agent")
	addCount(len(p.Claude.Hooks), "hook")
	addCount(len(p.Extensions), "extension")
	addCount(len(servers), "MCP server")
	if len(parts) == 0 {
		return ""
	}
	return "Loaded " + strings.Join(parts, ", ") + "."
}
