package guard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// localSections of git's configuration shape the work in a repository. The others
// are about servers and other programs, and may hold credentials.
var localSections = []string{
	"add", "advice", "alias", "am", "apply", "author", "blame", "branch", "checkout", "clean", "clone", "color", "column", "commit", "committer",
	"core", "diff", "feature", "fetch", "filter", "format", "gc", "grep", "i18n", "index", "init", "log", "merge", "notes", "pack", "pretty",
	"protocol", "pull", "push", "rebase", "rerere", "safe", "stash", "status", "submodule", "tag", "user", "worktree",
}

const (
	excludesKey   = "core.excludesfile"
	attributesKey = "core.attributesfile"
	hooksKey      = "core.hookspath"
)

// pathKeys name files that git needs for a commit to come out as it would on the host.
var pathKeys = []string{excludesKey, attributesKey, hooksKey, "commit.template", "init.templatedir"}

// readGitSettings notes the user's settings and the repository's, as they apply to the project.
// Only git knows which conditional includes apply, and the user's may depend on the repository.
func (g *Guard) readGitSettings() {
	var args []string
	for _, file := range g.userConfigs() {
		g.dependOnContent(resolve(file))
		if exists(file) && g.rules.at(resolve(file)) != denied {
			args = append(args, "-c", "include.path="+file)
		}
	}
	// Git in the sandbox does without a configuration that git cannot read here.
	list, _ := g.runGit(g.dir, "", append(args, "config", "--show-scope", "--null", "--list")...)
	for entry := range slices.Chunk(strings.Split(list, "\x00"), 2) {
		if len(entry) < 2 {
			break
		}
		s := readSetting(entry[1])
		switch {
		case entry[0] != "command":
			g.repositorySettings = append(g.repositorySettings, s)
		// The settings before the first include are those that runGit adds.
		case len(g.userSettings) > 0 || s.key == "include.path":
			g.userSettings = append(g.userSettings, s)
		}
	}
}

// lastOf returns the setting of a key that is in force.
func lastOf(settings []setting, key string) (setting, bool) {
	for _, s := range slices.Backward(settings) {
		if s.key == key {
			return s, true
		}
	}
	return setting{}, false
}

// copyGitConfiguration gives the sandbox the user's settings of git in one file, and without credentials.
func (g *Guard) copyGitConfiguration() error {
	target, ok := g.follow(filepath.Join(g.home, ".gitconfig"))
	if !ok || g.rules.at(target) != private {
		return nil
	}
	local := onlyLocal(g.userSettings)
	for _, s := range local {
		if slices.Contains(pathKeys, s.key) {
			g.show(g.gitPath(g.dir, s.value))
		}
		if s.key == hooksKey {
			g.showHooks(g.gitPath(g.dir, s.value))
		}
	}
	if len(local) == 0 && g.Kind == Namespaces {
		return nil
	}
	return g.substitute(configuration{path: target, variable: "GIT_CONFIG_GLOBAL"}, formatSettings(local))
}

// gitIdentity returns the user's name and address as variables, for a sandbox
// that does not have their configuration.
func (g *Guard) gitIdentity() (env []string) {
	settings := slices.Concat(g.userSettings, g.repositorySettings)
	for _, field := range []string{"name", "email"} {
		if s, ok := lastOf(settings, "user."+field); ok {
			pair := strings.ToUpper(field) + "=" + s.value
			env = append(env, "GIT_AUTHOR_"+pair, "GIT_COMMITTER_"+pair)
		}
	}
	return env
}

func onlyLocal(settings []setting) []setting {
	return slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return !s.isLocal() })
}

func formatSettings(settings []setting) string {
	var text strings.Builder
	for _, s := range settings {
		text.WriteString(s.format())
	}
	return text.String()
}

// isLocal reports whether a setting is of use in the sandbox, and free of credentials.
func (s setting) isLocal() bool {
	section, name, _ := strings.Cut(s.key, ".")
	if !slices.Contains(localSections, section) || namesCredential(name) || hasCredentialInURL(s.value) {
		return false
	}
	return section != "alias" || !namesCredential(s.value)
}

// format returns the setting as a configuration file has it.
func (s setting) format() string {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	first := strings.Index(s.key, ".")
	last := strings.LastIndex(s.key, ".")
	heading := s.key[:first]
	if first != last {
		heading += ` "` + quote(s.key[first+1:last]) + `"`
	}
	return fmt.Sprintf("[%s]\n\t%s = \"%s\"\n", heading, s.key[last+1:], quote(s.value))
}
