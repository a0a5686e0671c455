package guard

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Change is a protected file that was written at a time when the user may have written it. The file stays where it is, unless the
// user decides otherwise.
type Change struct {
	Path string
	// Detail is a sentence on what is new, or "".
	Detail string
	// previous is what is put back if the file is moved to quarantine.
	previous previous
}

// previous is what a protected link or a configuration of git was before a change.
type previous struct {
	link, config string
	isConfig     bool
}

func (g *Guard) previousAt(path string) previous {
	config, isConfig := g.configs[path]
	return previous{link: g.links[path], config: config, isConfig: isConfig}
}

// leave accepts a protected path as it now is, and records movable as what to move to quarantine if the user asks for that. It
// returns a notice, unless the user has not yet answered one about the same path.
func (g *Guard) leave(path, movable string) (notices []string) {
	change := Change{Path: movable, previous: g.previousAt(movable)}
	text, err := readSmall(path)
	if change.previous.isConfig && err == nil {
		change.Detail = g.describeSettings(change.previous.config, text)
		g.configs[path] = text
	} else {
		g.left[path] = fingerprintOf(path)
	}
	if _, waiting := g.changes[movable]; waiting {
		return nil
	}
	g.changes[movable] = change
	notice := movable + " was written while processes ran in the sandbox, by the user or by one of those. " +
		"The host runs code from such files, or a rule protects them. pith has left it as it is: the user should check it, if it is not theirs."
	return []string{strings.TrimSpace(notice + " " + change.Detail)}
}

// describeSettings names the new settings that could start a program. Their values may be secret.
func (g *Guard) describeSettings(before, after string) string {
	old, _ := g.parse(before)
	now, _ := g.parse(after)
	var keys []string
	for _, s := range now {
		if !s.inert() && !slices.Contains(old, s) && !hasCredentialInURL(s.key) {
			keys = append(keys, s.key)
		}
	}
	if len(keys) == 0 {
		return ""
	}
	return "It now sets " + strings.Join(keys, ", ") + "."
}

// Changes returns the changes that wait for the user's decision, sorted by path.
func (g *Guard) Changes() (changes []Change) {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.changes, func(path string, _ Change) bool { return !exists(path) })
	for _, path := range slices.Sorted(maps.Keys(g.changes)) {
		changes = append(changes, g.changes[path])
	}
	return changes
}

// Keep resolves a change by leaving the file in place. Another change of the file is reported again.
func (g *Guard) Keep(path string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.changes, path)
}

// Quarantine resolves a change by moving the file, and returns the notice. The notice is "" if there is no such change.
func (g *Guard) Quarantine(path string) (notice string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change, waiting := g.changes[path]
	delete(g.changes, path)
	parent, err := lstat(filepath.Dir(path))
	if !waiting || err != nil {
		return ""
	}
	delete(g.left, path)
	delete(g.parents, path)
	if change.previous.isConfig {
		g.configs[path] = change.previous.config
	}
	if change.previous.link != "" {
		g.links[path] = change.previous.link
	}
	return "The user did not want " + path + ". " + g.quarantine(path, parent, change.previous)
}
