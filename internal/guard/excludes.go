package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ignoreHidden writes a file of excludes that has the user's own and the hidden files of the
// repository, which git add would fail on. It returns the path, or "" if none is needed.
func (g *Guard) ignoreHidden(wanted map[string]Access) (string, error) {
	top := cmp.Or(g.workTree(), g.dir)
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?").Replace
	var patterns []string
	for path, access := range wanted {
		if access == Hidden && Within(top, path) && exists(path) {
			patterns = append(patterns, "/"+escape(relative(top, path))+"\n")
		}
	}
	if len(patterns) == 0 || g.Kind == Paths {
		return "", nil
	}
	// This file would take the place of one that the repository names, and that may be private.
	for _, dir := range g.repositoryFolders() {
		if slices.ContainsFunc(g.readConfig(filepath.Join(dir, "config")), setting.namesExcludes) {
			return "", nil
		}
	}
	usersFile := filepath.Join(filepath.Dir(g.userConfigs()[0]), "ignore")
	for _, s := range g.readConfig(g.userConfigs()...) {
		if s.namesExcludes() {
			usersFile = g.gitPath(top, s.value)
		}
	}
	users := ""
	if path, ok := g.follow(usersFile); ok {
		users, _ = readSmall(path) // Git does without it too.
	}
	slices.Sort(patterns)
	file := filepath.Join(g.private, "excludes")
	return file, os.WriteFile(file, []byte(users+"\n"+strings.Join(patterns, "")), 0o600)
}

func (s setting) namesExcludes() bool { return s.key == "core.excludesfile" }
