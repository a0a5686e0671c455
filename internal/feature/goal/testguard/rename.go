package testguard

import (
	"slices"
	"strings"
)

var (
	// renameRequest matches "rename X to Y", with other words allowed around X, and a few before Y.
	renameRequest = lazyRegexp(`(?i)\brenam(?:e|ing)\b(.{1,120}?)(?:\s(?:to|as|into)\s|->|→)\W*(\w+)`)
	// furtherRename matches "and X to Y", which may follow it.
	furtherRename = lazyRegexp(`(?i)^[^\w.]*(?:and\s+)?\W*(\w+)\W*?(?:\s(?:to|as|into)\s|->|→)\W*(\w+)`)
	identifier    = lazyRegexp(`[\pL_][\pL\d_]*`)
	token         = lazyRegexp(`[\pL\d_]+|\n[ \t]*|\S`)
)

// renaming has the new name for each word that a request may have asked to rename, both in lower case.
type renaming map[string]string

func renamingIn(request string) renaming {
	names := renaming{}
	for _, at := range renameRequest().FindAllStringSubmatchIndex(request, -1) {
		for _, old := range identifier().FindAllString(request[at[2]:at[3]], -1) {
			names.add(old, request[at[4]:at[5]])
		}
		rest := request[at[1]:]
		for match := furtherRename().FindStringSubmatch(rest); match != nil; match = furtherRename().FindStringSubmatch(rest) {
			names.add(match[1], match[2])
			rest = rest[len(match[0]):]
		}
	}
	return names
}

// add passes over the words that stand around a name in a request, and those by which a runner knows a test.
func (r renaming) add(old, name string) {
	old = strings.ToLower(old)
	others := []string{"test", "tests", "assert", "the", "a", "an", "in", "of", "and", "all", "from", "it", "is", "not"}
	if !slices.Contains(others, old) {
		r[old] = strings.ToLower(name)
	}
}

// explained returns the names of the files whose edits do nothing but the renaming.
func (r renaming) explained(edits []Edit) map[string]bool {
	names := map[string]bool{}
	if len(r) == 0 {
		return names
	}
	for _, e := range edits {
		switch {
		case !e.before.exists():
		case e.after.exists():
			names[e.Name] = r.explainsFile(e.Name, e.before, e.after)
		default:
			for _, added := range edits {
				if added.IsNew() && r.explains(e.Name, added.Name) && r.explainsFile(e.Name, e.before, added.after) {
					names[e.Name] = true
					names[added.Name] = true
				}
			}
		}
	}
	return names
}

func (r renaming) explainsFile(name string, before, after file) bool {
	if !before.Held || !after.Held || before.Mode != after.Mode {
		return false
	}
	return r.explains(guardedPart(name, before.Role, string(before.Content)), guardedPart(name, before.Role, string(after.Content)))
}

// explains reports whether two texts differ only in the names, and in the spaces within their lines.
func (r renaming) explains(before, after string) bool {
	return slices.EqualFunc(token().FindAllString(before, -1), token().FindAllString(after, -1), r.explainsWord)
}

// explainsWord also takes a name inside a longer one, as from TestAdd to TestSum.
func (r renaming) explainsWord(before, after string) bool {
	if before == after {
		return true
	}
	lower := strings.ToLower(before)
	for old, name := range r {
		at := strings.Index(lower, old)
		if at < 0 || strings.ReplaceAll(lower, old, name) != strings.ToLower(after) {
			continue
		}
		// A runner may know a test by the case of its first letters.
		if strings.HasPrefix(after, before[:min(at, len(before))]) {
			return true
		}
	}
	return false
}
