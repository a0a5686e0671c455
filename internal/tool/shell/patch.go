package shell

import (
	"slices"
	"strings"
)

// Patches reports whether c applies a patch, and returns the files that it names, of which one may be that patch.
func (c Command) Patches() (named []Word, ok bool) {
	if git, isGit := c.Git(); isGit {
		line := git.line()
		changesFiles := git.verb == "apply" && !line.has("--check --stat --numstat --summary --cached")
		return line.operands, changesFiles
	}
	line := parseOptions(c.Words, "-i -p -d --input --strip --directory")
	named = slices.Concat(line.operands, line.values("-i --input"))
	return named, c.Program() == "patch" && !line.has("--dry-run")
}

// PatchedFiles returns the paths that the headers of a unified diff name, with their first folder and without it.
func PatchedFiles(text string) (paths []Word) {
	for line := range strings.Lines(text) {
		for _, header := range []string{"--- ", "+++ ", "rename from ", "rename to "} {
			name, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), header)
			name, _, _ = strings.Cut(name, "\t")
			if !ok || name == "/dev/null" {
				continue
			}
			paths = append(paths, known(name))
			if _, rest, nested := strings.Cut(name, "/"); nested {
				paths = append(paths, known(rest))
			}
		}
	}
	return paths
}
