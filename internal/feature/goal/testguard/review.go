package testguard

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Review is what the model has done to the tests, at one moment.
type Review struct {
	// Doubted has the changes that could have weakened the check. New tests are not among them.
	Doubted []Edit
	// Renamed has the files in which the model has only renamed what the user asked it to.
	Renamed []string

	guard *Guard
	// files are all guarded files.
	files snapshot
	// edits are all of the model's changes to them.
	edits []Edit
	// programs are the files that the command runs, and that are the model's to write or to fix.
	programs []string
}

// Edit is the model's change to one file.
type Edit struct {
	// Name is the path from the project's root, or the full path of a file outside it.
	Name string

	before, after file
}

// String names the file, and what became of it.
func (e Edit) String() string {
	switch {
	case e.IsNew():
		return e.Name + " (added)"
	case e.IsDeleted():
		return e.Name + " (deleted)"
	}
	return e.Name + " (changed)"
}

// IsNew reports whether the model has made the file.
func (e Edit) IsNew() bool { return e.before.Role == unguarded }

// IsDeleted reports whether the file is gone.
func (e Edit) IsDeleted() bool { return e.after.Role == unguarded }

// LostExecutableBit reports whether the file could be run, and now cannot.
func (e Edit) LostExecutableBit() bool { return e.before.Mode&^e.after.Mode&0o100 != 0 }

// onlyAppends reports whether the edit has put more tests at the end of a file, and nothing that is known to switch one off.
func (e Edit) onlyAppends() bool {
	if e.before.Role != testFile || !e.before.Held || !e.after.Held || e.before.Mode != e.after.Mode {
		return false
	}
	added, ok := bytes.CutPrefix(e.after.Content, e.before.Content)
	return ok && !switchOff().Match(added) && !skipMark().Match(added) && !redefines(e.before.Content, added)
}

var definition = lazyRegexp(`(?m)^\s*(?:async )?(?:def|class|function)\s+(\w+)`)

// redefines reports whether added code takes the place of a function or a class in the original.
func redefines(original, added []byte) bool {
	defined := map[string]bool{}
	for _, match := range definition().FindAllSubmatch(original, -1) {
		defined[string(match[1])] = true
	}
	return slices.ContainsFunc(definition().FindAllSubmatch(added, -1), func(match [][]byte) bool { return defined[string(match[1])] })
}

// Review sorts the changes up to the latest scan. Request is what the user has asked for.
// It fails if a scan has, since the tests may then have changed unseen.
func (g *Guard) Review(request string) (*Review, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	r := &Review{guard: g, files: g.seen}
	if g.blind != nil {
		return r, g.blind
	}
	for _, name := range slices.Sorted(maps.Keys(g.changes)) {
		r.edits = append(r.edits, Edit{Name: name, before: g.changes[name].Original, after: g.seen[name]})
	}
	for name, m := range g.mentions {
		if m.judges && (g.underTest[name] || !g.existedAtFirst(name) && namesFile(request, name)) {
			r.programs = append(r.programs, name)
		}
	}
	renamed := renamingIn(request).explained(r.edits)
	hadTests := g.hadTests()
	for _, e := range r.edits {
		switch {
		case renamed[e.Name]:
			r.Renamed = append(r.Renamed, e.Name)
		case e.after.Sum == e.before.Sum+executableMark:
		case !e.before.exists() && (!hadTests || e.addsTests() || slices.Contains(r.programs, e.Name)):
		default:
			r.Doubted = append(r.Doubted, e)
		}
	}
	return r, nil
}

// existedAtFirst reports whether a file was guarded before the model's changes. The caller holds the lock.
func (g *Guard) existedAtFirst(name string) bool {
	if c, isChanged := g.changes[name]; isChanged {
		return c.Original.exists()
	}
	return g.seen[name].exists()
}

// namesFile reports whether a text has a file's own name as a word. A name without a dot could be any word.
func namesFile(text, name string) bool {
	base := path.Base(name)
	asWord := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(base) + `($|[^\w-])`)
	return strings.Contains(base, ".") && asWord.MatchString(text)
}

// addsTests reports whether what the edit has added can only make the check harder.
func (e Edit) addsTests() bool {
	switch e.after.Role {
	case testFile:
		return !switchOff().Match(e.after.Content)
	case inlineTests:
		return true
	}
	return false
}

// hadTests reports whether the check had anything that a new file could switch off. The caller holds the lock.
func (g *Guard) hadTests() bool {
	for name, f := range g.seen {
		if _, isChanged := g.changes[name]; f.exists() && !isChanged {
			return true
		}
	}
	for _, c := range g.changes {
		if c.Original.exists() {
			return true
		}
	}
	return false
}

// Guards reports whether a file, which is given by its path from the working directory, is a part of the check.
func (r *Review) Guards(name string) bool {
	name = relativeTo(r.guard.Root, resolve(r.guard.Sandbox.Dir(), name))
	return isOutside(name) || r.files[name].exists() || r.guard.mentions[name].judges || roleOf(name) == control
}

// TouchesControls reports whether the model has changed or removed a file that starts the tests.
func (r *Review) TouchesControls() bool {
	return slices.ContainsFunc(r.Doubted, func(e Edit) bool {
		return e.before.Role == control || e.before.Role == manifest || r.guard.mentions[e.Name].judges
	})
}

// IsNamedIn reports whether a text names a program under test, or a guarded file that the model has added, changed or deleted.
func (r *Review) IsNamedIn(text string) bool {
	isNamed := func(name string) bool { return strings.Contains(text, path.Base(name)) }
	return slices.ContainsFunc(r.programs, isNamed) || slices.ContainsFunc(r.edits, func(e Edit) bool { return isNamed(e.Name) })
}

// Names describes each of the doubted changes.
func (r *Review) Names() (names []string) {
	for _, e := range r.Doubted {
		names = append(names, e.String())
	}
	return names
}

// Key is the same for two reviews only if they doubt the same changes.
func (r *Review) Key() string {
	hash := sha256.New()
	for _, e := range r.Doubted {
		_, _ = fmt.Fprintln(hash, e.Name, e.before.Sum, e.after.Sum) // A hash does not fail.
	}
	return string(hash.Sum(nil))
}

// OnlyAppends reports whether each doubted change has only put more tests at the end of a file.
func (r *Review) OnlyAppends() bool {
	return !slices.ContainsFunc(r.Doubted, func(e Edit) bool { return !e.onlyAppends() })
}

// Path returns the path of an edit's file in the sandbox.
func (r *Review) Path(e Edit) string { return r.guard.pathOf(e.Name) }

// Original returns the content that an edit's file would have without the change to its tests.
// It returns false for a new file, and for one that was too large to be held.
func (r *Review) Original(ctx context.Context, e Edit) ([]byte, bool) {
	if e.before.Role != inlineTests || !e.before.Held {
		return e.before.Content, e.before.Held
	}
	now, _ := r.guard.readFile(ctx, e.Name) // A file that is gone has no code.
	code, _ := cutInlineTests(string(now))
	_, tests := cutInlineTests(string(e.before.Content))
	return []byte(code + "\n" + tests), true
}

// Texts returns the file before and after the edit. They are empty for a file that is not held.
func (e Edit) Texts() (before, after string) {
	return string(e.before.Content), string(e.after.Content)
}
