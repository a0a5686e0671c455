package config

import (
	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/llm"
)

const (
	themeKey = "theme"
	// maxRetriesKey is the one key for which null is a value: it lifts the limit that a lower layer set.
	maxRetriesKey = "retry.maxRetries"
)

// ownSettings are those that belong to no feature. The compiler lays the list out, so it costs nothing at start.
var ownSettings = []Descriptor{
	// These are the rows of /settings, in their order.
	Setting[string]{
		Key:     themeKey,
		Meaning: "Colours",
		field:   func(s *Settings) *string { return &s.Display.Theme },
	},
	Setting[bool]{
		Key:     "hideThinkingBlock",
		Meaning: "Show only how long the model thought",
		field:   func(s *Settings) *bool { return &s.Display.HideThinking },
	},
	Setting[int]{
		Key:     "tokenCountBase",
		Meaning: "Tokens in one k",
		Default: 1024,
		Choices: []int{1024, 1000},
		Read:    readTokenCountBase,
		field:   func(s *Settings) *int { return &s.Display.TokenCountBase },
	},
	Setting[bool]{
		Key:     "wrapLines",
		Meaning: "Break lines at words; copies get the breaks",
		field:   func(s *Settings) *bool { return &s.Display.WrapLines },
	},
	Setting[bool]{
		Key:     "padLines",
		Meaning: "Margins, and lines filled to the edge",
		field:   func(s *Settings) *bool { return &s.Display.PadLines },
	},
	Setting[bool]{
		Key:     "messageBackground",
		Meaning: "A background for prompts and tool calls",
		field:   func(s *Settings) *bool { return &s.Display.MessageBackground },
	},
	Setting[bool]{
		Key:     "messageSeparator",
		Meaning: "A band above and below prompts and tool calls",
		field:   func(s *Settings) *bool { return &s.Display.MessageSeparator },
	},
	Setting[bool]{
		Key:      "vimMode",
		Meaning:  "Vim's keys in the editor",
		UserOnly: true,
		field:    func(s *Settings) *bool { return &s.Display.VimMode },
	},
	Setting[bool]{
		Key:      "promptHistory",
		Meaning:  "Keep your prompts for later sessions",
		Default:  true,
		UserOnly: true,
		field:    func(s *Settings) *bool { return &s.Display.PromptHistory },
	},
	Setting[int]{
		Key:     "notifyAfterSeconds",
		Meaning: "Announce the end of a run this long; 0 for never",
		Default: 30,
		Choices: []int{30, 120, 600, 0, 10},
		field:   func(s *Settings) *int { return &s.Display.NotifyAfterSeconds },
	},
	Setting[bool]{
		Key:     "quietStartup",
		Meaning: "No greeting",
		Read:    readQuietStartup,
		field:   func(s *Settings) *bool { return &s.Display.Quiet },
	},
	Setting[string]{
		Key:     "doubleEscapeAction",
		Meaning: "What Esc twice opens",
		Default: "tree",
		Choices: []string{"tree", "fork", "none"},
		field:   func(s *Settings) *string { return &s.Display.DoubleEscape },
	},
	Setting[string]{
		Key:     "treeFilterMode",
		Meaning: "What /tree shows at first",
		Default: "default",
		Choices: TreeFilters,
		field:   func(s *Settings) *string { return &s.Display.TreeFilter },
	},
	Setting[string]{
		Key:       "steeringMode",
		Meaning:   "Steering messages in one turn",
		Default:   deliverOne,
		Choices:   []string{deliverOne, deliverAll},
		formerKey: "queueMode",
		field:     func(s *Settings) *string { return &s.SteeringMode },
	},
	Setting[string]{
		Key:     "followUpMode",
		Meaning: "Follow-ups in one turn",
		Default: deliverOne,
		Choices: []string{deliverOne, deliverAll},
		field:   func(s *Settings) *string { return &s.FollowUpMode },
	},
	Setting[bool]{
		Key:     "compaction.enabled",
		Meaning: "Summarize when the window is nearly full",
		Default: true,
		field:   func(s *Settings) *bool { return &s.Compaction.Enabled },
	},
	&cacheWarming,
	&oldThinking,
	Setting[bool]{
		Key:     "retry.enabled",
		Meaning: "Retry what can heal",
		Default: true,
		field:   func(s *Settings) *bool { return &s.Retry.Enabled },
	},
	Setting[bool]{
		Key:     "loopBreaker.enabled",
		Meaning: "Stop a model that repeats itself",
		Default: true,
		field:   func(s *Settings) *bool { return &s.LoopBreaker.Enabled },
	},
	Setting[string]{
		Key:      "defaultProjectTrust",
		Meaning:  "Load the files of a new project",
		Default:  trustAsk,
		Choices:  []string{trustAsk, trustAlways, trustNever},
		UserOnly: true,
		field:    func(s *Settings) *string { return &s.DefaultProjectTrust },
	},

	// These are about models, and the way to them.
	Setting[string]{
		Key:   "defaultProvider",
		field: func(s *Settings) *string { return &s.DefaultProvider },
	},
	Setting[string]{
		Key:   "defaultModel",
		field: func(s *Settings) *string { return &s.DefaultModel },
	},
	Setting[llm.ThinkingLevel]{
		Key:     "defaultThinkingLevel",
		Default: llm.ThinkingMedium,
		Read:    readThinkingLevel,
		field:   func(s *Settings) *llm.ThinkingLevel { return &s.DefaultThinkingLevel },
	},
	layerSetting{key: "modelThinkingLevels", defaults: defaultModelThinkingLevels, read: readModelThinkingLevels},
	layerSetting{key: "thinkingBudgets", defaults: defaultThinkingBudgets, read: readThinkingBudgets},
	Setting[[]string]{
		Key:   "enabledModels",
		Read:  jsonfile.Value.Texts,
		field: func(s *Settings) *[]string { return &s.EnabledModels },
	},
	Setting[string]{
		Key:      "httpProxy",
		UserOnly: true,
		Read:     readHTTPProxy,
		field:    func(s *Settings) *string { return &s.HTTPProxy },
	},
	Setting[map[string]SignIn]{
		Key:      "signIn",
		UserOnly: true,
		Read:     readSignIn,
		Merge:    MergeMaps[string, SignIn],
		field:    func(s *Settings) *map[string]SignIn { return &s.SignIn },
	},
	Setting[map[string]string]{
		Key:      "modelAliases",
		UserOnly: true,
		Read:     readModelAliases,
		Merge:    MergeMaps[string, string],
		field:    func(s *Settings) *map[string]string { return &s.ModelAliases },
	},
	Setting[int]{
		Key:      "savedSlots.maxSizeMB",
		Default:  20480,
		Max:      1 << 30,
		UserOnly: true,
		field:    func(s *Settings) *int { return &s.SavedSlotsMB },
	},
	Setting[*int]{
		Key:   maxRetriesKey,
		Read:  readMaxRetries,
		field: func(s *Settings) **int { return &s.Retry.MaxRetries },
	},
	Setting[int]{
		Key:     "retry.baseDelayMs",
		Default: 2000,
		Read:    ReadCount,
		field:   func(s *Settings) *int { return &s.Retry.BaseDelayMs },
	},
	Setting[int]{
		Key:       "retry.maxBackoffMs",
		Default:   30000,
		Read:      ReadCount,
		formerKey: "retry.maxAgentDelayMs",
		field:     func(s *Settings) *int { return &s.Retry.MaxBackoffMs },
	},

	// These are about the session.
	Setting[string]{
		Key:   "sessionDir",
		field: func(s *Settings) *string { return &s.SessionDir },
	},
	Setting[bool]{
		Key:     "images.autoResize",
		Default: true,
		field:   func(s *Settings) *bool { return &s.Images.AutoResize },
	},
	Setting[bool]{
		Key:   "images.blockImages",
		field: func(s *Settings) *bool { return &s.Images.BlockImages },
	},
	Setting[int]{
		Key:   "compaction.reserveTokens",
		Read:  readTokens,
		field: func(s *Settings) *int { return &s.Compaction.ReserveTokens },
	},
	Setting[int]{
		Key:   "compaction.keepRecentTokens",
		Read:  readTokens,
		field: func(s *Settings) *int { return &s.Compaction.KeepRecentTokens },
	},
	Setting[string]{
		Key:   "incomingMessagePrefix",
		field: func(s *Settings) *string { return &s.IncomingPrefix },
	},
	Setting[string]{
		Key:   "outputStyle",
		field: func(s *Settings) *string { return &s.OutputStyle },
	},

	// These are about tools, and what confines them.
	layerSetting{key: "defaultTools", read: readDefaultTools},
	Setting[string]{
		Key:   "shellPath",
		field: func(s *Settings) *string { return &s.ShellPath },
	},
	Setting[string]{
		Key:   "shellCommandPrefix",
		field: func(s *Settings) *string { return &s.ShellCommandPrefix },
	},
	layerSetting{key: "permissions", read: readPermissions},
	layerSetting{key: "sandbox", read: readSandbox},
	layerSetting{key: "sandbox.use", read: readSandbox},
	layerSetting{key: "sandbox.variables", read: readSandbox},
	layerSetting{key: "sandbox.allowedHosts", read: readSandbox},
	layerSetting{key: "sandbox.writable", read: readSandbox},
	layerSetting{key: "sandbox.readable", read: readSandbox},
	layerSetting{key: "sandbox.denied", read: readSandbox},
	layerSetting{key: "sandbox.ports", read: readSandbox},

	// These say which other files are loaded.
	Setting[bool]{
		Key:      "claudeCode.enabled",
		Default:  true,
		UserOnly: true,
		field:    func(s *Settings) *bool { return &s.ClaudeCode.Enabled },
	},
	Setting[bool]{
		Key:       "enableSkillCommands",
		Default:   true,
		formerKey: "skills.enableSkillCommands",
		field:     func(s *Settings) *bool { return &s.EnableSkillCommands },
	},
	layerSetting{key: "skills", formerKey: "skills.customDirectories", read: readSkillPaths},
	layerSetting{key: "prompts", read: readPromptPaths},
	layerSetting{key: "themes", read: readThemePaths},
	layerSetting{key: "extensions", read: readExtensionPaths},
	layerSetting{key: packagesKey, read: readPackages},

	// These are about the terminal.
	Setting[string]{
		Key:   "markdown.codeBlockIndent",
		field: func(s *Settings) *string { return &s.Display.CodeIndent },
	},
	Setting[string]{
		Key:   "terminal.hyperlinks",
		Read:  readHyperlinks,
		field: func(s *Settings) *string { return &s.Display.Hyperlinks },
	},
	Setting[int]{
		Key:     "autocompleteMaxVisible",
		Default: 8,
		Read:    readMaxCompletions,
		field:   func(s *Settings) *int { return &s.Display.MaxCompletions },
	},
	Setting[string]{
		Key:   "externalEditor",
		field: func(s *Settings) *string { return &s.Display.Editor },
	},
	Setting[bool]{
		Key:   "branchSummary.skipPrompt",
		field: func(s *Settings) *bool { return &s.Display.SkipSummaryQuestion },
	},
}

// These two are words in the file, from which [readLayer] derives a bool.
var (
	cacheWarming = Setting[string]{
		Key:     "cacheWarming",
		Meaning: "Have a local server read the history while you type",
		Default: "idle",
		Choices: []string{"idle", "off"},
		Read:    readCacheWarming,
	}
	oldThinking = Setting[string]{
		Key:     "oldThinking",
		Meaning: "Keep earlier thinking, or let the template drop it",
		Default: "keep",
		Choices: []string{"keep", "template"},
	}
)
