package task

import (
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonfile"
)

// Origin says which commit a task was made from.
type Origin struct {
	// Repository is the absolute path of the checkout, which no agent may see.
	Repository string `json:"repository"`
	Commit     string `json:"commit"`
	// Test is the command from which the check was made.
	Test string `json:"test"`
	// Dependencies are ignored folders of the repository, such as node_modules, of which each run gets a copy.
	Dependencies []string `json:"dependencies,omitempty"`
	// Removed are the files that the solution deletes.
	Removed []string `json:"removed,omitempty"`
}

func readOrigin(path string) (Origin, error) {
	file, err := jsonfile.Read(path)
	if err != nil {
		return Origin{}, err
	}
	var origin Origin
	for key, value := range file.Root().Fields() {
		switch key {
		case "repository":
			origin.Repository = value.Text()
			if !filepath.IsAbs(origin.Repository) {
				value.Failf("must be an absolute path")
			}
		case "commit":
			origin.Commit = value.Text()
		case "test":
			origin.Test = value.Text()
		case "dependencies":
			origin.Dependencies = localPaths(value)
		case "removed":
			origin.Removed = localPaths(value)
		default:
			value.Failf("is not known; the keys are repository, commit, test, dependencies and removed")
		}
	}
	if len(origin.Dependencies) > 0 && origin.Repository == "" {
		file.Root().Get("dependencies").Failf(`needs a "repository" to copy them from`)
	}
	return origin, file.Err()
}

func localPaths(list jsonfile.Value) []string {
	paths := list.Texts()
	for _, path := range paths {
		if !filepath.IsLocal(path) || filepath.Clean(path) == "." {
			list.Failf("has %q, which is not a path inside the project", path)
		}
	}
	return paths
}
