package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pith/pith/internal/base/vendored"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/permission/access"
)

// InstructionFile is a file of instructions. Reason says why it applies, in the words of the hook InstructionsLoaded.
type InstructionFile struct{ Path, Content, Reason string }

// Source is a file of instructions, which need not exist.
type Source struct {
	Path string
	// Root is the folder that its links and imports must not leave; "" for the user's own.
	Root string
	// body is set for a rule, which has been read already.
	body *string
	// pinned says that claudeMdExcludes does not apply to the file.
	pinned bool
}

// rule is a file of rules/, with the paths for which it applies; nil for all.
type rule struct {
	Source
	base  string
	globs []string
}

func (r *reader) readRules() {
	if r.NoContext {
		return
	}
	origins := append([]Origin{r.user}, r.projects...)
	slices.Reverse(origins[1:])
	for _, d := range r.documents("rules", anyDepth, origins) {
		base := r.Root
		if d.from.Project {
			base = d.from.Root
		}
		source := Source{Path: d.path, Root: r.linkBoundary(d.from), body: &d.body}
		globs := d.globs()
		if d.isUsable() {
			r.rules = append(r.rules, rule{Source: source, base: base, globs: globs})
		}
	}
}

// unconditionalRules returns the rules that apply to all paths: the project's, or else the user's.
func (r *reader) unconditionalRules(ofProject bool) (sources []Source) {
	for _, rule := range r.rules {
		if rule.globs == nil && (rule.Root != "") == ofProject {
			sources = append(sources, rule.Source)
		}
	}
	return sources
}

// UserInstructions returns the machine's and the user's CLAUDE.md, and the user's rules for all paths.
func (s *Setup) UserInstructions() (sources []Source) {
	r := s.reader
	for _, from := range existingOrigins(r.managed, r.user) {
		sources = append(sources, Source{Path: filepath.Join(from.Dir, "CLAUDE.md"), pinned: from.managed})
	}
	return append(sources, r.unconditionalRules(false)...)
}

// ProjectRules returns the project's rules for all paths.
func (s *Setup) ProjectRules() []Source { return s.reader.unconditionalRules(true) }

// GatedInstructions returns the files of instructions in a folder that need trust. It returns none without that
// trust.
func (s *Setup) GatedInstructions(dir string) []Source {
	r := s.reader
	if r.Off || !r.Trusted || !disk.Within(r.Root, dir) {
		return nil
	}
	return []Source{
		{Path: filepath.Join(dir, dirName, "CLAUDE.md"), Root: r.Root},
		{Path: filepath.Join(dir, "CLAUDE.local.md"), Root: r.Root},
	}
}

// For returns what applies to a file, given by its path from the working directory: the instructions
// of the folders down to it, and the rules and skills for its path. It may be called concurrently.
func (s *Setup) For(name string) (files []InstructionFile) {
	r := s.reader
	path := filepath.Join(s.reader.Dir, name)
	if r.NoContext {
		return nil
	}
	var sources []Source
	for dir := range disk.Ancestors(filepath.Dir(path)) {
		if dir == r.Dir || !disk.Within(r.Dir, dir) {
			break
		}
		sources = slices.Concat(s.nestedInstructions(dir), sources)
	}
	files = r.load(sources, "nested_traversal")
	sources = nil
	for _, rule := range r.rules {
		if matchesPath(rule.globs, rule.base, path) {
			sources = append(sources, rule.Source)
		}
	}
	files = append(files, r.load(sources, "path_glob_match")...)
	for _, skill := range s.Skills {
		if skill.ForModel && matchesPath(skill.Paths, r.Root, path) {
			files = append(files, InstructionFile{
				Path:    skill.Path,
				Content: fmt.Sprintf("The skill %s can be loaded here: %s", skill.Name, skill.Description),
				Reason:  "path_glob_match",
			})
		}
	}
	return files
}

// nestedInstructions returns the files of a folder below the working directory. An AGENTS.md needs no trust, as at the top.
func (s *Setup) nestedInstructions(dir string) (sources []Source) {
	r := s.reader
	// What a dependency has is a stranger's, and is meant for those who work on that dependency.
	if below, err := filepath.Rel(r.Dir, dir); err != nil || vendored.Is(filepath.ToSlash(below)) {
		return nil
	}
	for _, name := range s.ContextFilesIn(dir) {
		if !strings.HasPrefix(name, "CLAUDE.") || s.Nested && !r.Off {
			sources = append(sources, Source{Path: filepath.Join(dir, name), Root: r.Root})
		}
	}
	return append(sources, s.GatedInstructions(dir)...)
}

// ContextNames are tried in this order. A folder gives the first that it has, and CLAUDE.md too if that is AGENTS.md.
var ContextNames = []string{"AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"}

// ContextFilesIn returns the names of a folder's context files. An empty file counts, so that it can hide another.
func (s *Setup) ContextFilesIn(dir string) []string {
	for _, name := range ContextNames {
		info, err := os.Stat(filepath.Join(dir, name))
		switch {
		case err != nil || info.IsDir():
		case !s.reader.Off && strings.EqualFold(name, "AGENTS.md") && info.Size() > 0:
			return []string{name, "CLAUDE.md"}
		default:
			return []string{name}
		}
	}
	return nil
}

func matchesPath(globs []string, base, path string) bool {
	name, err := filepath.Rel(base, path)
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		if strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		return access.ValidGlob(glob) && doublestar.MatchUnvalidated(glob, filepath.ToSlash(name))
	})
}

// Instructions reads the files in order, each followed by what it imports, and each text once.
func (s *Setup) Instructions(sources []Source) []InstructionFile {
	return s.reader.load(sources, "session_start")
}
