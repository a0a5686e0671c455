package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/sandbox"
)

// box is an open sandbox, with what it was opened from.
type box struct {
	sandbox.Owned
	// log is the conversation that it belongs to.
	log     *history.Log
	use     string
	options sandbox.Options
	// vouched holds the protected paths of which the user wants to hear no more.
	vouched sync.Map
}

// closeUnless closes b, unless it is the one that is kept. Either may be nil.
func (b *box) closeUnless(kept *box) error {
	if b == nil || b == kept {
		return nil
	}
	return b.Close()
}

func (b *box) description() string {
	if b == nil {
		return ""
	}
	return b.Description()
}

// provideSandbox gives a session its sandbox, and takes from opts what does not
// suit that. It returns nil for the host. After a reload that changes nothing
// about the sandbox, it returns old, whose servers then run on.
func (a *App) provideSandbox(ctx context.Context, session *current, chosen config.Sandbox, old *box, opts *pith.Options) (*box, error) {
	if chosen.Notice != "" {
		a.tellOnce(chosen.Notice)
	}
	project := session.project
	if chosen.Use == config.SandboxOff {
		opts.Sandbox = sandbox.NewHost(hostOptions(project, a.hostEnv(project, false)))
		return nil, nil
	}
	options, err := a.sandboxOptions(a.User, project, chosen, a.secretSessions(project))
	if err != nil {
		return nil, err
	}
	next := old
	if old == nil || old.log != session.log || old.use != chosen.Use || !reflect.DeepEqual(old.options, options) {
		notified := options
		notified.Notify = a.notify
		opened, err := sandbox.Open(ctx, chosen.Use, notified)
		if err != nil {
			return nil, err
		}
		next = &box{Owned: opened, log: session.log, use: chosen.Use, options: options}
	}
	opts.Sandbox = next.Owned
	if isRemote(chosen.Use) && len(opts.Skills) > 0 {
		opts.Skills = nil
		a.tellOnce("The model cannot read your skills from " + next.Description() + ", so it is not told of them. /skill:NAME still sends one.")
	}
	opts.ContextFiles = slices.DeleteFunc(opts.ContextFiles, func(file pith.ContextFile) bool {
		leaks := next.hides(ctx, file.Path)
		if leaks {
			a.tellOnce(file.Path + " is not loaded: it is, or is a link to, a file that the sandbox hides.")
		}
		return leaks
	})
	return next, nil
}

func isRemote(use string) bool {
	return strings.HasPrefix(use, "ssh:") || strings.HasPrefix(use, "k8s:")
}

func hostOptions(project *config.Project, env []string) sandbox.HostOptions {
	return sandbox.HostOptions{
		Dir:           project.Dir,
		Shell:         project.Settings.ShellPath,
		CommandPrefix: project.Settings.ShellCommandPrefix,
		Env:           append(slices.Clip(env), "AI_AGENT=pith", "PI_CODING_AGENT=true"),
	}
}

// secretSessions returns the folder of sessions, if a sandbox must hide it apart from the user's own.
func (a *App) secretSessions(project *config.Project) string {
	if sessions := a.flatFolder(); !a.Store.InMemory && !disk.Within(sessions, project.Dir) {
		return sessions
	}
	return ""
}

func (a *App) sandboxOptions(user *config.User, project *config.Project, chosen config.Sandbox, sessions string) (sandbox.Options, error) {
	host := hostOptions(project, a.Environ)
	if chosen.Use != "local" {
		host.Shell = "" // That is a program of this machine.
	}
	keyless := slices.DeleteFunc(slices.Clone(project.Claude.UserEnv), func(pair string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(pair), "=")
		return slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASS", "AUTH", "CREDENTIAL", "HEADERS", "PROXY"}, func(part string) bool { return strings.Contains(name, part) })
	})
	policy := chosen.Policy
	policy.Variables = slices.Concat([]string{"AI_AGENT", "PI_CODING_AGENT"}, policy.Variables, keyless, project.Claude.ProjectEnv)
	policy.Readable = slices.Concat(policy.Readable, readablePaths(project))
	policy.Denials = project.Claude.Permissions.Denials(sandbox.NewHost(host), project.Root)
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
		HostOptions:   host,
		Policy:        policy,
		CacheDir:      filepath.Join(user.Dir, "sandbox-cache", cache),
		QuarantineDir: filepath.Join(user.Dir, "quarantine"),
	}, nil
}

// readablePaths returns what the model must be able to read of the user's skills and notes.
// Those of a project open nothing, or it could name any folder.
func readablePaths(project *config.Project) (paths []string) {
	for _, skill := range project.Claude.Skills {
		if plugin := skill.Variables["CLAUDE_PLUGIN_ROOT"]; skill.Root == "" && (skill.Folder || plugin != "") {
			paths = append(paths, cmp.Or(plugin, filepath.Dir(skill.Path)))
		}
	}
	if dir := project.Claude.MemoryDir; dir != "" {
		paths = append(paths, dir)
	}
	for _, skill := range project.Skills {
		switch path := skill.Source.Path; {
		case skill.Source.Scope == "project":
		case filepath.Base(path) == "SKILL.md":
			paths = append(paths, filepath.Dir(path))
			// A manager of dotfiles links each file of a skill to the place where it keeps them.
			if target, err := filepath.EvalSymlinks(path); err == nil && target != path && filepath.Base(target) == "SKILL.md" {
				paths = append(paths, filepath.Dir(target))
			}
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

// hides reports whether a file of instructions in the project is one that commands cannot
// read, or a link to one, which a command may have made to have the host read for it. B may be nil.
func (b *box) hides(ctx context.Context, path string) bool {
	if b == nil || isRemote(b.use) || !disk.Within(b.Dir(), path) {
		return false
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil || disk.Within("/proc", target) {
		return true
	}
	_, err = b.Stat(ctx, target)
	return errors.Is(err, fs.ErrPermission)
}
