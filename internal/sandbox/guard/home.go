package guard

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// layout is the part of a plan that depends on what is installed at the time: a
// local sandbox hides the home folder, and shows only what builds need of it.
type layout struct {
	// pathLinks are the symbolic links on the way to the paths that are shown.
	pathLinks []string
	// copies are mounted in place of configuration files.
	copies []Mount
	// variables point to the copies where nothing can be mounted.
	variables []string
	// userSettings and repositorySettings are git's, as they apply to the project.
	userSettings, repositorySettings []setting
	excludes                         excludes
	// sources are the files on which all this depends, as they were.
	sources map[string]source
}

// source is a file that a layout depends on.
type source struct {
	status
	// read says that its content was used, and not only its place.
	read bool
}

// layOut adds to the policy's rules those that show toolchains and the repository.
func (g *Guard) layOut() error {
	g.rules = maps.Clone(g.policy)
	g.layout = layout{sources: map[string]source{}}
	g.readGitSettings()
	var err error
	if g.Kind != Container {
		g.showPolicy()
		g.show(g.workTree())
		g.showToolchains()
		err = g.copyConfigurations()
	}
	g.showWorktrees()
	g.excludes = g.findExcludes()
	g.published.Store(&published{g.rules, g.sources})
	return err
}

// published is the part of a Guard that may be read without the lock. It never changes once it is stored.
type published struct {
	rules   rules
	sources map[string]source
}

// Outdated reports whether a new plan may show something that the present one does not.
func (g *Guard) Outdated() bool {
	for path, before := range g.published.Load().sources {
		now, _ := lstat(path) // Its absence is a state like any other.
		if now.identity != before.identity || before.read && now.changed != before.changed {
			return true
		}
	}
	return false
}

// dependOn makes the plan outdated once the path is created or replaced.
func (g *Guard) dependOn(path string) {
	if _, ok := g.sources[path]; !ok {
		now, _ := lstat(path)
		g.sources[path] = source{status: now}
	}
}

// dependOnContent makes the plan outdated at any change of the file or folder.
func (g *Guard) dependOnContent(path string) {
	now, _ := lstat(path)
	g.sources[path] = source{status: now, read: true}
}

// showPolicy keeps the policy's own paths reachable by the names that the user gave them.
func (g *Guard) showPolicy() {
	for _, entry := range slices.Concat([]string{g.Dir, g.getenv("HOME")}, g.Writable, g.Readable) {
		path, ok := g.follow(g.expand(entry))
		if ok && g.rules.at(filepath.Dir(path)) != writable {
			g.dependOn(path)
		}
	}
	if g.rules[g.home] == readable {
		g.dependOnContent(g.home) // Its entries are mounted one by one.
	}
}

// follow returns where a path leads, and keeps the links on the way for the plan. It refuses a path with a link that commands could
// have pointed at something private.
func (g *Guard) follow(path string) (end string, ok bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	end, links := trace(path)
	if slices.ContainsFunc(links, g.commandsCanWrite) {
		return "", false
	}
	g.pathLinks = append(g.pathLinks, links...)
	return end, true
}

func (g *Guard) commandsCanWrite(path string) bool {
	// The project counts also while it is read-only, since it has not always been.
	return Within(g.dir, path) || Within(g.cache, path) || g.rules.at(path) == writable
}

// isHiddenByDefault reports whether a path is hidden only because it lies in the home folder or among the host's temporary files.
func (g *Guard) isHiddenByDefault(path string) bool {
	kind, at := g.rules.find(path)
	if kind == scratch && at == "/tmp" {
		kind = shared
	}
	return path != at && (kind == private || kind == shared)
}

// show makes a path readable, if it is hidden only by default.
func (g *Guard) show(path string) {
	end, ok := g.follow(path)
	if !ok || !g.isHiddenByDefault(end) || g.isSharedDataFolder(end) {
		return
	}
	g.dependOn(end)
	if exists(end) {
		g.rules.add(end, readable)
	}
}

// showInstalled shows a toolchain or another checkout, without the credentials that it may keep.
func (g *Guard) showInstalled(path string) {
	g.show(path)
	end := resolve(path)
	if !filepath.IsAbs(path) || !exists(end) {
		return
	}
	g.hideCredentials(end)
	for _, name := range versionFolders {
		for _, dir := range foldersIn(filepath.Join(end, name)) {
			g.hideCredentials(dir)
		}
	}
}

// hideCredentials hides the usual files with credentials in a folder, if only the layout has made that folder readable.
func (g *Guard) hideCredentials(dir string) {
	if g.policy.at(dir) != private || g.rules.at(dir) != readable {
		return
	}
	for _, name := range credentialNames {
		file := filepath.Join(dir, name)
		// A virtual environment may be called .env.
		s, err := lstat(file)
		if err == nil && s.kind.IsRegular() && g.policy[file] == unlisted {
			g.rules.add(file, secret)
		}
	}
}

// isSharedDataFolder reports whether a folder is, or holds, one in which many programs keep their data.
func (g *Guard) isSharedDataFolder(dir string) bool {
	crowded := g.pathsIn("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME")
	for _, name := range []string{".config", ".cache", ".local/share", ".local/state", "Library/Application Support"} {
		crowded = append(crowded, filepath.Join(g.home, name))
	}
	return Within(dir, g.home) || slices.ContainsFunc(crowded, func(path string) bool { return Within(dir, filepath.Clean(path)) })
}

// inHome returns the places of a name from one of the lists: in the home folder,
// and where an XDG variable has moved it.
func (g *Guard) inHome(name string) []string {
	paths := []string{filepath.Join(g.home, name)}
	variables := map[string]string{".config/": "XDG_CONFIG_HOME", ".local/share/": "XDG_DATA_HOME"}
	for prefix, variable := range variables {
		if rest, ok := strings.CutPrefix(name, prefix); ok && filepath.IsAbs(g.getenv(variable)) {
			paths = append(paths, filepath.Join(g.getenv(variable), rest))
		}
	}
	return paths
}

// showWorktrees shows the repository's linked worktrees. Git takes one that it cannot
// see for deleted, so the records of those that stay out of sight are made read-only.
func (g *Guard) showWorktrees() {
	for _, gitDir := range g.repositoryFolders() {
		records := filepath.Join(gitDir, "worktrees")
		g.dependOnContent(records)
		for _, record := range foldersIn(records) {
			dotGit := pathIn(filepath.Join(record, "gitdir"), "")
			// Commands can write a record, but not the file that must point back at it.
			if dotGit == "" || pathIn(dotGit, "gitdir: ") != record {
				continue
			}
			checkout := filepath.Dir(dotGit)
			if g.Kind != Container {
				g.showInstalled(checkout)
			}
			if checkout != g.workTree() && !g.isVisible(checkout) {
				g.rules.add(record, readable)
			}
		}
	}
}

// isVisible reports whether commands see the host's file at a path.
func (g *Guard) isVisible(path string) bool {
	kind := g.rules.at(path)
	if g.isHiddenByDefault(path) || kind == unlisted && g.Kind == Container {
		return false
	}
	return kind.access() != Hidden
}
