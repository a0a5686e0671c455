package guard

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"path/filepath"
	"runtime"
	"strings"
)

// showPoetry gives Poetry the project's own environments. It keeps them in the host's cache, which the sandbox replaces.
func (g *Guard) showPoetry() {
	project := g.poetryProject()
	if project == "" {
		return
	}
	cache := cmp.Or(g.getenv("XDG_CACHE_HOME"), filepath.Join(g.home, ".cache"))
	if runtime.GOOS == "darwin" {
		cache = filepath.Join(g.home, "Library/Caches")
	}
	all := filepath.Join(cache, "pypoetry/virtualenvs")
	g.dependOnContent(resolve(all))

	// Poetry names an environment NAME-DIGEST-pyVERSION, after the path of its project.
	sum := sha256.Sum256([]byte(project))
	mark := "-" + base64.URLEncoding.EncodeToString(sum[:])[:8] + "-py"
	found := false
	for _, dir := range foldersIn(all) {
		if strings.Contains(filepath.Base(dir), mark) {
			g.showInstalled(dir)
			found = true
		}
	}
	if found {
		g.show(filepath.Join(all, "envs.toml")) // It says which version of Python the user has chosen.
		g.variables = append(g.variables, "POETRY_VIRTUALENVS_PATH="+all)
	}
}

// poetryProject returns the nearest folder that has a pyproject.toml, or "".
func (g *Guard) poetryProject() string {
	for dir := range upwards(g.dir) {
		if exists(filepath.Join(dir, "pyproject.toml")) {
			return dir
		}
	}
	return ""
}
