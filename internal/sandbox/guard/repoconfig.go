package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// A repository's configuration may have come with an archive, and can name any file of the user's. So a private file that it names
// is shown to the sandbox only if it is clearly a file for git.

// commitKeys name the files that decide what a commit holds.
var commitKeys = []string{excludesKey, attributesKey, hooksKey}

// suitsKey reports whether the path that one of the commitKeys names is clearly made for that key's purpose.
func suitsKey(key, path string) bool {
	if key == hooksKey {
		return len(hooksIn(path)) > 0
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	marks := []string{"ignore", "exclude", "excludes"}
	if key == attributesKey {
		marks = []string{"attributes"}
	}
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(path)), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(marks, strings.TrimPrefix(word, "git")) })
}

// hooksIn returns the programs in a folder that are named as git's hooks are.
func hooksIn(dir string) (hooks []string) {
	// A path that is not a folder has no hooks.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		isHook := strings.HasPrefix(name, "pre-") || strings.HasPrefix(name, "post-") || strings.HasSuffix(name, "-msg")
		path := filepath.Join(dir, name)
		if isHook && !strings.Contains(name, ".") && isProgram(path) {
			hooks = append(hooks, path)
		}
	}
	return hooks
}

// showHooks shows each hook of a folder, also one that is a link to somewhere else.
func (g *Guard) showHooks(dir string) {
	for _, hook := range hooksIn(dir) {
		g.show(hook)
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// showRepositoryFiles gives git the private files that the repository's configuration names.
func (g *Guard) showRepositoryFiles() error {
	for _, s := range g.repositorySettings {
		path := g.gitPath(g.workTree(), s.value)
		if s.key == hooksKey {
			g.showHooks(path)
		} else if slices.Contains(commitKeys, s.key) && suitsKey(s.key, path) {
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
	if !ok || !g.isHiddenByDefault(file) || !exists(file) {
		return nil
	}
	g.dependOnContent(file)
	// A file that git cannot read has no settings.
	list, _ := g.runGit(g.dir, "", "config", "--file", file, "--includes", "--null", "--list")
	settings := readSettings(list)
	local := onlyLocal(settings)
	if g.Kind == Paths && len(local) > 0 && len(local) == len(settings) {
		g.show(file) // No copy can take its place here.
		return nil
	}
	return g.substitute(configuration{path: file}, formatSettings(local))
}

// readRepositoryConfig returns the repository's settings, with those that it includes under any condition.
func (g *Guard) readRepositoryConfig() []setting {
	var files []string
	for _, dir := range g.repositoryFolders() {
		files = append(files, filepath.Join(dir, "config"), filepath.Join(gitDirOf(g.workTree()), "config.worktree"))
	}
	return g.readConfig(files...)
}

// hiddenFromGit returns notices about the private files that the repository names and that stay hidden. Git would silently do
// without them.
func (g *Guard) hiddenFromGit() (notices []string) {
	top := g.workTree()
	shown := map[string]bool{}
	for _, s := range g.readConfig(g.userConfigs()...) {
		if slices.Contains(commitKeys, s.key) {
			shown[resolve(g.gitPath(top, s.value))] = true
		}
	}
	for _, s := range g.readRepositoryConfig() {
		named := g.included(s)
		isGiven := named != ""
		if slices.Contains(commitKeys, s.key) {
			named = g.gitPath(top, s.value)
			isGiven = shown[resolve(named)] || suitsKey(s.key, named)
		}
		if named == "" || !exists(named) {
			continue
		}
		path := resolve(named)
		kind := g.rules.at(path)
		staysPrivate := kind == private && !isGiven && !Within(top, path)
		if kind == secret || staysPrivate {
			notices = append(notices, fmt.Sprintf("The repository's %s names %s, which the sandbox hides. "+
				"If git needs it, add it to the setting sandbox.readable.", s.key, path))
		}
	}
	return notices
}
