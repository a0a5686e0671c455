// Package apptest runs the app inside a test's own process, where the race detector sees it.
package apptest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// Options returns the options of a pith that has a scratch home, an empty project and the script as its model.
// Settings is the text of the user's settings.json.
func Options(t testing.TB, script *testkit.Script, settings string) feature.Options {
	t.Helper()
	home := t.TempDir()
	agentDir := filepath.Join(home, ".pith")
	provider := `{"baseUrl": "` + script.URL + `/v1", "api": "openai-completions", "models": [{"id": "m", "contextWindow": 100000}]}`
	testkit.NoError(t, os.Mkdir(agentDir, 0o700))
	testkit.NoError(t, os.WriteFile(filepath.Join(agentDir, "models.json"), []byte(`{"providers": {"test": `+provider+`}}`), 0o600))
	testkit.NoError(t, os.WriteFile(filepath.Join(agentDir, "settings.json"), []byte(settings), 0o600))

	variables := map[string]string{"HOME": home, "USERPROFILE": home, "PATH": os.Getenv("PATH"), "TMPDIR": t.TempDir()}
	var environ []string
	for name, value := range variables {
		environ = append(environ, name+"="+value)
	}
	env := func(name string) string { return variables[name] }
	user, err := app.LoadUser(env, "")
	testkit.NoError(t, err)
	return feature.Options{
		User:    user,
		Env:     env,
		Environ: environ,
		Dir:     t.TempDir(),
		Model:   models.Flags{Provider: "test", Pattern: "m"},
		OnEvent: func(llm.Event) {},
	}
}

// Start returns an app with its first session, and closes it when the test ends.
func Start(t testing.TB, opts feature.Options) *app.App {
	t.Helper()
	a, err := app.New(t.Context(), opts)
	testkit.NoError(t, err)
	t.Cleanup(func() { testkit.NoError(t, a.Close()) })
	testkit.NoError(t, a.Start(t.Context()))
	return a
}
