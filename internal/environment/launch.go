// Package environment prepares a named environment for use: its folder, instructions, skills and worktree.
// The packages below it adapt the agents, and run the container.
package environment

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
)

// Launch is one use of an environment. Its folder lasts as long as it does.
type Launch struct {
	*envfile.Definition
	Entry envfile.Entry
	// AgentDir is pith's own folder.
	AgentDir string
	// ID starts with the time at which the launch began. Dir is the launch's own folder.
	ID, Dir string
	// Home and Getenv are the user's home folder and variables. Warn tells the user of a problem that does not stop the launch.
	Home   string
	Getenv func(string) string
	Warn   func(string)

	lock *flock.Flock
}

func launchesDir(agentDir string) string { return filepath.Join(agentDir, "env-launches") }

// Begin makes the launch's folder, and marks it as in use.
func (l *Launch) Begin() error {
	l.ID = time.Now().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
	l.Dir = filepath.Join(launchesDir(l.AgentDir), l.ID)
	if err := os.MkdirAll(l.Dir, 0o700); err != nil {
		return err
	}
	l.lock = flock.New(filepath.Join(l.Dir, "lock"))
	return l.lock.Lock()
}

// End removes the launch's folder.
func (l *Launch) End() error { return errors.Join(l.lock.Close(), os.RemoveAll(l.Dir)) }

// Sweep removes the folders of launches whose pith has gone, and returns the ids of the others.
func Sweep(agentDir string) (live []string, removed int, err error) {
	// The folder does not exist before the first launch.
	folders, _ := os.ReadDir(launchesDir(agentDir))
	for _, folder := range folders {
		dir := filepath.Join(launchesDir(agentDir), folder.Name())
		lock := flock.New(filepath.Join(dir, "lock"))
		// A launch whose lock cannot be tested may be in use.
		if free, _ := lock.TryLock(); !free {
			live = append(live, folder.Name())
			continue
		}
		removed++
		err = errors.Join(err, lock.Close(), os.RemoveAll(dir))
	}
	return live, removed, err
}

// FindWorkdir returns the folder to work in. The workdir of a project's environment is relative to the project, and that of the
// user's own environment to current.
func (l *Launch) FindWorkdir(current string) string {
	named := l.Workdir
	if named == "" && len(l.Agent.Mounts) > 0 {
		named = l.Agent.Mounts[0].Source
	}
	if named == "" {
		return current
	}
	dir := l.Resolve(named, current)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		l.Warn(fmt.Sprintf("The workdir %s is no folder, so %s is used.", dir, current))
		return current
	}
	return disk.Canonical(dir)
}

// Resolve makes the path of a workdir or a mount absolute.
func (l *Launch) Resolve(path, current string) string {
	return disk.Resolve(path, cmp.Or(l.Entry.Project, current), l.Home)
}

// locate returns the file of a rule or a skill. If a project's environment names a path inside the project, that path must not link
// out of it.
func (l *Launch) locate(path, workdir string) (string, error) {
	absolute := disk.Resolve(path, workdir, l.Home)
	root := disk.GitRoot(workdir)
	if l.Entry.Project != "" && disk.Within(root, absolute) && !disk.StaysIn(root, absolute) {
		return "", errors.New(absolute + " links to a place outside the project")
	}
	return absolute, nil
}

// Instructions returns the starter prompt, and then the rule files, except those that the agent loads by itself.
func (l *Launch) Instructions(workdir string, loadsItself ...string) string {
	parts := []string{strings.TrimSpace(l.Prompt)}
	for _, rule := range l.Rules {
		path, err := l.locate(rule, workdir)
		text := ""
		if err == nil {
			text, err = textfile.Read(path)
		}
		if err != nil {
			l.Warn("A rule is left out: " + err.Error())
		} else if filepath.Dir(path) != workdir || !slices.Contains(loadsItself, filepath.Base(path)) {
			parts = append(parts, fmt.Sprintf("<instructions path=%q>\n%s\n</instructions>", rule, strings.TrimSpace(text)))
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

// DropUnset warns of each variable that is referred to and not set, and takes those entries out.
func (l *Launch) DropUnset() {
	warn := func(owner string, keys ...string) {
		for _, key := range keys {
			if l.Getenv(key) == "" {
				l.Warn(fmt.Sprintf("%s is not set, and %s needs it.", key, owner))
			}
		}
	}
	unset := func(pair envfile.Pair) bool {
		_, key, ok := envfile.Reference(pair.Value)
		return ok && l.Getenv(key) == ""
	}
	for i := range l.Servers {
		s := &l.Servers[i]
		warn("the server "+s.Name, s.References()...)
		s.Env = slices.DeleteFunc(s.Env, unset)
		s.Headers = slices.DeleteFunc(s.Headers, unset)
	}
	warn("the agent", envfile.Server{Env: l.Agent.Env}.References()...)
	l.Agent.Env = slices.DeleteFunc(l.Agent.Env, unset)
}

// Value returns what a value of the file stands for.
func (l *Launch) Value(written string) string {
	if prefix, key, ok := envfile.Reference(written); ok {
		return prefix + l.Getenv(key)
	}
	return written
}
