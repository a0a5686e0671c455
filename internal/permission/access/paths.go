package access

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/sandbox"
)

// maxAlternatives bounds what the braces of a pattern expand to.
const maxAlternatives = 1000

// ValidGlob reports whether a pattern is well formed, and cheap enough to match.
func ValidGlob(pattern string) bool {
	alternatives := 1
	for _, group := range strings.Split(pattern, "{")[1:] {
		alternatives *= strings.Count(group, ",") + 1
		if alternatives > maxAlternatives {
			return false
		}
	}
	return len(pattern) <= 4096 && strings.Count(pattern, "**") <= 8 && doublestar.ValidatePattern(pattern)
}

func checkPattern(pattern string) error {
	if !ValidGlob(pattern) {
		return errors.New("its pattern is malformed, or too intricate")
	}
	return nil
}

// File is a path as it is named, and where that leads. Both are absolute, with slashes.
type File struct{ Named, Real string }

// Place gives the paths in rules their meaning. Its folders are absolute, with slashes. It is not for concurrent use.
type Place struct {
	Ctx context.Context
	Box sandbox.Sandbox
	// Dir is the working directory in the sandbox, and Root is the project around it.
	// HostRoot is the project where the rules were read.
	Dir, Root, HostRoot string

	// resolved caches the results of [Place.Resolve].
	resolved map[string]string
}

// Anchor is a rule's pattern with the folder at which it starts. The pattern "" stands for that folder.
type Anchor struct{ Dir, Pattern string }

// Under reports whether name is dir or lies beneath it, and returns the path from there.
func Under(dir, name string) (rest string, ok bool) {
	if name == dir {
		return "", true
	}
	return strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// Resolve follows the links of a folder. It returns the folder as it is if that fails.
func (p *Place) Resolve(dir string) string {
	if p.resolved == nil {
		p.resolved = map[string]string{}
	}
	real, known := p.resolved[dir]
	if !known {
		real = dir
		if resolved, err := p.Box.Resolve(p.Ctx, dir); err == nil {
			real = filepath.ToSlash(resolved)
		}
		p.resolved[dir] = real
	}
	return real
}

// rootOf returns where a rule's "/" starts in the sandbox.
func (p *Place) rootOf(r Rule) string {
	rest, inProject := Under(p.HostRoot, filepath.ToSlash(r.Root))
	if r.Root == "" || (inProject && p.HostRoot != "") {
		return path.Join(p.Root, rest)
	}
	return filepath.ToSlash(r.Root)
}

// Anchors returns where a rule's pattern starts. A relative one starts in the working directory. If it denies or asks,
// it also starts at the project's root and in the folder that has the rule, so that starting in a subfolder lifts no rule.
func (p *Place) Anchors(r Rule, kind Kind) []Anchor {
	starts := []string{p.Dir}
	if kind != Allow && !strings.HasPrefix(r.Specifier, "../") {
		starts = append(starts, p.Root)
	}
	if _, around := Under(p.rootOf(r), p.Dir); around && kind != Allow {
		starts = append(starts, p.rootOf(r))
	}
	var anchors []Anchor
	for _, start := range starts {
		if a := p.anchorFrom(start, r, kind); !slices.Contains(anchors, a) {
			anchors = append(anchors, a)
		}
	}
	if r.alsoInProject && kind != Allow {
		r.Root = ""
		if a := p.anchorFrom(p.Dir, r, kind); !slices.Contains(anchors, a) {
			anchors = append(anchors, a)
		}
	}
	return anchors
}

// anchorFrom reads a rule's pattern, which begins in the folder start if it is relative.
func (p *Place) anchorFrom(start string, r Rule, kind Kind) Anchor {
	dir := start
	pattern := strings.TrimSuffix(r.Specifier, "/")
	first, rest, nested := strings.Cut(pattern, "/")
	// A bare name matches in any folder. So does name/**, unless the rule allows.
	anyDepth := !nested || (rest == "**" && kind != Allow)
	switch {
	case strings.HasPrefix(pattern, "//"):
		dir = "/"
		pattern = pattern[2:]
	case first == "~":
		dir = p.Resolve("~")
		pattern = rest
	case first == "":
		dir = p.rootOf(r)
		pattern = rest
	case first != "." && first != ".." && anyDepth:
		pattern = "**/" + pattern
	}
	fixed, pattern := doublestar.SplitPattern(pattern)
	if pattern == "." || pattern == ".." {
		fixed = path.Join(fixed, pattern)
		pattern = ""
	}
	return Anchor{Dir: path.Join(dir, fixed), Pattern: pattern}
}

// Covers reports whether a rule's pattern matches a file or a folder around it. To
// allow, it must match the link and its target. Otherwise either will do, in any case of letters.
func (p *Place) Covers(r Rule, kind Kind, f File) bool {
	return slices.ContainsFunc(p.Anchors(r, kind), func(a Anchor) bool { return p.coversFrom(a, kind, f) })
}

func (p *Place) coversFrom(a Anchor, kind Kind, f File) bool {
	_, inProject := Under(p.Root, a.Dir)
	if kind == Allow && inProject {
		// The folder is not resolved, since a command may have made it a link.
		return a.covers(f.Named) && a.covers(f.Real)
	}
	resolved := Anchor{Dir: p.Resolve(a.Dir), Pattern: a.Pattern}
	if kind == Allow {
		return (a.covers(f.Named) || resolved.covers(f.Named)) && resolved.covers(f.Real)
	}
	for _, name := range []string{f.Named, f.Real} {
		name = strings.ToLower(name)
		if a.lower().covers(name) || resolved.lower().covers(name) {
			return true
		}
	}
	return false
}

func (a Anchor) lower() Anchor {
	return Anchor{Dir: strings.ToLower(a.Dir), Pattern: strings.ToLower(a.Pattern)}
}

// covers reports whether the anchor matches a path, or a folder around it.
func (a Anchor) covers(name string) bool {
	rest, ok := Under(a.Dir, name)
	if !ok || a.Pattern == "" {
		return ok
	}
	for !doublestar.MatchUnvalidated(a.Pattern, rest) {
		slash := strings.LastIndexByte(rest, '/')
		if slash <= 0 {
			return false
		}
		rest = rest[:slash]
	}
	return true
}
