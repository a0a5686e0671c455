package filename

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/sandbox/ignore"
	"github.com/pith/pith/sandbox"
)

const (
	maxSuggestions = 3
	// The walk through the project ends after maxEntries or maxWalk, whichever comes first.
	maxEntries = 50_000
	maxWalk    = 2 * time.Second
	// maxFolders is how many of the last folders of a path are tried from the working directory.
	maxFolders = 8
	// No file has a path of over maxPath bytes.
	maxPath = 4096
)

// These are the costs of the ways in which a file can differ from the path that was given.
const (
	otherSpelling  = 1
	otherFolder    = 3
	typo           = 3
	otherExtension = 4
	// tolerance is how much more than the best a suggestion may cost.
	tolerance = 1
)

// Nearest returns the files and folders that a missing path most likely stands for, the best first. It learns
// names only by listing folders, so it has none that the sandbox or the rules leave out of a listing.
func Nearest(ctx context.Context, box sandbox.Sandbox, name string) []string {
	if len(name) > maxPath {
		return nil
	}
	s := newSearch(box, name)
	s.list(ctx, s.dir)
	if !s.hasSameName() {
		// The start of the path may be invented, as /path/to is.
		folders := strings.Split(strings.Trim(s.dir, "/"), "/")
		for i := max(len(folders)-maxFolders, 0); i < len(folders); i++ {
			s.list(ctx, path.Join(folders[i:]...))
		}
		s.list(ctx, ".")
	}
	// A file at the top of the project is only a guess if the path names folders.
	if !s.hasSameName() || s.found[0].shared == 0 && s.found[0].cost >= otherFolder {
		s.walk(ctx)
	}
	var names []string
	for _, c := range s.found {
		if c.cost <= s.found[0].cost+tolerance && c.path != name {
			names = append(names, c.path)
		}
	}
	return names
}

// search keeps the best candidates for one path.
type search struct {
	box sandbox.Sandbox
	// dir and base are the two parts of the path. Folded is base as [fold] returns it.
	dir, base, folded string

	listed []string
	found  []candidate
}

type candidate struct {
	path string
	cost int
	// sameName says that the name differs at most in its spelling.
	sameName bool
	// shared counts the last folders that it has in common with the path, and distance says how far the rest are apart.
	shared, distance int
}

func newSearch(box sandbox.Sandbox, name string) *search {
	name = strings.TrimPrefix(trim(name), "file://")
	name = path.Clean(strings.ReplaceAll(withoutLineNumber(name), `\`, "/"))
	name = strings.TrimPrefix(name, strings.TrimSuffix(filepath.ToSlash(box.Dir()), "/")+"/")
	base := path.Base(name)
	return &search{box: box, dir: path.Dir(name), base: base, folded: fold(base)}
}

// withoutLineNumber cuts the position off a path such as main.go:12:3.
func withoutLineNumber(name string) string {
	rest := strings.TrimRight(name, "0123456789:-")
	if strings.HasPrefix(name[len(rest):], ":") {
		return rest
	}
	return name
}

func (s *search) hasSameName() bool { return len(s.found) > 0 && s.found[0].sameName }

func (s *search) list(ctx context.Context, dir string) {
	if dir == "" || slices.Contains(s.listed, dir) {
		return
	}
	s.listed = append(s.listed, dir)
	entries, _ := s.box.ReadDir(ctx, dir) // A folder that cannot be listed has no suggestions.
	for _, entry := range entries {
		s.consider(path.Join(dir, entry.Name()))
	}
}

func (s *search) walk(ctx context.Context) {
	deadline := time.Now().Add(maxWalk)
	seen := 0
	for entry, err := range ignore.Walk(ctx, s.box, ".") {
		if err == nil && !entry.Ignored {
			s.consider(entry.Path)
		}
		seen++
		if seen == maxEntries || time.Now().After(deadline) {
			return
		}
	}
}

func (s *search) consider(name string) {
	cost, near := s.costOfName(path.Base(name))
	if !near || slices.ContainsFunc(s.found, func(c candidate) bool { return c.path == name }) {
		return
	}
	wantedDir := fold(s.dir)
	dir := fold(path.Dir(name))
	c := candidate{path: name, cost: cost, sameName: cost <= otherSpelling, shared: sharedFolders(wantedDir, dir)}
	if dir != wantedDir {
		c.cost += otherFolder
		c.distance = spelling.Distance(wantedDir, dir)
	}
	s.found = append(s.found, c)
	slices.SortStableFunc(s.found, func(a, b candidate) int {
		return cmp.Or(a.cost-b.cost, b.shared-a.shared, a.distance-b.distance)
	})
	s.found = s.found[:min(len(s.found), maxSuggestions)]
}

// costOfName says how far a file's name is from the one that was given, and whether that is near enough.
func (s *search) costOfName(name string) (cost int, near bool) {
	if name == s.base {
		return 0, true
	}
	folded := fold(name)
	if folded == s.folded {
		return otherSpelling, true
	}
	stem := stemOf(s.folded)
	allowed := min(utf8.RuneCountInString(stem)/2, 2)
	if difference := utf8.RuneCountInString(folded) - utf8.RuneCountInString(s.folded); max(difference, -difference) <= allowed {
		if distance := spelling.Distance(folded, s.folded); distance <= allowed {
			return typo + distance - 1, true
		}
	}
	return otherExtension, stemOf(folded) == stem
}

// stemOf returns a name without its extension. The dot at the start of a hidden file's name starts none.
func stemOf(name string) string {
	return cmp.Or(strings.TrimSuffix(name, path.Ext(name)), name)
}

// sharedFolders counts the folders that two paths have in common at their ends.
func sharedFolders(a, b string) int {
	count := 0
	for path.Base(a) == path.Base(b) && a != "." && a != "/" {
		count++
		a = path.Dir(a)
		b = path.Dir(b)
	}
	return count
}

// fold leaves out what a model easily gets wrong in a name: case, spaces and other separators, quotes, accents, and the form of a character.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if isBlank(r) || r == '_' || unicode.In(r, unicode.Pd, unicode.Mn, unicode.Quotation_Mark) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
}

// Twin returns the file beside a missing one that differs from it only in spaces, in the kind of apostrophe or
// in the Unicode form of its characters, or "". Nobody means to have both.
func Twin(ctx context.Context, box sandbox.Sandbox, name string) string {
	dir, base := path.Split(name)
	wanted := looks(base)
	entries, _ := box.ReadDir(ctx, dir+".") // A folder that cannot be listed has no twin to offer.
	for _, entry := range entries {
		if entry.Name() != base && looks(entry.Name()) == wanted {
			return dir + entry.Name()
		}
	}
	return ""
}

func looks(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case isBlank(r):
			return -1
		}
		return r
	}, norm.NFKC.String(name))
}
