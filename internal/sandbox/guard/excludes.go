package guard

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// excludes is the file that core.excludesFile names on the host.
type excludes struct {
	// patterns are what the sandbox may know of it.
	patterns string
	// outOfReach says that git in the sandbox would not find the file by itself.
	outOfReach bool
}

// findExcludes must run after the layout has shown everything else.
func (g *Guard) findExcludes() excludes {
	top := cmp.Or(g.workTree(), g.dir)
	named := filepath.Join(filepath.Dir(g.userConfigs()[0]), "ignore")
	if s, ok := lastOf(g.userSettings, excludesKey); ok {
		named = g.gitPath(top, s.value)
	}
	users := named
	if s, ok := lastOf(g.repositorySettings, excludesKey); ok {
		named = g.gitPath(top, s.value)
	}
	file, ok := g.follow(named)
	if !ok {
		return excludes{}
	}
	g.dependOnContent(file)
	text, err := readSmall(file)
	if err != nil {
		return excludes{} // Git does without it too.
	}
	kind := g.rules.at(file)
	isKnownList := kind != secret && kind != denied && suitsKey(excludesKey, named)
	if file != resolve(users) && !g.isVisible(file) && !isKnownList {
		text = g.ignoredBy(top, file)
	}
	return excludes{patterns: text, outOfReach: g.Kind == Container || !g.isVisible(file)}
}

// ignoredBy returns a pattern for each path that a file of excludes ignores now. The patterns reveal nothing else of the file's
// content.
func (g *Guard) ignoredBy(top, file string) string {
	// If git fails, there are no patterns. The user has been told that the file is hidden.
	list, _ := g.runGit(top, "", "ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-from="+file)
	var patterns strings.Builder
	names := strings.Split(list, "\x00")
	for i, name := range names[:len(names)-1] {
		// A folder that is not ignored itself, but holds only what is, comes with its entries.
		if !strings.HasSuffix(name, "/") || !strings.HasPrefix(names[i+1], name) {
			patterns.WriteString(patternFor(name))
		}
	}
	return patterns.String()
}

// patternFor returns a line that ignores one path, which is given from the top of the repository.
func patternFor(name string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	return "/" + escape.Replace(name) + "\n"
}

// writeExcludes writes a file of excludes that has the host's and the hidden files of the
// repository, which git add would fail on. It returns the path, or "" if none is needed.
func (g *Guard) writeExcludes(wanted map[string]Access) (string, error) {
	top := cmp.Or(g.workTree(), g.dir)
	var hidden []string
	for path, access := range wanted {
		if g.Kind != Paths && access == Hidden && Within(top, path) && exists(path) {
			hidden = append(hidden, patternFor(relative(top, path)))
		}
	}
	if len(hidden) == 0 && !g.excludes.outOfReach {
		return "", nil
	}
	slices.Sort(hidden)
	file := filepath.Join(g.private, "excludes")
	return file, os.WriteFile(file, []byte(g.excludes.patterns+"\n"+strings.Join(hidden, "")), 0o600)
}
