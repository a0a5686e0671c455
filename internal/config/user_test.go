package config_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/llm"
)

func TestEnvVar(t *testing.T) {
	w := newWorld(t, nil)
	w.vars = map[string]string{"PITH_A": "ours", "PI_A": "Pi's", "PI_B": "Pi's"}
	env := config.Env(w.env)
	equal(t, []string{env.Var("A"), env.Var("B"), env.Var("C")}, []string{"ours", "Pi's", ""})
}

func TestFolders(t *testing.T) {
	for _, test := range []struct{ variable, value, flag, want string }{
		{want: "~/.pith ~/.pi/agent"},
		{variable: "PI_CODING_AGENT_DIR", value: "~/other", want: "~/.pith ~/other"},
		{variable: "PI_CODING_AGENT_DIR", value: "~/.pith", want: "~/.pith "},
		{variable: "PITH_DIR", value: "~/mine", want: "~/mine "},
		{variable: "PITH_DIR", value: "~/mine", flag: "~/flag", want: "~/flag "},
		{variable: "PI_DIR", value: "~/unrelated", want: "~/.pith ~/.pi/agent"},
	} {
		w := newWorld(t, nil)
		w.vars[test.variable] = test.value
		u, err := config.LoadUser(w.env, test.flag)
		check(t, err)
		equal(t, w.short(u.Dir+" "+u.PiDir), test.want)
	}
}

func TestWithoutHome(t *testing.T) {
	w := newWorld(t, nil)
	w.vars = map[string]string{}
	_, err := config.LoadUser(w.env, "")
	w.wantError(err, "set HOME")

	w.vars["PITH_DIR"] = w.path("agent")
	w.wantNotices(w.project("repo", config.ProjectOptions{}).Notices)
}

func TestNoFilesGiveDefaultsAndCreateNothing(t *testing.T) {
	w := newWorld(t, nil)
	u := w.user()
	providers, notices, err := u.Providers(nil)
	check(t, err)
	equal(t, len(providers)+len(notices)+len(u.Notices), 0)
	p := w.project("repo", config.ProjectOptions{})
	equal(t, len(p.ContextFiles)+len(p.Skills)+len(p.Templates)+len(p.MCPServers)+len(p.Extensions)+len(p.Notices)+len(p.SystemPrompt+p.AppendSystemPrompt), 0)
	equal(t, []any{p.Dir, p.Root, p.Trusted, p.ThemePaths, p.Settings}, []any{w.path("repo"), w.path("repo"), false, u.ThemePaths(), config.Settings{
		SavedSlotsMB:         20480,
		ClaudeCode:           config.Switch{Enabled: true},
		Display:              config.Display{PromptHistory: true, TokenCountBase: 1024, NotifyAfterSeconds: 30, MaxCompletions: 8, DoubleEscape: "tree", TreeFilter: "default"},
		DefaultThinkingLevel: "medium",
		ModelThinkingLevels:  map[string]llm.ThinkingLevel{},
		ThinkingBudgets:      map[llm.ThinkingLevel]int{"minimal": 1024, "low": 2048, "medium": 8192, "high": 16384},
		SteeringMode:         "one-at-a-time",
		FollowUpMode:         "one-at-a-time",
		DefaultProjectTrust:  "ask",
		EnableSkillCommands:  true,
		Images:               config.Images{AutoResize: true},
		Compaction:           config.Compaction{Enabled: true},
		Retry:                config.RetrySettings{Enabled: true, BaseDelayMs: 2000, MaxBackoffMs: 30000},
		LoopBreaker:          config.Switch{Enabled: true},
	}})
	entries, err := os.ReadDir(w.home)
	check(t, err)
	equal(t, len(entries), 1)
}

func TestSettingsMergeFieldByField(t *testing.T) {
	w := newWorld(t, files{
		".pi/agent/settings.json": `{"defaultProvider": "pi", "defaultModel": "pi", "queueMode": "all", "shellPath": "~/bin/sh",
			"retry": {"maxRetries": 3, "maxAgentDelayMs": 9}, "thinkingBudgets": {"low": 1}, "enabledModels": ["a", "b"],
			"modelThinkingLevels": {"p/a": "low"}, "skills": {"enableSkillCommands": false}}`,
		".pith/settings.json": `{"defaultModel": "ours", "defaultProvider": null, "retry": {"baseDelayMs": 5}, "httpProxy": "proxy:3128",
			"loopBreaker": {"enabled": false}, "images": {"blockImages": true}, "followUpMode": "all", "shellCommandPrefix": "set -e"}`,
		"repo/.pi/settings.json": `{"retry": {"maxRetries": null, "enabled": false}, "thinkingBudgets": {"high": 2}, "enabledModels": ["c"],
			"modelThinkingLevels": {"p/b": "max"}, "sessionDir": "logs", "defaultThinkingLevel": "off", "compaction": {"enabled": false},
			"httpProxy": "http://elsewhere", "defaultProjectTrust": "always"}`,
	})
	u := w.user()
	p, err := u.LoadProject(w.path("repo"), approved())
	check(t, err)
	equal(t, p.Settings, config.Settings{
		Display: u.Settings().Display, ClaudeCode: u.Settings().ClaudeCode,
		SavedSlotsMB:    20480,
		DefaultProvider: "pi", DefaultModel: "ours", DefaultThinkingLevel: "off",
		ModelThinkingLevels: map[string]llm.ThinkingLevel{"p/a": "low", "p/b": "max"},
		ThinkingBudgets:     map[llm.ThinkingLevel]int{"minimal": 1024, "low": 1, "medium": 8192, "high": 2},
		EnabledModels:       []string{"c"},
		SteeringMode:        "all", FollowUpMode: "all", DefaultProjectTrust: "ask",
		SessionDir: w.path("repo/logs"), ShellPath: w.path("bin/sh"), ShellCommandPrefix: "set -e", HTTPProxy: "http://proxy:3128",
		Images: config.Images{AutoResize: true, BlockImages: true},
		Retry:  config.RetrySettings{BaseDelayMs: 5, MaxBackoffMs: 9},
	})
	w.wantNotices(p.Notices, "not allowed in a project: httpProxy, defaultProjectTrust")

	equal(t, u.Settings().Retry, config.RetrySettings{Enabled: true, MaxRetries: new(3), BaseDelayMs: 5, MaxBackoffMs: 9})
	equal(t, u.Settings().ThinkingBudgets["high"], 16384)
}

func TestCurrentNameBeatsOtherName(t *testing.T) {
	s := newWorld(t, files{".pith/settings.json": `{"steeringMode": "one-at-a-time", "queueMode": "all",
		"retry": {"maxBackoffMs": 1, "maxAgentDelayMs": 2}}`}).user().Settings()
	equal(t, s.SteeringMode, "one-at-a-time")
	equal(t, s.Retry.MaxBackoffMs, 1)
}

func TestBadSettings(t *testing.T) {
	for member, want := range map[string]string{
		`"steeringMode": "each"`:              `2:17: steeringMode must be one of "one-at-a-time", "all", not "each"`,
		`"defaultThinkingLevel": "hi"`:        `2:25: defaultThinkingLevel names an unknown thinking level "hi": use off,`,
		`"thinkingBudgets": {"huge": 1}`:      `2:29: thinkingBudgets.huge names an unknown thinking level`,
		`"retry": {"maxRetries": "3"}`:        `2:25: retry.maxRetries must be a number, without quotes`,
		`"retry": false`:                      `2:10: retry must be an object`,
		`"compaction": {"enabled": "false"}`:  `2:27: compaction.enabled must be true or false, without quotes`,
		`"enabledModels": "a"`:                `2:18: enabledModels must be a list`,
		`"defaultTools": ["read", 1]`:         `2:26: defaultTools[1] must be text`,
		`"skills": ["![a"]`:                   `2:12: skills[0] is not a valid pattern`,
		`"httpProxy": "http://"`:              `2:14: httpProxy must be a URL`,
		`"defaultModel": "a" "theme": "dark"`: `2:21: invalid character`,
	} {
		w := newWorld(t, files{".pith/settings.json": "{\n" + member + "}"})
		_, err := config.LoadUser(w.env, "")
		w.wantError(err, "~/.pith/settings.json:"+want)
	}
}

func TestPisFractionsAreRoundedAndItsNegativeNumbersNamed(t *testing.T) {
	w := newWorld(t, files{".pi/agent/settings.json": `{"retry": {"maxRetries": -1, "baseDelayMs": 2.5}}`})
	p := w.project("repo", approved())
	equal(t, p.Settings.Retry, config.RetrySettings{Enabled: true, BaseDelayMs: 3, MaxBackoffMs: 30000})
	w.wantNotices(w.user().Notices, "ignoring keys that are below zero: retry.maxRetries")
}

func TestIgnoredSettingsAreNamed(t *testing.T) {
	w := newWorld(t, files{
		".pi/agent/settings.json": `{"theme": "dark", "terminal": {"showImages": true, "hyperlinks": "auto"}, "lastChangelogVersion": "1", "extensions": [],
			"cacheWarming": "off", "packages": ["npm:x"], "retry": {"provider": {"maxRetries": 1}}}`,
		".pith/settings.json": `{"defaultModle": "m", "maxRetries": 1, "retry": {"enable": true}, "Compaction": {},
			"zebra\u001b": 1, "httpIdleTimeoutMs": 5}`,
	})
	w.wantNotices(w.user().Notices,
		"~/.pi/agent/settings.json: ignoring keys that are not supported by pith: retry.provider",
		"not supported by pith: httpIdleTimeoutMs; unknown: defaultModle (did you mean defaultModel?), "+
			"maxRetries (did you mean retry.maxRetries?), retry.enable (did you mean retry.enabled?), "+
			"Compaction (did you mean compaction?), zebra ")
}

func TestSelectTools(t *testing.T) {
	for _, test := range []struct{ user, project, want string }{
		{`null`, `null`, "read bash"},
		{`["+grep", "-bash", "+read"]`, `null`, "read grep"},
		{`["-ls", "ls", "find"]`, `null`, "find"},
		{`["ls"]`, `["+grep"]`, "ls grep"},
		{`["+grep"]`, `["ls"]`, "ls"},
		{`[]`, `["+ls"]`, "ls"},
		{`["ls"]`, `[]`, ""},
	} {
		w := newWorld(t, files{
			".pith/settings.json":    `{"defaultTools": ` + test.user + `}`,
			"repo/.pi/settings.json": `{"defaultTools": ` + test.project + `}`,
		})
		equal(t, strings.Join(w.project("repo", approved()).Settings.SelectTools([]string{"read", "bash"}), " "), test.want)
	}
}

func TestSaveSetting(t *testing.T) {
	const pis = `{"retry": {"baseDelayMs": 7}}`
	w := newWorld(t, files{".pi/agent/settings.json": pis, ".pith/settings.json": "{\n  \"defaultModel\": \"a\" // fast\n}\n"})
	u := w.user()
	check(t, u.SaveSetting("b", "defaultModel"))
	check(t, u.SaveSetting(false, "retry", "enabled"))
	w.wantError(u.SaveSetting("sometimes", "steeringMode"), "steeringMode must be one of")

	equal(t, w.read(".pith/settings.json"), "{\n  \"defaultModel\": \"b\", // fast\n  \"retry\": {\n    \"enabled\": false\n  }\n}\n")
	equal(t, w.read(".pi/agent/settings.json"), pis)
	equal(t, u.Settings().Retry, config.RetrySettings{BaseDelayMs: 7, MaxBackoffMs: 30000})
	equal(t, u.Settings(), w.user().Settings())
}

func BenchmarkStartWithNoFiles(b *testing.B) {
	w := newWorld(b, nil)
	for b.Loop() {
		u := w.user()
		_, _, err := u.Providers(nil)
		check(b, err)
		_, err = u.LoadProject(w.path("repo"), config.ProjectOptions{})
		check(b, err)
	}
}

func TestClaudesServersAreExpanded(t *testing.T) {
	w := newWorld(t, files{"repo/.mcp.json": `{"mcpServers": {
		"bulb-store": {"command": "./mock", "args": ["--zone", "${ZONE:-seven}", "${QUOTED}"], "env": {"KEY": "${UNSET}", "LITERAL": "!$x"}},
		"weather": {"type": "streamable-http", "url": "${URL:-https://weather.invalid}/mcp"}, "untyped": {"url": "https://untyped.invalid"}, "socket": {"type": "ws", "url": "ws://a"}}}`})
	w.vars["QUOTED"] = `a"b`
	p := w.project("repo", approved())
	w.wantNotices(p.Notices, "skipping the MCP server socket of ~/repo/.mcp.json: type must be one of", "the variable UNSET is not set")
	store := p.MCPServers[0]
	equal(t, store.Args, []string{"--zone", "seven", `a"b`})
	equal(t, []string{w.resolve(store.Env["KEY"]), w.resolve(store.Env["LITERAL"])}, []string{"${UNSET}", "!$x"})
	equal(t, []string{p.MCPServers[1].URL, p.MCPServers[2].URL}, []string{"https://weather.invalid/mcp", "https://untyped.invalid"})
}
