package app_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	. "github.com/pith/pith/internal/testkit"
)

func TestEverySettingsFileOfPiLoads(t *testing.T) {
	home := t.TempDir()
	env := func(name string) string { return map[string]string{"HOME": home, "USERPROFILE": home}[name] }
	for _, file := range PiFiles(t, "settings") {
		NoError(t, os.WriteFile(filepath.Join(home, "settings.json"), []byte(JSON(file)), 0o600))
		user, err := app.LoadUser(env, home)
		if err != nil {
			t.Errorf("%s: %v", JSON(file), err)
			continue
		}
		Lacks(t, strings.Join(user.Notices, "\n"), "unknown")
	}
}
