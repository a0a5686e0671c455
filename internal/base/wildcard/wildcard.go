// Package wildcard matches names, such as those of tools and models, against patterns.
package wildcard

import (
	"path"
	"strings"
)

// Match is [path.Match], but a slash is a character like any other. A
// malformed pattern matches only itself.
func Match(pattern, name string) bool {
	hideSlashes := func(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
	matched, _ := path.Match(hideSlashes(pattern), hideSlashes(name))
	return matched || pattern == name
}
