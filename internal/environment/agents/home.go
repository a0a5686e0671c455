package agents

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/config/disk"
)

// Home is what an agent needs of the user's to work in a container.
type Home struct {
	Items []Item
	// Variables are names, or starts of names that end in "*".
	Variables []string
	// Services are the URLs of an agent's own maker. With Clouds, it knows the providers that pith does.
	Services []string
	Clouds   bool
	// Sessions are the folders of the container's home that must outlast it. Their last names differ.
	Sessions []string
	// SessionVariables point the agent at further paths that must. Each has a name in the folder that is kept.
	SessionVariables map[string]string
}

// Item is a file or folder of this machine, and its place in the container's home.
type Item struct {
	Source, Name string
	// Copied ones are the agent's to write. The others are read-only.
	Copied bool
}

// Belongings returns the home of the job's agent, as far as it exists.
func (j *Job) Belongings() Home { return adapterOf(j.Agent.Name).home(j) }

// add takes names in a folder, with spaces between. Neither list has sessions or history.
func (h *Home) add(from, to, readOnly, copied string) {
	for i, name := range append(strings.Fields(readOnly), strings.Fields(copied)...) {
		if source := filepath.Join(from, name); from != "" && disk.Exists(source) {
			h.Items = append(h.Items, Item{disk.Canonical(source), path.Join(to, name), i >= len(strings.Fields(readOnly))})
		}
	}
}

// folder returns what a variable names, or else a folder in the home.
func (j *Job) folder(variable, usual string) string {
	if dir := j.Getenv(variable); dir != "" {
		return disk.ExpandHome(dir, j.Home)
	}
	return filepath.Join(j.Home, usual)
}
