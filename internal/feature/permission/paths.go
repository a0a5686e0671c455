package permission

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/internal/feature/dialect"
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

// file is a path as it is named, and where that leads. Both are absolute, with slashes.
type file struct{ named, real string }

// place is where calls are judged: a sandbox, and what its paths mean.
type place struct {
	ctx context.Context
	box sandbox.Sandbox
	// dir is the project's working directory. The files of worktree count as those of root.
	dir, root, hostRoot, worktree string
	// resolved holds the folders at which patterns start.
	resolved map[string]string
}

func under(dir, name string) (rest string, ok bool) {
	if name == dir {
		return "", true
	}
	return strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

func (p *place) locate(name string) (f file, err error) {
	f.named = dialect.Absolute(p.ctx, p.box, name)
	f.real, err = p.box.Resolve(p.ctx, f.named)
	return file{p.inProject(f.named), p.inProject(filepath.ToSlash(f.real))}, err
}

func (p *place) inProject(name string) string {
	if rest, ok := under(p.worktree, name); ok && p.worktree != "" {
		return path.Join(p.root, rest)
	}
	return name
}

func (p *place) resolve(dir string) string {
	real, known := p.resolved[dir]
	if !known {
		real = dir
		if resolved, err := p.box.Resolve(p.ctx, dir); err == nil {
			real = filepath.ToSlash(resolved)
		}
		p.resolved[dir] = real
	}
	return real
}

// rootOf returns where a rule's "/" starts in the sandbox.
func (p *place) rootOf(r Rule) string {
	if rest, ok := under(p.hostRoot, filepath.ToSlash(r.Root)); r.Root == "" || ok && p.hostRoot != "" {
		return path.Join(p.root, rest)
	}
	return filepath.ToSlash(r.Root)
}

// anchor is a rule's pattern, from the folder at which it starts. The pattern "" stands for that folder.
type anchor struct{ dir, pattern string }

// anchors returns where a rule's pattern starts. A relative one starts in the working directory. If it denies or asks,
// it also starts at the project's root and in the folder that has the rule, so that starting in a subfolder lifts no rule.
func (p *place) anchors(r Rule, kind Kind) []anchor {
	starts := []string{p.dir}
	if kind != Allow && !strings.HasPrefix(r.specifier, "../") {
		starts = append(starts, p.root)
	}
	if _, around := under(p.rootOf(r), p.dir); around && kind != Allow {
		starts = append(starts, p.rootOf(r))
	}
	var anchors []anchor
	for _, start := range starts {
		if a := p.anchorFrom(start, r, kind); !slices.Contains(anchors, a) {
			anchors = append(anchors, a)
		}
	}
	if r.alsoInProject && kind != Allow {
		r.Root = ""
		if a := p.anchorFrom(p.dir, r, kind); !slices.Contains(anchors, a) {
			anchors = append(anchors, a)
		}
	}
	return anchors
}

// anchorFrom reads a rule's pattern, which begins in the folder start if it is relative.
func (p *place) anchorFrom(start string, r Rule, kind Kind) anchor {
	dir := start
	pattern := strings.TrimSuffix(r.specifier, "/")
	switch first, rest, nested := strings.Cut(pattern, "/"); {
	case strings.HasPrefix(pattern, "//"):
		dir = "/"
		pattern = pattern[2:]
	case first == "~":
		dir = p.resolve("~")
		pattern = rest
	case first == "":
		dir = p.rootOf(r)
		pattern = rest
	case first != "." && first != ".." && (!nested || rest == "**" && kind != Allow):
		pattern = "**/" + pattern
	}
	fixed, pattern := doublestar.SplitPattern(pattern)
	if pattern == "." || pattern == ".." {
		fixed = path.Join(fixed, pattern)
		pattern = ""
	}
	return anchor{path.Join(dir, fixed), pattern}
}

// covers reports whether a rule's pattern matches a file or a folder around it. To
// allow, it must match the link and its target. Otherwise either will do, in any case of letters.
func (p *place) covers(r Rule, kind Kind, f file) bool {
	return slices.ContainsFunc(p.anchors(r, kind), func(a anchor) bool { return p.coversFrom(a, kind, f) })
}

func (p *place) coversFrom(a anchor, kind Kind, f file) bool {
	dir, pattern := a.dir, a.pattern
	fold := func(text string) string { return text }
	if kind != Allow {
		fold = strings.ToLower
	}
	matches := func(name string, dirs ...string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool {
			rest, ok := under(fold(dir), fold(name))
			for ok && pattern != "" && !doublestar.MatchUnvalidated(fold(pattern), rest) {
				end := strings.LastIndexByte(rest, '/')
				rest = rest[:max(end, 0)]
				ok = end > 0
			}
			return ok
		})
	}
	if _, inside := under(p.root, dir); kind == Allow && inside { // a command may have made that folder a link
		return matches(f.named, dir) && matches(f.real, dir)
	} else if kind == Allow {
		return matches(f.named, dir, p.resolve(dir)) && matches(f.real, p.resolve(dir))
	}
	dirs := []string{dir, p.resolve(dir)}
	return matches(f.named, dirs...) || matches(f.real, dirs...)
}

// within reports whether a file really is in one of the folders.
func (p *place) within(f file, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, ok := under(p.resolve(dir), f.real)
		return ok
	})
}

// protectedNames make other programs run code, or change pith's own rules.
var protectedNames = []string{
	".git", ".claude", ".claude.json", ".mcp.json", ".pi", ".pith", ".agents", ".husky", ".vscode", ".idea", ".envrc", ".gitconfig", ".gitmodules", ".ripgreprc",
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".zshenv", ".zprofile", ".zshrc", ".zlogin",
}

// protected looks only below the project's root, which may itself be in such a folder.
func (p *place) protected(f file) bool {
	return slices.ContainsFunc([]string{f.named, f.real}, func(name string) bool {
		if rest, ok := under(p.root, name); ok {
			name = rest
		}
		return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
			return slices.Contains(protectedNames, part)
		})
	})
}
