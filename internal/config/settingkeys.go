package config

import (
	"net/url"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/llm"
)

// settingKeys are read in this order, so that a key wins over another name
// for it that is listed before. The compiler lays these lists out: they cost
// nothing at start.
var settingKeys = []struct {
	key  string
	read func(*layer, jsonfile.Value)
}{
	{"defaultProvider", func(l *layer, v jsonfile.Value) { l.settings.DefaultProvider = v.Text() }},
	{"defaultModel", func(l *layer, v jsonfile.Value) { l.settings.DefaultModel = v.Text() }},
	{"defaultThinkingLevel", func(l *layer, v jsonfile.Value) { l.settings.DefaultThinkingLevel = thinkingLevel(v, v.Text()) }},
	{"modelThinkingLevels", readModelThinkingLevels},
	{"thinkingBudgets", readThinkingBudgets},
	{"enabledModels", func(l *layer, v jsonfile.Value) { l.settings.EnabledModels = v.Texts() }},
	{"queueMode", readSteeringMode},
	{"steeringMode", readSteeringMode},
	{"followUpMode", func(l *layer, v jsonfile.Value) { l.settings.FollowUpMode = v.OneOf(deliverOne, deliverAll) }},
	{"defaultTools", func(l *layer, v jsonfile.Value) { l.settings.toolLists = append(l.settings.toolLists, v.Texts()) }},
	{"defaultProjectTrust", func(l *layer, v jsonfile.Value) {
		l.settings.DefaultProjectTrust = v.OneOf(trustAsk, trustAlways, trustNever)
	}},
	{"sessionDir", func(l *layer, v jsonfile.Value) { l.settings.SessionDir = v.Text() }},
	{"shellPath", func(l *layer, v jsonfile.Value) { l.settings.ShellPath = v.Text() }},
	{"shellCommandPrefix", func(l *layer, v jsonfile.Value) { l.settings.ShellCommandPrefix = v.Text() }},
	{"backgroundAfterSeconds", func(l *layer, v jsonfile.Value) { l.settings.BackgroundAfterSeconds = min(v.Int(1), 1<<20) }},
	{"httpProxy", readHTTPProxy},
	{"signIn", readSignIn},
	{"executor.acceptUnattended", func(l *layer, v jsonfile.Value) { l.settings.ExecutorAcceptUnattended = v.Bool() }},
	{"claudeCode.enabled", func(l *layer, v jsonfile.Value) { l.settings.ClaudeCode.Enabled = v.Bool() }},
	{"permissions", func(l *layer, v jsonfile.Value) { l.permissions.Read(v, claude.Origin{Root: l.dir, Home: l.home}) }},
	{"outputStyle", func(l *layer, v jsonfile.Value) { l.settings.OutputStyle = v.Text() }},
	{"modelAliases", readModelAliases},
	{"subagents.slots", func(l *layer, v jsonfile.Value) { l.settings.SubagentSlots = v.Int(1) }},
	{"webSearch.searxng", func(l *layer, v jsonfile.Value) { l.settings.SearXNG = readBaseURL(v) }},
	{"checkpoints.enabled", func(l *layer, v jsonfile.Value) { l.settings.Checkpoints.Enabled = v.Bool() }},
	{"checkpoints.retentionDays", func(l *layer, v jsonfile.Value) { l.settings.Checkpoints.RetentionDays = min(v.Int(1), 36500) }},
	{"checkpoints.maxSizeMB", func(l *layer, v jsonfile.Value) { l.settings.Checkpoints.MaxSizeMB = min(v.Int(1), 1<<30) }},
	{"savedSlots.maxSizeMB", func(l *layer, v jsonfile.Value) { l.settings.SavedSlotsMB = min(v.Int(0), 1<<30) }},
	{"sandbox", readSandbox}, {"sandbox.use", readSandbox}, {"sandbox.variables", readSandbox}, {"sandbox.allowedHosts", readSandbox},
	{"sandbox.writable", readSandbox}, {"sandbox.readable", readSandbox}, {"sandbox.denied", readSandbox},
	{"images.autoResize", func(l *layer, v jsonfile.Value) { l.settings.Images.AutoResize = v.Bool() }},
	{"images.blockImages", func(l *layer, v jsonfile.Value) { l.settings.Images.BlockImages = v.Bool() }},
	{"compaction.enabled", func(l *layer, v jsonfile.Value) { l.settings.Compaction.Enabled = v.Bool() }},
	{"compaction.reserveTokens", func(l *layer, v jsonfile.Value) { l.settings.Compaction.ReserveTokens = max(v.Int(0), 1) }},
	{"compaction.keepRecentTokens", func(l *layer, v jsonfile.Value) { l.settings.Compaction.KeepRecentTokens = max(v.Int(0), 1) }},
	{"incomingMessagePrefix", func(l *layer, v jsonfile.Value) { l.settings.IncomingPrefix = v.Text() }},
	{"oldThinking", func(l *layer, v jsonfile.Value) {
		l.settings.TemplateThinking = v.OneOf("keep", "template") == "template"
	}},
	{"cacheWarming", func(l *layer, v jsonfile.Value) {
		l.settings.Display.NoWarming = v.OneOf("off", "streaming", "idle") != "idle"
	}},
	{"loopBreaker.enabled", func(l *layer, v jsonfile.Value) { l.settings.LoopBreaker.Enabled = v.Bool() }},
	{"retry.enabled", func(l *layer, v jsonfile.Value) { l.settings.Retry.Enabled = v.Bool() }},
	{maxRetriesKey, readMaxRetries},
	{"retry.baseDelayMs", func(l *layer, v jsonfile.Value) { l.settings.Retry.BaseDelayMs = v.Int(0) }},
	{"retry.maxAgentDelayMs", readMaxBackoff},
	{"retry.maxBackoffMs", readMaxBackoff},
	{"skills.enableSkillCommands", readEnableSkillCommands},
	{"enableSkillCommands", readEnableSkillCommands},
	{"skills.customDirectories", readSkillPaths},
	{"skills", readSkillPaths},
	{packagesKey, readPackages},
	{extensionsDirName, func(l *layer, v jsonfile.Value) { l.extensions = readPathList(v) }},
	{"extensionTimeoutSeconds", func(l *layer, v jsonfile.Value) { l.settings.ExtensionTimeoutSeconds = min(v.Int(1), 1<<20) }},
	{"prompts", func(l *layer, v jsonfile.Value) { l.prompts = readPathList(v) }},

	{"theme", func(l *layer, v jsonfile.Value) { l.settings.Display.Theme = v.Text() }},
	{"themes", func(l *layer, v jsonfile.Value) { l.themes = readPathList(v) }},
	{"hideThinkingBlock", func(l *layer, v jsonfile.Value) { l.settings.Display.HideThinking = v.Bool() }},
	{"padLines", func(l *layer, v jsonfile.Value) { l.settings.Display.PadLines = v.Bool() }},
	{"wrapLines", func(l *layer, v jsonfile.Value) { l.settings.Display.WrapLines = v.Bool() }},
	{"messageBackground", func(l *layer, v jsonfile.Value) { l.settings.Display.MessageBackground = v.Bool() }},
	{"messageSeparator", func(l *layer, v jsonfile.Value) { l.settings.Display.MessageSeparator = v.Bool() }},
	{"markdown.codeBlockIndent", func(l *layer, v jsonfile.Value) { l.settings.Display.CodeIndent = v.Text() }},
	{"tokenCountBase", readTokenCountBase},
	{"quietStartup", func(l *layer, v jsonfile.Value) { l.settings.Display.Quiet = string(v.Raw()) == `"header"` || v.Bool() }},
	{"notifyAfterSeconds", func(l *layer, v jsonfile.Value) { l.settings.Display.NotifyAfterSeconds = v.Int(0) }},
	{"autocompleteMaxVisible", func(l *layer, v jsonfile.Value) { l.settings.Display.MaxCompletions = v.Int(1) }},
	{"externalEditor", func(l *layer, v jsonfile.Value) { l.settings.Display.Editor = v.Text() }},
	{"doubleEscapeAction", func(l *layer, v jsonfile.Value) { l.settings.Display.DoubleEscape = v.OneOf("tree", "fork", "none") }},
	{"treeFilterMode", func(l *layer, v jsonfile.Value) { l.settings.Display.TreeFilter = v.OneOf(TreeFilters...) }},
	{"branchSummary.skipPrompt", func(l *layer, v jsonfile.Value) { l.settings.Display.SkipSummaryQuestion = v.Bool() }},
}

// maxRetriesKey is the one key for which null is a value: it lifts the limit
// that a lower layer set.
const maxRetriesKey = "retry.maxRetries"

// userOnlyKeys would let a project approve itself, redirect requests, or act on other projects.
var userOnlyKeys = []string{
	"defaultProjectTrust", "httpProxy", "signIn", "executor.acceptUnattended", "claudeCode.enabled", "modelAliases", "webSearch.searxng", "checkpoints.retentionDays", "checkpoints.maxSizeMB",
	"savedSlots.maxSizeMB",
}

// lackingKeys would change a run of Pi, so the user is told that pith ignores
// them, unless the value is empty or among those that ask for what pith does.
var lackingKeys = []struct {
	key      string
	harmless []string
}{
	{key: "npmCommand", harmless: []string{`["npm"]`}},
	{key: "codemode"},
	{key: "compaction.modelOverrides"},
	{key: "retry.provider"},
	{key: "retry.maxDelayMs"},
	{key: "httpIdleTimeoutMs", harmless: []string{`0`, `"disabled"`}},
	{key: "transport", harmless: []string{`"auto"`, `"sse"`}},
	{key: "websockets", harmless: []string{`false`}},
	{key: "websocketConnectTimeoutMs"},
}

// silentKeys concern only Pi's updates or its bookkeeping.
var silentKeys = []string{
	"$schema", "collapseChangelog", "deviceId", "enableAnalytics", "enableInstallTelemetry", "extensionChangelogVersions",
	"lastChangelogVersion", "radiusIntroShown", "selfUpdateCommand", "trackingId", "warnings",
}

// lackingDisplayKeys concern only Pi's terminal, and are named only in ours.
var lackingDisplayKeys = []string{
	"branchSummary.reserveTokens", "editorPaddingX", "fullscreenCopyOnSelect", "fullscreenExitOutput", "fullscreenScrollbar",
	"fullscreenWheelScrollLines", "markdown.mermaid", "notices", "outputPad", "sessionShareDestination",
	"showCacheMissNotices", "showHardwareCursor", "terminal", "tuiMode",
}

func readSteeringMode(l *layer, v jsonfile.Value) {
	l.settings.SteeringMode = v.OneOf(deliverOne, deliverAll)
}

func readEnableSkillCommands(l *layer, v jsonfile.Value) { l.settings.EnableSkillCommands = v.Bool() }

func readSandbox(l *layer, v jsonfile.Value) { l.settings.Sandboxes.read(l.scope, v) }

func readSkillPaths(l *layer, v jsonfile.Value) { l.skills = readPathList(v) }

func readMaxBackoff(l *layer, v jsonfile.Value) { l.settings.Retry.MaxBackoffMs = v.Int(0) }

func readMaxRetries(l *layer, v jsonfile.Value) {
	l.settings.Retry.MaxRetries = nil
	if !v.IsNull() {
		l.settings.Retry.MaxRetries = new(v.Int(0))
	}
}

func readModelThinkingLevels(l *layer, v jsonfile.Value) {
	for model, level := range v.Fields() {
		l.settings.ModelThinkingLevels[model] = thinkingLevel(level, level.Text())
	}
}

func readModelAliases(l *layer, v jsonfile.Value) {
	aliases := map[string]string{}
	for alias, model := range v.Fields() {
		aliases[alias] = model.Text()
	}
	l.settings.ModelAliases = merge(l.settings.ModelAliases, aliases)
}

func readThinkingBudgets(l *layer, v jsonfile.Value) {
	for level, budget := range v.Fields() {
		l.settings.ThinkingBudgets[thinkingLevel(budget, level)] = budget.Int(0)
	}
}

// readHTTPProxy takes host:port as an HTTP proxy, as HTTP_PROXY does.
func readHTTPProxy(l *layer, v jsonfile.Value) {
	proxy := strings.TrimSpace(v.Text())
	if proxy != "" && !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	if u, err := url.Parse(proxy); proxy != "" && (err != nil || u.Hostname() == "") {
		v.Failf(`must be a URL such as "http://proxy.example:3128"`)
	}
	l.settings.HTTPProxy = proxy
}

func readSignIn(l *layer, v jsonfile.Value) {
	clients := map[string]SignIn{}
	for provider, client := range v.Fields() {
		for name, field := range client.Fields() {
			if name != "clientId" && name != "server" && name != "scope" {
				field.Failf("is unknown: a sign-in has clientId, server and scope")
			}
		}
		clients[provider] = SignIn{strings.TrimSpace(client.Get("clientId").Text()), readBaseURL(client.Get("server")), client.Get("scope").Text()}
	}
	l.settings.SignIn = merge(l.settings.SignIn, clients)
}

// thinkingLevel parses name, which is v's text or its key.
func thinkingLevel(v jsonfile.Value, name string) llm.ThinkingLevel {
	level, err := llm.ParseThinkingLevel(name)
	if err != nil {
		v.Failf("names an %v", err)
	}
	return level
}

func readTokenCountBase(l *layer, v jsonfile.Value) {
	l.settings.Display.TokenCountBase = v.Int(0)
	if v.Int(0) != 1000 && v.Int(0) != 1024 {
		v.Failf("must be 1000 or 1024")
	}
}
