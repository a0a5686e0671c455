package sandboxing

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/sandbox"
)

func hostOptions(project *config.Project, env []string) sandbox.HostOptions {
	return sandbox.HostOptions{
		Dir:           project.Dir,
		Shell:         project.Settings.ShellPath,
		CommandPrefix: project.Settings.ShellCommandPrefix,
		Env:           append(slices.Clip(env), "AI_AGENT=pith", "PI_CODING_AGENT=true"),
	}
}

// secretSessions returns the folder of sessions, if a sandbox must hide it apart from the user's own folder.
func secretSessions(host *feature.Host, project *config.Project) string {
	if sessions := host.Store.FlatFolder(); !host.Storage.InMemory && !disk.Within(sessions, project.Dir) {
		return sessions
	}
	return ""
}

// optionsFor returns what a sandbox is opened with. Sessions is the result of [secretSessions].
func optionsFor(host *feature.Host, user *config.User, project *config.Project, chosen config.Sandbox, sessions string) (sandbox.Options, error) {
	machine := hostOptions(project, host.Environ)
	if chosen.Use != "local" {
		machine.Shell = "" // That is a program of this machine.
	}
	keyless := slices.DeleteFunc(slices.Clone(project.Claude.UserEnv), mayBeSecret)
	policy := chosen.Policy
	policy.Variables = slices.Concat([]string{"AI_AGENT", "PI_CODING_AGENT"}, policy.Variables, keyless, project.Claude.ProjectEnv)
	policy.Readable = slices.Concat(policy.Readable, permission.ReadablePaths(project))
	policy.Denials = project.Claude.Permissions.Denials(sandbox.NewHost(machine), project.Root)
	policy.Secret = []string{user.Dir}
	if user.PiDir != "" {
		policy.Secret = append(policy.Secret, user.PiDir)
	}
	if sessions != "" {
		// If it appeared only while a command ran, it would be taken for that command's.
		if err := os.MkdirAll(sessions, 0o700); err != nil {
			return sandbox.Options{}, err
		}
		policy.Secret = append(policy.Secret, sessions)
	}
	// What one project or image puts into a cache must not reach another.
	cache := fmt.Sprintf("%.40s-%.8x", filepath.Base(project.Dir), sha256.Sum256([]byte(chosen.Use+"\x00"+project.Dir)))
	return sandbox.Options{
		HostOptions:   machine,
		Policy:        policy,
		CacheDir:      filepath.Join(user.Dir, "sandbox-cache", cache),
		QuarantineDir: filepath.Join(user.Dir, "quarantine"),
	}, nil
}

// mayBeSecret judges a variable, given as NAME=value, by its name.
func mayBeSecret(pair string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
	parts := []string{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "HEADERS", "PROXY"}
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}
