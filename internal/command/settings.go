package command

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature/skill"
)

// setting is a row of /settings.
type setting struct {
	key, meaning string
	value        any
	choices      []any
}

func choices[T any](values ...T) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list
}

func listSettings(s config.Settings, themes []string) []setting {
	d := s.Display
	onOff := choices(false, true)
	modes := choices("one-at-a-time", "all")
	oldThinking := "keep"
	if s.TemplateThinking {
		oldThinking = "template"
	}
	return []setting{
		{"theme", "Colours", cmp.Or(d.Theme, "system"), choices(themes...)},
		{"hideThinkingBlock", "Show only how long the model thought", d.HideThinking, onOff},
		{"tokenCountBase", "Tokens in one k", d.TokenCountBase, choices(1024, 1000)},
		{"wrapLines", "Break lines at words; copies get the breaks", d.WrapLines, onOff},
		{"padLines", "Margins, and lines filled to the edge", d.PadLines, onOff},
		{"messageBackground", "A background for prompts and tool calls", d.MessageBackground, onOff},
		{"messageSeparator", "A band above and below prompts and tool calls", d.MessageSeparator, onOff},
		{"notifyAfterSeconds", "Announce the end of a run this long; 0 for never", d.NotifyAfterSeconds, choices(30, 120, 600, 0, 10)},
		{"quietStartup", "No greeting", d.Quiet, onOff},
		{"doubleEscapeAction", "What Esc twice opens", d.DoubleEscape, choices("tree", "fork", "none")},
		{"treeFilterMode", "What /tree shows at first", d.TreeFilter, choices(config.TreeFilters...)},
		{"steeringMode", "Steering messages in one turn", s.SteeringMode, modes},
		{"followUpMode", "Follow-ups in one turn", s.FollowUpMode, modes},
		{"compaction.enabled", "Summarize when the window is nearly full", s.Compaction.Enabled, onOff},
		{"cacheWarming", "Have a local server read the history while you type", map[bool]string{false: "idle", true: "off"}[d.NoWarming], choices("idle", "off")},
		{"oldThinking", "Keep earlier thinking, or let the template drop it", oldThinking, choices("keep", "template")},
		{"retry.enabled", "Retry what can heal", s.Retry.Enabled, onOff},
		{"loopBreaker.enabled", "Stop a model that repeats itself", s.LoopBreaker.Enabled, onOff},
		{"defaultProjectTrust", "Load the files of a new project", s.DefaultProjectTrust, choices("ask", "always", "never")},
	}
}

func (c *call) settings() error {
	terminal, ok := c.ui.(Terminal)
	if !ok {
		return errNeedsTerminal
	}
	themes := terminal.Themes()
	for picker := (Picker{Title: "Settings", Verb: "change"}); ; {
		settings := listSettings(c.app.Settings(), themes)
		picker.Items = nil
		for _, s := range settings {
			picker.Items = append(picker.Items, Item{
				Label:  fmt.Sprintf("%-19s  %v", s.key, s.value),
				Detail: s.meaning,
			})
		}
		pick, err := c.ui.Pick(c.ctx, picker)
		if err != nil {
			return err
		}
		picker.Start = pick.Index
		picker.Query = pick.Query
		s := settings[pick.Index]
		next := s.choices[(slices.Index(s.choices, s.value)+1)%len(s.choices)]
		if err := c.app.SaveSetting(next, strings.Split(s.key, ".")...); err != nil {
			return err
		}
		if listSettings(c.app.Settings(), themes)[pick.Index].value != next {
			c.showf("%s is saved, but this project's .pi/settings.json overrides it.", s.key)
		}
	}
}

func (c *call) reload() error {
	c.ui.Busy("Reloading")
	if err := c.app.Reload(c.ctx); err != nil {
		return err
	}
	c.ui.Show("Reloaded the configuration. " + Loaded(c.app.Project()))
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
	commands := len(slices.DeleteFunc(slices.Clone(p.Claude.Skills), func(s skill.Skill) bool { return s.Folder }))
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
