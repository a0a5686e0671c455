package permission

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/shell"
)

// historyTime bounds the search for barred files in a repository's commits.
const historyTime = 2 * time.Second

// showingGit reports whether c is a git that prints the content of files, or names files for a command that may.
func (r *scriptReader) showingGit(c shell.Command) (shell.Git, bool) {
	git, ok := c.Git()
	return git, ok && (git.ShowsContent() || c.Feeds)
}

// gitDirs returns the folders in which git is asked. If they are not known, the project's repository is the likeliest.
func (r *scriptReader) gitDirs() []string {
	if r.dirs == nil {
		return []string{r.Box.Dir()}
	}
	return r.dirs
}

// top returns the top folder of the repository in which git runs, or "" if there is none.
func (r *scriptReader) top(ctx context.Context, dir string, git shell.Git) (string, error) {
	printed, err := r.list(ctx, dir, git.Command("rev-parse", "--show-toplevel"))
	if len(printed) == 0 {
		return "", err
	}
	return strings.TrimSuffix(printed[0], "\n"), nil
}

// changedByGit returns a barred file that git would remove, move or replace, if there is one.
func (r *scriptReader) changedByGit(ctx context.Context, s *sieve, git shell.Git) ([]hit, error) {
	listings := git.Changes(r.dirs == nil)
	if len(listings) == 0 {
		return nil, nil
	}
	w := &walk{sieve: s, enough: 1}
	for _, dir := range r.gitDirs() {
		top, err := r.top(ctx, dir, git)
		if err != nil {
			return nil, err
		}
		for _, listing := range listings {
			names, err := r.list(ctx, dir, listing)
			if err == nil {
				err = w.checkInRepository(ctx, top, names)
			}
			if err != nil || len(w.hits) > 0 {
				return w.hits, err
			}
		}
	}
	return nil, nil
}

func (w *walk) checkInRepository(ctx context.Context, top string, names []string) error {
	for _, name := range names {
		f := w.inRepository(top, name)
		if strings.HasSuffix(name, "/") {
			if err := w.from(ctx, name, path.Join(top, name), f); err != nil {
				return err
			}
		} else if w.suspects(f.Named) && w.bars(f) {
			w.hits = append(w.hits, hit{shell.Entry{Root: name}, f})
		}
		if len(w.hits) > 0 {
			break
		}
	}
	return nil
}

// inRepository returns a file that git names. Git follows no links.
func (s *sieve) inRepository(top, name string) access.File {
	whole := s.inProject(path.Join(top, name))
	return access.File{Named: whole, Real: whole}
}

// shownByGit returns the barred files and folders that a repository has or had, by their paths from its top.
func (r *scriptReader) shownByGit(ctx context.Context, s *sieve, git shell.Git) (hits []hit, err error) {
	if !git.ShowsContent() {
		return r.namedByGit(ctx, s, git)
	}
	ctx, cancel := context.WithTimeout(ctx, historyTime)
	defer cancel()
	seen := map[string]bool{}
	for _, dir := range r.gitDirs() {
		top, err := r.top(ctx, dir, git)
		if err != nil {
			return nil, err
		}
		if top == "" {
			continue
		}
		for _, listing := range git.Listings(s.pathspecs("")) {
			names, err := r.list(ctx, dir, listing)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				barred := s.outermostBarred(top, strings.TrimPrefix(name, "\n"), seen)
				if barred != "" {
					hits = append(hits, hit{shell.Entry{Root: barred}, s.inRepository(top, barred)})
				}
			}
		}
	}
	if len(hits) > maxHits {
		return nil, errTooMany
	}
	return hits, nil
}

// namedByGit returns the barred files of the work tree for a command that is given git's list of files, and so follows links.
func (r *scriptReader) namedByGit(ctx context.Context, s *sieve, git shell.Git) ([]hit, error) {
	w := &walk{sieve: s, trees: shell.Trees{OpensLinks: true}}
	for _, dir := range r.gitDirs() {
		top, err := r.top(ctx, dir, git)
		if err == nil && top != "" {
			err = w.from(ctx, ".", top, s.inRepository(top, ""))
		}
		if err != nil {
			return nil, err
		}
	}
	return w.hits, nil
}

// outermostBarred returns the shortest start of a path that is barred, unless seen has it already. Seen records what has been judged.
func (s *sieve) outermostBarred(top, name string, seen map[string]bool) string {
	start := ""
	for part := range strings.SplitSeq(name, "/") {
		start = path.Join(start, part)
		barred, judged := seen[start]
		if barred {
			return ""
		}
		if !judged {
			seen[start] = s.bars(s.inRepository(top, start))
		}
		if seen[start] {
			return start
		}
	}
	return ""
}

// pathspecs match all that the rules bar in any repository, and maybe more. Magic is "" or "exclude,".
func (s *sieve) pathspecs(magic string) (pathspecs []string) {
	braces := regexp.MustCompile(`\{.*\}`) // Git has none.
	for _, a := range s.anchors {
		tail := requiredName(a)
		within, inProject := access.Under(strings.ToLower(s.Root), a.Dir)
		if inProject && magic != "" && !strings.Contains(a.Pattern, "{") {
			tail = path.Join(within, a.Pattern)
		}
		for _, end := range []string{"", "/**"} {
			pathspec := ":(" + magic + "top,glob,icase)**/" + braces.ReplaceAllString(tail, "*") + end
			if !slices.Contains(pathspecs, pathspec) {
				pathspecs = append(pathspecs, pathspec)
			}
		}
	}
	return pathspecs
}

// excludingFromGit returns what keeps the barred files out of git's output, and their names. In a
// history that is too long to search, it goes by the patterns of the rules.
func (r *scriptReader) excludingFromGit(ctx context.Context, s *sieve, git shell.Git) ([]shell.Insertion, []string, error) {
	hits, err := r.shownByGit(ctx, s, git)
	var pathspecs, names []string
	switch {
	case errors.Is(err, errTooMany):
		pathspecs = s.pathspecs("exclude,")
		names = []string{"any such file"}
	case err != nil || len(hits) == 0:
		return nil, nil, err
	}
	for _, h := range hits {
		name := path.Clean(h.String())
		pathspecs = append(pathspecs, ":(exclude,top,literal)"+name)
		names = append(names, name)
	}
	isPath := func(name string) bool {
		return slices.ContainsFunc(r.gitDirs(), func(dir string) bool {
			_, err := r.Box.Stat(ctx, dialect.Absolute(ctx, r.Box, joined(dir, name)))
			return err == nil
		})
	}
	return git.Excluding(pathspecs, isPath), names, nil
}
