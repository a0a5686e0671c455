package config

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/spelling"
)

// noticef formats a notice. It is one line that is safe to print, whatever
// the names in a cloned repository hold.
func noticef(format string, args ...any) string { return oneLine(fmt.Sprintf(format, args...)) }

func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// ignoredKeys collects the keys of one file that have no effect.
type ignoredKeys struct {
	// unsupported are keys of Pi's that pith does not have, and userOnly are those that a project cannot set.
	unsupported, userOnly, unknown []string
}

// addUnknown records v, whose name is none of known, with the likeliest of those.
func (k *ignoredKeys) addUnknown(v jsonfile.Value, name string, known []string) {
	entry := v.Key
	if guess := spelling.Nearest(name, known); guess != "" {
		entry += " (did you mean " + guess + "?)"
	}
	k.unknown = append(k.unknown, entry)
}

// notices returns at most one notice.
func (k *ignoredKeys) notices(path string) []string {
	var parts []string
	add := func(label string, keys []string) {
		if len(keys) > 0 {
			parts = append(parts, label+strings.Join(keys, ", "))
		}
	}
	add("not supported by pith: ", k.unsupported)
	add("not allowed in a project: ", k.userOnly)
	add("unknown: ", k.unknown)
	if len(parts) == 0 {
		return nil
	}
	return []string{noticef("%s: ignoring keys that are %s", path, strings.Join(parts, "; "))}
}
