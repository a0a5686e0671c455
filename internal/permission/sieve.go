package permission

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
)

// sieve finds, among many files, those that rules bar from one tool.
type sieve struct {
	*judge
	tool  string
	kinds []access.Kind
	// anchors are those of the rules, in lower case. Names has a pattern for each that some part of a barred path must match.
	anchors []access.Anchor
	names   []string
}

// newSieve returns nil if no rule of these kinds is about the files of that tool.
func (j *judge) newSieve(tool string, kinds ...access.Kind) *sieve {
	s := &sieve{judge: j, tool: tool, kinds: kinds}
	for _, kind := range kinds {
		for _, r := range *j.rules.List(kind) {
			applies := r.Names(tool) || r.Tool == access.Read
			if !r.IsAboutFiles() || !applies {
				continue
			}
			for _, a := range j.Anchors(r, kind) {
				s.add(a.Dir, a.Pattern)
				s.add(j.Resolve(a.Dir), a.Pattern)
			}
		}
	}
	if s.anchors == nil {
		return nil
	}
	return s
}

func (s *sieve) add(dir, pattern string) {
	a := access.Anchor{Dir: strings.ToLower(dir), Pattern: strings.ToLower(pattern)}
	if slices.Contains(s.anchors, a) {
		return
	}
	s.anchors = append(s.anchors, a)
	if name := requiredName(a); !slices.Contains(s.names, name) {
		s.names = append(s.names, name)
	}
}

// requiredName returns a pattern for one name that every path which the anchor covers has in it.
func requiredName(a access.Anchor) string {
	if _, braced, _ := strings.Cut(a.Pattern, "{"); strings.Contains(braced, "/") {
		return "*" // The braces may span folders.
	}
	for _, name := range slices.Backward(strings.Split(a.Pattern, "/")) {
		if strings.Trim(name, "*") != "" {
			return name
		}
	}
	if a.Dir == "/" || strings.ContainsAny(path.Base(a.Dir), `*?[{\`) {
		return "*"
	}
	return path.Base(a.Dir)
}

// suspects is a quick test that each barred path passes.
func (s *sieve) suspects(name string) bool {
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		if slices.ContainsFunc(s.names, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, part) }) {
			return true
		}
	}
	return false
}

// bars reports whether a rule applies to the file.
func (s *sieve) bars(f access.File) bool {
	a := act{use: dialect.Use{Name: s.tool}, file: &f}
	return slices.ContainsFunc(s.kinds, func(kind access.Kind) bool { return s.barred(a, kind).Kind > access.Allow })
}

// mayHold reports whether any rule reaches into a folder.
func (s *sieve) mayHold(f access.File) bool {
	return slices.ContainsFunc(s.anchors, func(a access.Anchor) bool {
		return slices.ContainsFunc([]string{f.Named, f.Real}, func(dir string) bool {
			dir = strings.ToLower(dir)
			_, beneath := access.Under(a.Dir, dir)
			_, around := access.Under(dir, a.Dir)
			return beneath || around
		})
	})
}
