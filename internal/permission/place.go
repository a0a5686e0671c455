package permission

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
)

// place is where calls are judged. The files of a subagent's worktree count as those of the project.
type place struct {
	access.Place
	worktree string
}

// locate returns the file that a name stands for. One that cannot be resolved counts as what it is named,
// since the tool will fail on it in the same way.
func (p *place) locate(name string) access.File {
	named := dialect.Absolute(p.Ctx, p.Box, name)
	resolved, err := p.Box.Resolve(p.Ctx, named)
	if err != nil {
		resolved = named
	}
	return access.File{Named: p.inProject(named), Real: p.inProject(filepath.ToSlash(resolved))}
}

// inProject turns a path in the worktree into that of the same file in the project.
func (p *place) inProject(name string) string {
	if rest, ok := access.Under(p.worktree, name); ok && p.worktree != "" {
		return path.Join(p.Root, rest)
	}
	return name
}

// startsElsewhere reports whether an agent works neither in the session's directory nor in a worktree, as the child of an extension may.
func (p *place) startsElsewhere() bool {
	dir := filepath.ToSlash(p.Box.Dir())
	_, inWorktree := access.Under(p.worktree, dir)
	if inWorktree && p.worktree != "" {
		return false
	}
	return p.Dir != "" && dir != p.Dir && p.Resolve(dir) != p.Resolve(p.Dir)
}

// within reports whether a file really is in one of the folders.
func (p *place) within(f access.File, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		_, ok := access.Under(p.Resolve(dir), f.Real)
		return ok
	})
}

// protectedNames make other programs run code, or change pith's own rules.
var protectedNames = []string{
	".git", ".claude", ".claude.json", ".mcp.json", ".pi", ".pith", ".agents", ".husky", ".vscode", ".idea",
	".envrc", ".gitconfig", ".gitmodules", ".ripgreprc",
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".zshenv", ".zprofile", ".zshrc", ".zlogin",
}

// protected reports whether a file, or a link to it, has one of the [protectedNames] in its path.
func (p *place) protected(f access.File) bool {
	return p.hasProtectedName(f.Named) || p.hasProtectedName(f.Real)
}

// hasProtectedName looks only below the project's root, which may itself be in such a folder.
func (p *place) hasProtectedName(name string) bool {
	if rest, ok := access.Under(p.Root, name); ok {
		name = rest
	}
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		if slices.Contains(protectedNames, part) {
			return true
		}
	}
	return false
}
