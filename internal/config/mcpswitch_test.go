package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func TestTurningAServerOnRemovesTheKeyThatDisablesIt(t *testing.T) {
	dir := t.TempDir()
	entry := `{"mcpServers":{"shed":{"command":"shed","disabled":true}}}`
	testkit.NoError(t, os.WriteFile(filepath.Join(dir, mcpFile), []byte(entry), 0o600))
	env := map[string]string{"HOME": t.TempDir(), "PITH_CLAUDE_MANAGED_DIR": t.TempDir()}
	user, err := LoadUser(func(name string) string { return env[name] }, dir)
	testkit.NoError(t, err)
	load := func() MCPServer {
		project, err := user.LoadProject(t.TempDir(), ProjectOptions{})
		testkit.NoError(t, err)
		return project.MCPServers[0]
	}
	testkit.Equal(t, load().Disabled, true)
	testkit.NoError(t, user.TuneMCPServer(load(), t.TempDir(), false, "enabled", true))
	testkit.Equal(t, load().Disabled, false)
}
