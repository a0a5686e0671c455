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

// pathKeys name files that git needs for a commit to come out as it would on the host.
var pathKeys = []string{"core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template", "init.templatedir"}

// copyGitConfiguration gives the sandbox the user's settings of git as they apply to
// the project, in one file and without credentials.
func (g *Guard) copyGitConfiguration() error {
	target, ok := g.follow(filepath.Join(g.home, ".gitconfig"))
	if !ok || g.rules.at(target) != private {
		return nil
	}
	var text strings.Builder
	for _, file := range g.userConfigs() {
		g.dependOnContent(resolve(file))
		if !exists(file) || g.rules.at(resolve(file)) == denied {
			continue
		}
		// Git in the sandbox does without a configuration that git cannot read here.
		list, _ := g.runGit(g.dir, "", "config", "--file", file, "--includes", "--null", "--list")
		for entry := range strings.SplitSeq(list, "\x00") {
			key, value, hasValue := strings.Cut(entry, "\n")
			if !hasValue {
				value = "true"
			}
			s := setting{key: key, value: value}
			if !s.isLocal() {
				continue
			}
			text.WriteString(s.format())
			if slices.Contains(pathKeys, key) {
				g.show(g.gitPath(g.dir, value))
			}
		}
	}
	if text.Len() == 0 && g.Kind == Namespaces {
		return nil
	}
	return g.standIn(configuration{path: target, variable: "GIT_CONFIG_GLOBAL"}, text.String())
}

// hiddenFromGit returns notices of the private files that the repository's configuration names, since git does without
// them in silence. They are not shown, because that configuration may have come with an archive and can name any file.
func (g *Guard) hiddenFromGit() (notices []string) {
	top := g.workTree()
	shown := map[string]bool{}
	for _, s := range g.readConfig(g.userConfigs()...) {
		if slices.Contains(pathKeys, s.key) {
			shown[resolve(g.gitPath(top, s.value))] = true
		}
	}
	for _, dir := range g.repositoryFolders() {
		for _, s := range g.readConfig(filepath.Join(dir, "config")) {
			path := g.included(s)
			if slices.Contains(pathKeys, s.key) {
				path = g.gitPath(top, s.value)
			}
			if path == "" || !exists(path) {
				continue
			}
			path = resolve(path)
			if g.rules.at(path) == private && !shown[path] && !Within(top, path) && !Within(dir, path) {
				notices = append(notices, fmt.Sprintf("The repository's %s names %s, which the sandbox hides, so git does without it. "+
					"Add it to the setting sandbox.readable before the model commits.", s.key, path))
			}
		}
	}
	return notices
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
