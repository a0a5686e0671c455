package guard

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func isDotGit(name string) bool { return strings.EqualFold(name, ".git") }

// isGitFolder reports whether git would take dir for a repository's own folder.
func isGitFolder(dir string) bool {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	if isDotGit(filepath.Base(dir)) {
		return true
	}
	if !has("HEAD") {
		return false
	}
	return has("commondir") || (has("objects") && has("refs"))
}

func underDotGit(path string) bool { return slices.ContainsFunc(strings.Split(path, "/"), isDotGit) }

// pathIn returns the resolved path that a file such as .git or commondir
// names after a prefix, or "".
func pathIn(file, prefix string) string {
	text, _ := readSmall(file)
	path, ok := strings.CutPrefix(strings.TrimRight(text, "\r\n"), prefix)
	if !ok || path == "" {
		return ""
	}
	return resolve(joinUncleaned(filepath.Dir(file), path))
}

// workTree returns the top of the repository that the project is in, or "". A
// repository of the whole home folder is not the project's.
func (g *Guard) workTree() string {
	for dir := range upwards(g.dir) {
		if Within(dir, g.home) || g.rules[dir] == shared {
			break
		}
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return ""
}

// repositoryFolders returns the git folders that a commit in the project writes to. If a .git file points at a folder, that folder
// must point back. Otherwise any download could name a folder to be made writable.
func (g *Guard) repositoryFolders() []string {
	top := g.workTree()
	if top == "" {
		return nil
	}
	dotGit := filepath.Join(top, ".git")
	if s, err := lstat(dotGit); err == nil && s.kind.IsDir() {
		return []string{dotGit}
	}
	dir := pathIn(dotGit, "gitdir: ")
	if dir == "" || !isGitFolder(dir) {
		return nil
	}
	common := pathIn(filepath.Join(dir, "commondir"), "")
	if pathIn(filepath.Join(dir, "gitdir"), "") == dotGit && common == filepath.Dir(filepath.Dir(dir)) {
		return []string{common}
	}
	for _, s := range g.readConfig(filepath.Join(dir, "config")) {
		if s.key == "core.worktree" && resolve(joinUncleaned(dir, s.value)) == top {
			return []string{dir}
		}
	}
	return nil
}

// setting is a line of git's configuration, with the file that has it.
type setting struct{ key, value, file string }

// parse has git read a configuration. That runs nothing and follows no includes.
func (g *Guard) parse(text string) ([]setting, error) {
	if settings, ok := g.parsed[text]; ok {
		return settings, nil
	}
	if g.git == "" {
		return nil, errors.New("git is not installed")
	}
	cmd := exec.Command(g.git, "config", "--file", "-", "--no-includes", "--null", "--list")
	cmd.Dir = "/"
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	cmd.Stdin = strings.NewReader(text)
	list, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	g.parsed[text] = readSettings(string(list))
	return g.parsed[text], nil
}

// readSettings reads what git config --null --list prints.
func readSettings(list string) (settings []setting) {
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == 0 }) {
		settings = append(settings, readSetting(entry))
	}
	return settings
}

// readSetting reads one entry of such a list. A key without a value is a switch that is on.
func readSetting(entry string) setting {
	key, value, hasValue := strings.Cut(entry, "\n")
	if !hasValue {
		value = "true"
	}
	return setting{key: key, value: value}
}

// included returns the file that a setting includes, under whatever condition, or "".
func (g *Guard) included(s setting) string {
	if s.key != "include.path" && (!strings.HasPrefix(s.key, "includeif.") || !strings.HasSuffix(s.key, ".path")) {
		return ""
	}
	return g.gitPath(filepath.Dir(s.file), s.value)
}

func (g *Guard) gitPath(dir, value string) string {
	if strings.HasPrefix(value, "~/") {
		return g.expand(value)
	}
	return joinUncleaned(dir, value)
}

// readConfig returns the settings of the files and of all that they include.
// Git makes no use of a file that is missing or broken either.
func (g *Guard) readConfig(files ...string) (all []setting) {
	const maxFiles = 100
	for i := 0; i < min(len(files), maxFiles); i++ {
		text, err := readSmall(files[i])
		if err != nil {
			continue
		}
		settings, _ := g.parse(text)
		for _, s := range settings {
			s.file = files[i]
			all = append(all, s)
			if g.included(s) != "" {
				files = append(files, g.included(s))
			}
		}
	}
	return all
}

func (g *Guard) userConfigs() []string {
	configHome := cmp.Or(g.getenv("XDG_CONFIG_HOME"), g.home+"/.config")
	return []string{filepath.Join(configHome, "git/config"), filepath.Join(g.home, ".gitconfig")}
}

// namedByGit returns the paths from which a repository's configuration makes
// git take hooks and further configuration.
func (g *Guard) namedByGit(gitDir string) (paths []string) {
	settings := g.readConfig(append(g.userConfigs(), filepath.Join(gitDir, "config"), filepath.Join(gitDir, "config.worktree"))...)
	tops := []string{filepath.Dir(gitDir), cmp.Or(g.workTree(), g.dir)}
	if !isDotGit(filepath.Base(gitDir)) {
		tops[0] = gitDir
	}
	for _, s := range settings {
		if s.key == "core.worktree" {
			tops = []string{joinUncleaned(gitDir, s.value)}
		}
	}
	if isDotGit(filepath.Base(gitDir)) && Within(g.dir, gitDir) {
		tops = tops[:1]
	}
	for _, s := range settings {
		if file := g.included(s); file != "" {
			paths = append(paths, file)
		}
		namesMonitor := s.key == "core.fsmonitor" && strings.Contains(s.value, "/")
		if (s.key == "core.hookspath" || namesMonitor) && s.value != "" {
			for _, top := range tops {
				paths = append(paths, g.gitPath(top, s.value))
			}
		}
	}
	return paths
}

// inertKeys are what git init, clone and everyday work write. None names a program.
var inertKeys = []string{
	"core.repositoryformatversion", "core.filemode", "core.bare", "core.logallrefupdates", "core.ignorecase", "core.precomposeunicode",
	"core.symlinks", "core.autocrlf", "core.sparsecheckout", "core.sparsecheckoutcone", "extensions.objectformat", "extensions.refstorage",
	"user.name", "user.email", "init.defaultbranch", "pull.rebase", "commit.gpgsign",
	"remote.*.url", "remote.*.fetch", "remote.*.tagopt", "remote.*.gh-resolved", "remote.*.pushurl", "remote.*.prune", "remote.pushdefault",
	"branch.*.remote", "branch.*.merge", "branch.*.rebase", "branch.*.vscode-merge-base", "branch.*.pushremote", "branch.*.description",
}

// inert reports whether a setting cannot make git start a program.
func (s setting) inert() bool {
	key := s.key
	first := strings.Index(key, ".")
	last := strings.LastIndex(key, ".")
	if first != last {
		key = key[:first] + ".*" + key[last:]
	}
	// An address such as ext::COMMAND names a program after all.
	return slices.Contains(inertKeys, key) && !strings.Contains(s.value, "::")
}

func isGitConfig(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "config") && containsFold(gitNames, filepath.Base(path))
}

// harmless reports whether a protected file is one that git makes for a new
// repository or work tree, with nothing in it that the host would run.
func (g *Guard) harmless(path string, s status, gitDirs map[string]bool) bool {
	name := filepath.Base(path)
	switch {
	case isDotGit(name):
		return s.kind.IsRegular() && gitDirs[pathIn(path, "gitdir: ")]
	case !gitDirs[filepath.Dir(path)] || g.named[path]:
		return false
	case name == "commondir":
		return s.kind.IsRegular() && filepath.Base(filepath.Dir(filepath.Dir(path))) == "worktrees" && gitDirs[pathIn(path, "")]
	case name == "hooks" && s.kind.IsDir():
		entries, err := os.ReadDir(path)
		return err == nil && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasSuffix(e.Name(), ".sample") })
	case isGitConfig(path) && s.kind.IsRegular():
		return g.harmlessConfig(path)
	}
	return false
}

// harmlessConfig reports whether every new setting of a configuration is inert, and if so accepts its text. The settings that it had
// when it was last accepted may stay.
func (g *Guard) harmlessConfig(path string) bool {
	text, err := readSmall(path)
	if err != nil {
		return false
	}
	if accepted, ok := g.configs[path]; ok && text == accepted {
		return true
	}
	settings, err := g.parse(text)
	before, _ := g.parse(g.configs[path])
	if err != nil || slices.ContainsFunc(settings, func(s setting) bool { return !s.inert() && !slices.Contains(before, s) }) {
		return false
	}
	g.configs[path] = text
	return true
}
