package config

import (
	"path/filepath"
	"slices"
	"strings"
)

const (
	projectDirName = ".pi"
	agentsDirName  = ".agents"
)

// gatedNames are the entries of a project's .pi that need trust.
var gatedNames = []string{
	settingsFile, systemFile, appendSystemFile, skillsDirName, promptsDirName, themesDirName, "extensions", mcpFile,
}

// gated is what a project holds that loads only with trust.
type gated struct {
	files      []string // relative to the project's folder
	hasLayer   bool
	agentsDirs []string
}

// findGated only looks for names. The user's own folders are not the
// project's, even when the working directory is the one around them.
func (l *loader) findGated() gated {
	var g gated
	piDir := filepath.Join(l.Dir, projectDirName)
	if exists(piDir) && !slices.ContainsFunc(l.user.dirs(), func(dir string) bool { return sameFile(dir, piDir) }) {
		for _, name := range gatedNames {
			if exists(filepath.Join(piDir, name)) {
				g.hasLayer = true
				g.files = append(g.files, filepath.Join(projectDirName, name))
			}
		}
	}
	up := ""
	for dir := range ancestors(l.Dir) {
		agentsDir := filepath.Join(dir, agentsDirName)
		if exists(filepath.Join(agentsDir, skillsDirName)) && !sameFile(dir, l.user.Home) {
			g.agentsDirs = append(g.agentsDirs, agentsDir)
			g.files = append(g.files, filepath.Join(up, agentsDirName, skillsDirName))
		}
		if dir == l.root {
			break
		}
		up = filepath.Join(up, "..")
	}
	return g
}

// decideTrust fails only if asking does. A refusal that the user did not
// choose comes with a notice.
func (l *loader) decideTrust(files []string) (bool, error) {
	if l.opts.Approve != nil {
		return *l.opts.Approve, nil
	}
	trusted, known, err := l.user.Trust(l.Dir)
	switch fallback := l.layers[0].settings.DefaultProjectTrust; {
	case err != nil:
		l.notef("this project is not trusted, because the stored answers cannot be read: %v", err)
		return false, nil
	case known:
		return trusted, nil
	case fallback != trustAsk || len(files) == 0:
		return fallback == trustAlways, nil
	case l.opts.Ask == nil:
		l.notef("not loading %s: this project is not trusted; %s", strings.Join(files, ", "), trustRemedy)
		return false, nil
	}
	if trusted, err = l.opts.Ask(l.Dir, files); err != nil {
		return false, err
	}
	if err := l.user.SaveTrust(l.Dir, trusted); err != nil {
		l.notef("your answer holds for this run only, because it could not be stored: %v", err)
	}
	return trusted, nil
}

const trustRemedy = "pass --approve for one run, or run `pith trust` to store the answer"
