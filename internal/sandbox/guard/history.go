package guard

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// author is who has made a commit, or the version of a file. A lower value is more trusted.
type author int

const (
	byUser author = iota
	// byAnyone is for what appeared while the sandbox had only background processes.
	byAnyone
	bySandbox
)

// history tells the user's commits from those that commands may have made. A command
// could otherwise commit a protected file without writing it, and then check it out.
type history struct {
	// repositories are keyed by their git folders.
	repositories map[string]*repository
	// tips are the commits that any branch, tag or reflog has named so far.
	tips map[string]bool
	// suspects are the commits that change a protected file, and are not known to be the user's.
	suspects map[string]author
	// head is the project's commit, as last seen.
	head string
}

type repository struct {
	references fingerprint
	// floor is the most trusted author that a commit of the repository can have. It is byAnyone if the author of some new commits could
	// not be recorded.
	floor author
}

// suspectsFile keeps the suspects in the quarantine, for later sessions.
const suspectsFile = "commits"

// suspectMarks are the words for the authors in that file.
var suspectMarks = []string{byAnyone: "anyone", bySandbox: "sandbox"}

// learnCommits attributes all commits that are new since the last call to an author. It reports whether any reference has changed.
func (g *Guard) learnCommits(gitDirs map[string]bool, by author) (changed bool) {
	for _, dir := range slices.Sorted(maps.Keys(gitDirs)) {
		if exists(filepath.Join(dir, "commondir")) {
			continue // A linked worktree has no commits of its own.
		}
		if g.repositories[dir] == nil {
			g.repositories[dir] = &repository{}
		}
		repo := g.repositories[dir]
		references := fingerprintOf(referenceFiles(dir)...)
		if references == repo.references {
			continue
		}
		repo.references = references
		changed = true
		if err := g.readTips(dir, by); err != nil {
			repo.floor = byAnyone
		}
	}
	return changed
}

// referenceFiles returns the files and folders in which a repository names commits.
func referenceFiles(gitDir string) (paths []string) {
	for _, dir := range append(foldersIn(filepath.Join(gitDir, "worktrees")), gitDir) {
		for _, name := range []string{"HEAD", "refs", "packed-refs", "logs", "reftable"} {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func (g *Guard) readTips(gitDir string, by author) error {
	list, err := g.readRepository(gitDir, "", "rev-list", "--no-walk=unsorted", "--all", "--reflog")
	if err != nil {
		return err
	}
	fresh := slices.DeleteFunc(strings.Fields(list), func(tip string) bool { return g.tips[tip] })
	if by != byUser && len(fresh) > 0 {
		err = g.findSuspects(gitDir, fresh, by)
	}
	for _, tip := range fresh {
		g.tips[tip] = true
	}
	return err
}

// findSuspects records the commits that only the fresh tips lead to, and that bring a protected file.
func (g *Guard) findSuspects(gitDir string, fresh []string, by author) error {
	revisions := slices.Clone(fresh)
	for tip := range g.tips {
		revisions = append(revisions, "^"+tip)
	}
	versions, err := g.versionsIn(gitDir, revisions)
	if err != nil {
		return err
	}
	top := filepath.Dir(gitDir)
	if slices.Contains(g.repositoryFolders(), gitDir) {
		top = g.workTree()
	}
	var record strings.Builder
	for _, v := range versions {
		path := filepath.Join(top, v.path)
		if g.suspects[v.commit] != byUser || !g.isProtected(top, path) {
			continue
		}
		// A file of the user's stays the user's when a command commits it.
		if g.isMounted(path) && v.isAt(path) {
			continue
		}
		g.suspects[v.commit] = by
		record.WriteString(v.commit + " " + suspectMarks[by] + "\n")
	}
	return g.storeSuspects(record.String())
}

// isProtected reports whether a path in a work tree is protected, or lies in a folder that is.
func (g *Guard) isProtected(top, path string) bool {
	for at := range upwards(path) {
		if at == top {
			break
		}
		if g.named[at] || containsFold(protectedNames, filepath.Base(at)) {
			return true
		}
	}
	return g.denialOf(path, Writable) != nil
}

// isMounted reports whether a path is, or lies in, a protected one that was there when nothing ran.
func (g *Guard) isMounted(path string) bool {
	for at := range upwards(path) {
		if _, ok := g.parents[at]; ok {
			return true
		}
	}
	return false
}

func (g *Guard) storeSuspects(lines string) error {
	if lines == "" || g.QuarantineDir == "" {
		return nil
	}
	if err := os.MkdirAll(g.QuarantineDir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(g.QuarantineDir, suspectsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(lines)
	return errors.Join(err, file.Close())
}

// loadSuspects adds those that other sessions have found.
func (g *Guard) loadSuspects() {
	if g.QuarantineDir == "" {
		return
	}
	// Usually the file does not exist.
	data, _ := os.ReadFile(filepath.Join(g.QuarantineDir, suspectsFile))
	for line := range strings.Lines(string(data)) {
		commit, mark, _ := strings.Cut(strings.TrimSpace(line), " ")
		g.suspects[commit] = max(g.suspects[commit], author(slices.Index(suspectMarks, mark)))
	}
}

// provenance lists the versions that a file or folder of a work tree has had, by their paths.
type provenance map[string][]version

// provenanceOf looks in all repositories, since one may be a clone of another.
// It is incomplete if a search took too long.
func (g *Guard) provenanceOf(top, path string) (p provenance, complete bool) {
	g.loadSuspects()
	p = provenance{}
	complete = true
	tips := slices.Collect(maps.Keys(g.tips))
	for dir, repo := range g.repositories {
		versions, err := g.versionsIn(dir, tips, relative(top, path))
		if errors.Is(err, context.DeadlineExceeded) {
			complete = false
		}
		for _, v := range versions {
			v.author = max(g.suspects[v.commit], repo.floor)
			file := filepath.Join(top, v.path)
			p[file] = append(p[file], v)
		}
	}
	return p, complete
}

// authorOf returns the most trusted author of the versions of a file that match.
func (p provenance) authorOf(path string, matches func(version) bool) author {
	best := bySandbox
	for _, v := range p[path] {
		if v.author < best && matches(v) {
			best = v.author
		}
	}
	return best
}

// workTreeOf returns the work tree that a path is in, or "".
func workTreeOf(path string) string {
	for dir := range upwards(filepath.Dir(path)) {
		if exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return ""
}

// gitDirOf returns the git folder of a work tree.
func gitDirOf(top string) string {
	dotGit := filepath.Join(top, ".git")
	return cmp.Or(pathIn(dotGit, "gitdir: "), dotGit)
}
