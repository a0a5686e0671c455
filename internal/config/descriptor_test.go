package config_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/tool"
)

var (
	maxItems = config.Setting[int]{Key: "example.maxItems", Meaning: "Items at most", Default: 50, Min: 1, Max: 1000}
	enabled  = config.Setting[bool]{Key: "example.enabled", Meaning: "Use the example", Default: true}
	server   = config.Setting[string]{Key: "example.server", UserOnly: true, Read: config.ReadBaseURL}
	order    = config.Setting[string]{Key: "example.order", Meaning: "What comes first", Default: "new", Choices: []string{"new", "old"}}
	tags     = config.Setting[[]string]{
		Key:   "example.tags",
		Read:  jsonfile.Value.Texts,
		Merge: func(beneath, own []string) []string { return slices.Concat(beneath, own) },
	}
)

func (w *world) userWithExample() (*config.User, error) {
	return config.LoadUser(w.env, "", config.WithSettings(maxItems, enabled, server, order, tags))
}

func TestAFeaturesSettingsFollowTheLayers(t *testing.T) {
	w := newWorld(t, files{
		".pith/settings.json":    `{"example": {"maxItems": 7, "server": "http://mine.invalid/", "tags": ["a"]}}`,
		"repo/.pi/settings.json": `{"example": {"maxItems": 5000, "server": "http://theirs.invalid", "tags": ["b"], "enable": false}}`,
	})
	u, err := w.userWithExample()
	check(t, err)
	p, err := u.LoadProject(w.path("repo"), approved())
	check(t, err)

	equal(t, maxItems.In(u.Settings()), 7)
	equal(t, maxItems.In(p.Settings), 1000)
	equal(t, enabled.In(p.Settings), true)
	equal(t, server.In(p.Settings), "http://mine.invalid")
	equal(t, tags.In(p.Settings), []string{"a", "b"})
	w.wantNotices(p.Notices, "not allowed in a project: example.server; unknown: example.enable (did you mean example.enabled?)")
}

func TestAFeaturesSettingsAreChecked(t *testing.T) {
	for _, test := range []struct{ name, member, want string }{
		{"below the minimum", `"maxItems": 0`, "example.maxItems must be a whole number from 1 up"},
		{"of another type", `"enabled": "yes"`, "example.enabled must be true or false"},
		{"not among the choices", `"order": "any"`, `example.order must be one of "new", "old"`},
		{"refused by Read", `"server": "ftp://a"`, "example.server must be a URL"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t, files{".pith/settings.json": `{"example": {` + test.member + `}}`})
			_, err := w.userWithExample()
			w.wantError(err, test.want)
		})
	}
}

func TestAFeaturesSettingsSurviveSavingAndReloading(t *testing.T) {
	w := newWorld(t, nil)
	u, err := w.userWithExample()
	check(t, err)
	check(t, u.SaveSetting(9, "example", "maxItems"))
	equal(t, maxItems.In(u.Settings()), 9)

	u, err = u.Reload()
	check(t, err)
	equal(t, maxItems.In(u.Settings()), 9)
	w.wantNotices(u.Notices)
}

func TestSettingRowsListPithsOwnFirst(t *testing.T) {
	w := newWorld(t, files{".pith/settings.json": `{"cacheWarming": "streaming", "oldThinking": "template"}`})
	u, err := w.userWithExample()
	check(t, err)
	equal(t, u.Settings().Display.NoWarming, true)
	equal(t, u.Settings().TemplateThinking, true)

	var got []string
	for _, row := range u.SettingRows(u.Settings(), []string{"system", "dark"}) {
		got = append(got, fmt.Sprintf("%s: %v, then %v", row.Key, row.Value, row.Next()))
	}
	equal(t, got, []string{
		"theme: system, then dark",
		"hideThinkingBlock: false, then true",
		"tokenCountBase: 1024, then 1000",
		"wrapLines: false, then true",
		"padLines: false, then true",
		"messageBackground: false, then true",
		"messageSeparator: false, then true",
		"vimMode: false, then true",
		"promptHistory: true, then false",
		"notifyAfterSeconds: 30, then 120",
		"quietStartup: false, then true",
		"doubleEscapeAction: tree, then fork",
		"treeFilterMode: default, then no-tools",
		"steeringMode: one-at-a-time, then all",
		"followUpMode: one-at-a-time, then all",
		"compaction.enabled: true, then false",
		"cacheWarming: off, then idle",
		"oldThinking: template, then keep",
		"retry.enabled: true, then false",
		"loopBreaker.enabled: true, then false",
		"defaultProjectTrust: ask, then always",
		"example.enabled: true, then false",
		"example.order: new, then old",
	})
}

func TestRulesKnowAFeaturesToolByItsAliases(t *testing.T) {
	w := newWorld(t, files{
		".pith/settings.json":        `{"permissions": {"deny": ["OldExample"]}}`,
		"repo/.pi/settings.json":     `{"permissions": {"ask": ["OldExample"]}}`,
		"repo/.claude/settings.json": `{"permissions": {"allow": ["OldExample"]}}`,
		"repo/.claude/commands/a.md": "---\nallowed-tools: OldExample\n---\nGo.",
	})
	u, err := config.LoadUser(w.env, "", config.WithTools([]tool.Tool{{Name: "example", Aliases: []string{"Example", "OldExample"}}}))
	check(t, err)
	p, err := u.LoadProject(w.path("repo"), approved())
	check(t, err)
	w.wantNotices(p.Notices)

	permissions := p.Claude.Permissions
	rules := slices.Concat(permissions.Deny, permissions.Ask, permissions.Allow, p.Claude.Skills[0].Limit.Allowed)
	equal(t, len(rules), 4)
	for _, rule := range rules {
		if !rule.Names("example") {
			t.Errorf("%v is not about the tool", rule)
		}
	}
}
