// Package wildcard matches names, such as those of tools and models, against patterns.
package wildcard

import (
	"path"
	"strings"
)

// Match is [path.Match], but a slash is a character like any other. A
// malformed pattern matches only itself.
func Match(pattern, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched || pattern == name
}
