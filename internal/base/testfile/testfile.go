// Package testfile knows tests by their paths, following the customs of the common languages.
package testfile

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	folderName = sync.OnceValue(func() *regexp.Regexp {
		const names = `tests?|specs?|e2e|testdata|fixtures?|golden|__tests__|__mocks__|__snapshots__|__fixtures__|.+[-_.]tests?`
		return regexp.MustCompile(`^(?i:` + names + `)$|[a-z]Tests?$`)
	})
	fileName = sync.OnceValue(func() *regexp.Regexp {
		const (
			names = `^tests?([-_.]|\d)|^test\w*\.py$|^conftest\.py$|[-_.](tests?|specs?|unittest)\.|^expected[-_.]|\.(bats|feature|golden|expected|snap|t)$`
			// These are the names of Java and its like, such as StoreTest.java.
			classes = `\w(Tests?|Spec)\.\w+$|[a-z0-9]IT\.\w+$|^Test[A-Z]`
		)
		return regexp.MustCompile(`(?i:` + names + `)|` + classes)
	})
)

// Is reports whether a path with slashes is that of a test or of its data.
func Is(name string) bool {
	return HasName(path.Base(name)) || slices.ContainsFunc(strings.Split(path.Dir(name), "/"), IsFolder)
}

// HasName reports whether a file's own name is that of a test.
func HasName(base string) bool { return fileName().MatchString(base) }

// IsFolder reports whether a folder's own name says that it holds tests.
func IsFolder(base string) bool { return folderName().MatchString(base) }
