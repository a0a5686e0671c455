package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A repository's configuration may have come with an archive, and can name any file of the user's.
// So a private file that it names reaches the sandbox only as far as it plainly is one of git's.

// commitKeys name the files that decide what a commit holds.
var commitKeys = []string{excludesKey, attributesKey, hooksKey}

var hookNames = []string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit", "pre-merge-commit", "pre-push", "post-checkout", "post-merge"}

// isWhatKeyMeans reports whether the path that one of the commitKeys gives is evidently made for that purpose.
func isWhatKeyMeans(key, path string) bool {
	if key == hooksKey {
		return slices.ContainsFunc(hookNames, func(name string) bool { return isProgram(filepath.Join(path, name)) })
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	name := strings.ToLower(filepath.Base(path))
	if key == attributesKey {
		return strings.Contains(name, "attributes")
	}
	return strings.Contains(name, "ignore") || strings.Contains(name, "exclude")
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// showRepositoryFiles gives git the private files that the repository's configuration names.
func (g *Guard) showRepositoryFiles() error {
	for _, s := range g.repositorySettings {
		path := g.gitPath(g.workTree(), s.value)
		if slices.Contains(commitKeys, s.key) && isWhatKeyMeans(s.key, path) {
			g.show(path)
		}
	}
	for _, s := range g.readRepositoryConfig() {
		if err := g.copyIncluded(g.included(s)); err != nil {
			return err
		}
	}
	return nil
}

// copyIncluded gives the sandbox the settings of a private file without credentials.
func (g *Guard) copyIncluded(path string) error {
	file, ok := g.follow(path)
	if !ok || !g.isClosed(file) || !exists(file) {
		return nil
	}
	g.dependOnContent(file)
	settings := g.settingsIn("--file", file)
	local := onlyLocal(settings)
	if g.Kind == Paths && len(local) > 0 && len(local) == len(settings) {
		g.show(file) // No copy can take its place here.
		return nil
	}
	return g.standIn(configuration{path: file}, formatSettings(local))
}

// readRepositoryConfig returns the repository's settings, with those that it includes under any condition.
func (g *Guard) readRepositoryConfig() (settings []setting) {
	for _, dir := range g.repositoryFolders() {
		settings = append(settings, g.readConfig(filepath.Join(dir, "config"))...)
	}
	return settings
}

// hiddenFromGit returns notices of the private files that the repository names and that stay hidden, since git does without them in silence.
func (g *Guard) hiddenFromGit() (notices []string) {
	top := g.workTree()
	shown := map[string]bool{}
	for _, s := range g.readConfig(g.userConfigs()...) {
		if slices.Contains(commitKeys, s.key) {
			shown[resolve(g.gitPath(top, s.value))] = true
		}
	}
	for _, s := range g.readRepositoryConfig() {
		named := g.gitPath(top, s.value)
		if !slices.Contains(commitKeys, s.key) || !exists(named) || isWhatKeyMeans(s.key, named) {
			continue
		}
		path := resolve(named)
		if g.rules.at(path) == private && !shown[path] && !Within(top, path) {
			notices = append(notices, fmt.Sprintf("The repository's %s names %s, which does not look like a file of git's, so the sandbox hides it. "+
				"If git needs it, add it to the setting sandbox.readable.", s.key, path))
		}
	}
	return notices
}
