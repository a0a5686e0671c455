package config

import (
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
)

// unsupportedKeys would change a run of Pi, so the user is told that pith ignores
// them, unless the value is empty or among those that ask for what pith does.
var unsupportedKeys = []struct {
	key      string
	harmless []string
}{
	{key: "npmCommand", harmless: []string{`["npm"]`}},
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

// unsupportedDisplayKeys concern only Pi's terminal, and are named only in ours.
var unsupportedDisplayKeys = []string{
	"branchSummary.reserveTokens", "editorPaddingX", "fullscreenCopyOnSelect", "fullscreenExitOutput", "fullscreenScrollbar",
	"fullscreenWheelScrollLines", "markdown.mermaid", "markdown.showLinkUrls", "notices", "outputPad",
	"showCacheMissNotices", "showHardwareCursor", "terminal.clearOnShrink", "terminal.imageWidthCells", "terminal.images",
	"terminal.showImages", "terminal.showTerminalProgress", "terminal.trueColor", "tuiMode",
}

// signedKeys may be below zero in a file of Pi's, so such a value is only named.
var signedKeys = []string{maxRetriesKey, "retry.baseDelayMs", "retry.maxAgentDelayMs", "autocompleteMaxVisible"}

// asksForUnsupported reports whether a value asks for something of Pi's that pith does not have.
func asksForUnsupported(v jsonfile.Value) bool {
	for _, unsupported := range unsupportedKeys {
		if unsupported.key == v.Key {
			raw := string(v.Raw())
			isEmpty := raw == `[]` || raw == `{}` || raw == `""`
			return !isEmpty && !slices.Contains(unsupported.harmless, raw)
		}
	}
	return false
}
