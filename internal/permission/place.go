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

func (p *place) locate(name string) (f access.File, err error) {
	f.Named = dialect.Absolute(p.Ctx, p.Box, name)
	f.Real, err = p.Box.Resolve(p.Ctx, f.Named)
	return access.File{Named: p.inProject(f.Named), Real: p.inProject(filepath.ToSlash(f.Real))}, err
}

func (p *place) inProject(name string) string {
	if rest, ok := access.Under(p.worktree, name); ok && p.worktree != "" {
		return path.Join(p.Root, rest)
	}
	return name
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
	".git", ".claude", ".claude.json", ".mcp.json", ".pi", ".pith", ".agents", ".husky", ".vscode", ".idea", ".envrc", ".gitconfig", ".gitmodules", ".ripgreprc",
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".zshenv", ".zprofile", ".zshrc", ".zlogin",
}

// protected looks only below the project's root, which may itself be in such a folder.
func (p *place) protected(f access.File) bool {
	return slices.ContainsFunc([]string{f.Named, f.Real}, func(name string) bool {
		if rest, ok := access.Under(p.Root, name); ok {
			name = rest
		}
		return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
			return slices.Contains(protectedNames, part)
		})
	})
}
