package config

import (
	"fmt"
	"maps"
	"slices"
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
	// negative are keys whose number Pi lets be below zero, where it has no meaning.
	negative []string
	// otherModels names, by their kind, the models that cannot hold a conversation in pith.
	otherModels map[string][]string
}

// addUnknown records v, whose name is none of known, with the likeliest of those.
func (k *ignoredKeys) addUnknown(v jsonfile.Value, name string, known []string) {
	entry := v.Key
	if guess := spelling.Nearest(name, known); guess != "" {
		entry += " (did you mean " + guess + "?)"
	}
	k.unknown = append(k.unknown, entry)
}

// addModel records a model of a kind that pith has no use for.
func (k *ignoredKeys) addModel(kind, name string) {
	if k.otherModels == nil {
		k.otherModels = map[string][]string{}
	}
	if !slices.Contains(k.otherModels[kind], name) {
		k.otherModels[kind] = append(k.otherModels[kind], name)
	}
}

// notices returns at most one notice for the keys, and one for the models.
func (k *ignoredKeys) notices(path string) []string {
	return append(k.keyNotices(path), k.modelNotices(path)...)
}

func (k *ignoredKeys) modelNotices(path string) []string {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(k.otherModels)) {
		kinds = append(kinds, fmt.Sprintf("%s (%s)", kind, strings.Join(k.otherModels[kind], ", ")))
	}
	if len(kinds) == 0 {
		return nil
	}
	return []string{noticef("%s: skipping what pith has no use for: %s", path, strings.Join(kinds, "; "))}
}

func (k *ignoredKeys) keyNotices(path string) []string {
	var parts []string
	add := func(label string, keys []string) {
		if len(keys) > 0 {
			parts = append(parts, label+strings.Join(keys, ", "))
		}
	}
	add("not supported by pith: ", k.unsupported)
	add("not allowed in a project: ", k.userOnly)
	add("below zero: ", k.negative)
	add("unknown: ", k.unknown)
	if len(parts) == 0 {
		return nil
	}
	return []string{noticef("%s: ignoring keys that are %s", path, strings.Join(parts, "; "))}
}
