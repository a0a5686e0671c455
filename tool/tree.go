package tool

import (
	"context"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/sandbox"
)

// tree is a walk for grep or find, which remembers what it had to leave out.
type tree struct {
	box  sandbox.Sandbox
	root string
	glob glob

	ignored, unread omitted
	// err is why the walk ended early.
	err error
}

// entries yields those that match the glob and are not ignored.
func (t *tree) entries(ctx context.Context) iter.Seq[ignore.Entry] {
	return func(yield func(ignore.Entry) bool) {
		for entry, err := range ignore.Walk(ctx, t.box, t.root) {
			switch {
			case entry.DirEntry == nil:
				t.err = err
			case err != nil:
				t.unread.add(displayPath(entry))
			case entry.Ignored && (entry.IsDir() || t.glob.matches(entry)):
				t.ignored.add(displayPath(entry))
			case t.glob.matches(entry) && !yield(entry):
				return
			}
		}
	}
}

// explain adds the notes that keep a model from taking a gap for an absence.
func (t *tree) explain(list *listing) {
	if t.unread.count > 0 {
		list.note("Could not read: %s.", &t.unread)
	}
	if t.ignored.count > 0 && list.rows == 0 {
		list.note("Ignored by git and not searched: %s. To search one, give it as path.", &t.ignored)
	}
}

// glob selects entries by name or, if it has a slash, by path. The zero glob
// selects all.
type glob struct {
	pattern                      string
	byPath, negated, onlyFolders bool
	// caseless holds for a pattern that is all in lower case.
	caseless bool
}

// parseGlob reads a pattern that is relative to root, or absolute and inside it.
func parseGlob(ctx context.Context, box sandbox.Sandbox, root, pattern string) (glob, error) {
	var g glob
	g.pattern, g.negated = strings.CutPrefix(pattern, "!")
	g.pattern, g.onlyFolders = strings.CutSuffix(g.pattern, "/")
	g.byPath = strings.Contains(g.pattern, "/")
	if path.IsAbs(g.pattern) {
		if resolved, err := box.Resolve(ctx, root); err == nil {
			g.pattern = strings.TrimPrefix(g.pattern, strings.TrimSuffix(filepath.ToSlash(resolved), "/")+"/")
		}
	}
	if path.IsAbs(g.pattern) || strings.HasPrefix(g.pattern, "../") || strings.HasPrefix(g.pattern, "~/") {
		return glob{}, fmt.Errorf("the glob %s leads out of the folder searched; give the folder as path, and the rest as the glob", pattern)
	}
	g.pattern = strings.TrimPrefix(g.pattern, "./")
	g.caseless = g.pattern == strings.ToLower(g.pattern)
	if !doublestar.ValidatePattern(g.pattern) {
		return glob{}, fmt.Errorf("%s is not a valid glob; close or escape its brackets", pattern)
	}
	return g, nil
}

func (g glob) matches(entry ignore.Entry) bool {
	name := entry.Name()
	if g.byPath {
		name = entry.Path
	}
	if g.caseless {
		name = strings.ToLower(name)
	}
	matches := g.pattern == "" || doublestar.MatchUnvalidated(g.pattern, name)
	return (matches && (entry.IsDir() || !g.onlyFolders)) != g.negated
}
