package commits

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/vendored"
)

// isTestData reports whether a test's path is that of a file which tests read, and which no runner takes as an argument.
func isTestData(name string) bool {
	folders := []string{"testdata", "fixtures", "__fixtures__", "__snapshots__", "__mocks__"}
	extensions := []string{"", ".json", ".txt", ".md", ".yaml", ".yml", ".toml", ".xml", ".csv", ".html", ".snap", ".golden", ".png"}
	inDataFolder := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return slices.Contains(folders, folder) })
	return inDataFolder || slices.Contains(extensions, path.Ext(name))
}

// isDependency reports whether an ignored folder is one in which a package manager installs.
func isDependency(name string) bool {
	// A folder named deps holds packages only where git ignores it, as with Elixir.
	return vendored.IsFolder(path.Base(name)) || path.Base(name) == "deps"
}

func (c commit) short() string { return c.id[:min(len(c.id), 10)] }

func (c commit) subject() string {
	subject, _, _ := strings.Cut(strings.TrimSpace(c.message), "\n")
	return subject
}

// taskName is the commit's id, and the first words of its subject.
func (c commit) taskName() string {
	const longest = 40
	name := c.short()
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, word := range strings.FieldsFunc(strings.ToLower(c.subject()), isSeparator) {
		if len(name)+len(word) >= longest {
			break
		}
		name += "-" + word
	}
	return name
}

// prompt is the commit's message, without the lines that name people and reviews.
func (c commit) prompt() string {
	var message strings.Builder
	for line := range strings.Lines(c.message) {
		key, _, _ := strings.Cut(strings.ToLower(line), ": ")
		isTrailer := strings.HasSuffix(key, "-by") || key == "change-id" || key == "reviewed-on"
		if !isTrailer || strings.Contains(key, " ") {
			message.WriteString(line)
		}
	}
	return "Make this change to the project:\n\n" + strings.TrimSpace(message.String()) + "\n"
}
