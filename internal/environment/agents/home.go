package agents

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/config/disk"
)

// Home is what an agent needs from the user's home folder and variables to work in a container.
type Home struct {
	Items []Item
	// Variables are names, or starts of names that end in "*".
	Variables []string
	// Services are the URLs of the agent's own maker. Clouds says that the agent also knows the cloud providers that pith knows.
	Services []string
	Clouds   bool
	// Sessions are the folders of the container's home that must outlast it. Their last names differ.
	Sessions []string
	// SessionVariables are variables that point the agent at further paths which must outlast the container. Each value is a name in the
	// folder that is kept.
	SessionVariables map[string]string
}

// Item is a file or folder of this machine, and its place in the container's home.
type Item struct {
	Source, Name string
	// Copied says that the agent gets a copy that it may write. Otherwise the item is read-only.
	Copied bool
}

// NeededHome returns what the job's agent needs from the user's home. It lists only the files that exist.
func (j *Job) NeededHome() Home { return adapterOf(j.Agent.Name).home(j) }

// add adds the items that exist in the folder from, and places them in the folder to of the container's home.
// ReadOnly and copied are names with spaces between them. They must not include sessions or history.
func (h *Home) add(from, to, readOnly, copied string) {
	if from == "" {
		return
	}
	for name := range strings.FieldsSeq(readOnly) {
		h.addItem(filepath.Join(from, name), path.Join(to, name), false)
	}
	for name := range strings.FieldsSeq(copied) {
		h.addItem(filepath.Join(from, name), path.Join(to, name), true)
	}
}

func (h *Home) addItem(source, name string, copied bool) {
	if disk.Exists(source) {
		h.Items = append(h.Items, Item{Source: disk.Canonical(source), Name: name, Copied: copied})
	}
}

// folder returns what a variable names, or else a folder in the home.
func (j *Job) folder(variable, usual string) string {
	if dir := j.Getenv(variable); dir != "" {
		return disk.ExpandHome(dir, j.Home)
	}
	return filepath.Join(j.Home, usual)
}
