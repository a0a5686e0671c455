package config

import (
	"maps"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// Settings are the merged settings.json files, with defaults filled in.
type Settings struct {
	DefaultProvider      string
	DefaultModel         string
	DefaultThinkingLevel llm.ThinkingLevel
	// ModelThinkingLevels is keyed by "provider/id".
	ModelThinkingLevels map[string]llm.ThinkingLevel
	ThinkingBudgets     map[llm.ThinkingLevel]int
	EnabledModels       []string
	// SteeringMode and FollowUpMode are "one-at-a-time" or "all".
	SteeringMode string
	FollowUpMode string
	// DefaultProjectTrust is "ask", "always" or "never".
	DefaultProjectTrust string
	// SessionDir and ShellPath have ~ expanded. In a [Project], SessionDir is
	// absolute or empty.
	SessionDir          string
	ShellPath           string
	ShellCommandPrefix  string
	HTTPProxy           string
	EnableSkillCommands bool
	Images              Images
	Compaction          Compaction
	IncomingPrefix      string
	Retry               RetrySettings
	LoopBreaker         Switch
	Display             Display
	// SignIn is keyed by provider.
	SignIn    map[string]SignIn
	Sandboxes Sandboxes
	// ClaudeCode says whether its files are read.
	ClaudeCode  Switch
	OutputStyle string
	// ModelAliases stand for the models that agents and commands name.
	ModelAliases map[string]string
	// TemplateThinking leaves the thinking of earlier turns to the chat template.
	TemplateThinking bool
	// SavedSlotsMB is the disk space for the saved caches of the server that pith runs; zero to keep none.
	SavedSlotsMB int

	// toolLists holds each layer's defaultTools, the lowest first.
	toolLists [][]string
	// values holds, by key, what the files say of the settings that have no field here. See [Setting.In].
	values map[string]any
}

// SignIn replaces the parts of a provider's OAuth client that are not empty.
type SignIn struct {
	ClientID, Server, Scope string
}

// Display holds the settings of the terminal.
type Display struct {
	Theme                                                    string
	HideThinking, Quiet, SkipSummaryQuestion, NoWarming      bool
	PadLines, WrapLines, MessageBackground, MessageSeparator bool
	CodeIndent                                               string
	// PromptHistory keeps prompts for later sessions, and VimMode gives the editor Vim's keys.
	PromptHistory, VimMode bool
	// TokenCountBase is the value of "k": 1024 or 1000.
	TokenCountBase int
	// NotifyAfterSeconds is how long a run must last for its end to be announced; zero for never.
	NotifyAfterSeconds int
	MaxCompletions     int
	Editor             string
	// Hyperlinks is "true" or "false" if the user has said whether the terminal has links.
	Hyperlinks string
	// DoubleEscape is "tree", "fork" or "none"; TreeFilter is one of [TreeFilters].
	DoubleEscape, TreeFilter string
	// Ignored names the settings of Pi's terminal that are set, and have no effect.
	Ignored []string
}

// TreeFilters are the views of /tree.
var TreeFilters = []string{"default", "no-tools", "user-only", "labeled-only", "all"}

// Images says what happens to an image on its way to the model.
type Images struct {
	AutoResize  bool
	BlockImages bool
}

// Compaction says when the history is summarized. A size is zero unless it is set.
type Compaction struct {
	Enabled                         bool
	ReserveTokens, KeepRecentTokens int
}

// Switch turns a feature on or off.
type Switch struct {
	Enabled bool
}

// RetrySettings say how a request that failed for a passing reason is repeated.
type RetrySettings struct {
	Enabled bool
	// MaxRetries is nil for no limit.
	MaxRetries   *int
	BaseDelayMs  int
	MaxBackoffMs int
}

const (
	deliverOne = "one-at-a-time"
	deliverAll = "all"

	trustAsk    = "ask"
	trustAlways = "always"
	trustNever  = "never"
)

func (s Settings) clone() Settings {
	s.ModelThinkingLevels = maps.Clone(s.ModelThinkingLevels)
	s.ThinkingBudgets = maps.Clone(s.ThinkingBudgets)
	s.EnabledModels = slices.Clone(s.EnabledModels)
	s.toolLists = slices.Clone(s.toolLists)
	s.values = maps.Clone(s.values)
	if s.Retry.MaxRetries != nil {
		s.Retry.MaxRetries = new(*s.Retry.MaxRetries)
	}
	return s
}

// RemovesTool reports whether the last of the layers' defaultTools to name a tool has it as -name.
func (s Settings) RemovesTool(name string) bool {
	for _, entry := range slices.Backward(slices.Concat(s.toolLists...)) {
		if strings.TrimLeft(entry, "+-") == name {
			return entry == "-"+name
		}
	}
	return false
}

// SelectTools applies each layer's defaultTools to defaults. Plain names, or
// an empty list, replace the selection; then +name and -name change it.
func (s Settings) SelectTools(defaults []string) []string {
	tools := slices.Clone(defaults)
	add := func(name string) {
		if name != "" && !slices.Contains(tools, name) {
			tools = append(tools, name)
		}
	}
	for _, list := range s.toolLists {
		plain := slices.DeleteFunc(slices.Clone(list), func(entry string) bool {
			return strings.HasPrefix(entry, "+") || strings.HasPrefix(entry, "-")
		})
		if len(plain) > 0 || len(list) == 0 {
			tools = []string{}
		}
		for _, name := range plain {
			add(name)
		}
		for _, entry := range list {
			if name, ok := strings.CutPrefix(entry, "+"); ok {
				add(name)
			} else if name, ok := strings.CutPrefix(entry, "-"); ok {
				tools = slices.DeleteFunc(tools, func(tool string) bool { return tool == name })
			}
		}
	}
	return tools
}
