package app_test

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/config"
	. "github.com/pith/pith/internal/testkit"
)

func TestNoTwoFeaturesClaimAName(t *testing.T) {
	owners := map[string]string{}
	for _, f := range app.Features() {
		claim := func(what string) {
			if owner, taken := owners[what]; taken {
				t.Errorf("%s and %s both have the %s", owner, f.Name, what)
			}
			owners[what] = f.Name
		}
		claim("name " + f.Name)
		for _, command := range f.Commands {
			claim("command " + command.Name)
			for _, alias := range command.Aliases {
				claim("command " + strings.Fields(alias)[0])
			}
		}
		for _, tool := range f.Tools {
			claim("tool " + tool.Name)
			for _, alias := range tool.Aliases {
				claim("alias " + alias)
			}
		}
	}
}

// A feature after the permission rules could change a call that they have allowed.
func TestPermissionIsTheLastFeature(t *testing.T) {
	features := app.Features()
	Equal(t, features[len(features)-1].Name, "permission")
}

// The todo feature has a tool with aliases, a command, a panel and stored data, so it needs most of what a feature can.
func TestAFeatureIsNamedOnlyInItsFolderAndInTheList(t *testing.T) {
	const root = "../.."
	name := regexp.MustCompile(`(?i)\btodos?\b|TodoWrite`)
	var naming []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		if name.MatchString(ReadFile(t, path)) {
			naming = append(naming, strings.TrimPrefix(filepath.ToSlash(path), root+"/"))
		}
		return nil
	})
	NoError(t, err)
	want := []string{
		"internal/app/features.go",
		"internal/core/secret/values.go", // There it is a word that people write in place of a key.
		"internal/feature/todo/todo.go",
	}
	Equal(t, strings.Join(naming, "\n"), strings.Join(want, "\n"))
}

func TestSettingsHaveTheDefaultsThatTheManualGives(t *testing.T) {
	defaults := map[string]int{}
	for _, f := range app.Features() {
		for _, descriptor := range f.Settings {
			if setting, ok := descriptor.(config.Setting[int]); ok {
				defaults[setting.Key] = setting.In(config.Settings{})
			}
		}
	}
	Equal(t, defaults["extensionTimeoutSeconds"], 60)
	Equal(t, defaults["backgroundAfterSeconds"], 120)
	Equal(t, defaults["checkpoints.retentionDays"], 30)
	Equal(t, defaults["checkpoints.maxSizeMB"], 2048)
}
