package guard

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// attribution says who has made the files of a protected path that is new.
type attribution struct {
	// foreign are the paths whose content is in none of the user's commits. It holds either the whole path, or single files in it.
	foreign []string
	// uncertain says that the author of some other file is not known.
	uncertain bool
}

// attribute compares a file or folder with the commits.
func (g *Guard) attribute(path string) attribution {
	whole := attribution{foreign: []string{path}}
	top := workTreeOf(path)
	if top == "" || underDotGit(relative(top, path)) {
		return whole
	}
	versions, complete := g.provenanceOf(top, path)
	if !complete {
		return attribution{uncertain: true}
	}
	var a attribution
	files := 0
	err := filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		files++
		switch versions.authorOf(file, func(v version) bool { return v.isAt(file) }) {
		case byAnyone:
			a.uncertain = true
		case bySandbox:
			a.foreign = append(a.foreign, file)
		}
		return nil
	})
	if err != nil || len(a.foreign) == files {
		return whole
	}
	return a
}

// restoreCommitted writes the files at or beneath a path that git's index has, that are
// missing, and that the user has committed. The next commit would otherwise delete them.
// If wanted is not nil, it chooses among them. It returns the files that it wrote.
func (g *Guard) restoreCommitted(path string, wanted func(file string) bool) (restored []string) {
	top := workTreeOf(path)
	if top == "" || underDotGit(relative(top, path)) {
		return nil
	}
	index, _ := g.readRepository(gitDirOf(top), "", "ls-files", "--stage", "-z", "--", relative(top, path))
	missing := slices.DeleteFunc(readIndex(index), func(v version) bool {
		file := filepath.Join(top, v.path)
		unwanted := wanted != nil && !wanted(file)
		return !Within(path, file) || exists(file) || unwanted
	})
	if len(missing) == 0 {
		return nil
	}
	versions, _ := g.provenanceOf(top, path)
	for _, indexed := range missing {
		file := filepath.Join(top, indexed.path)
		by := versions.authorOf(file, func(v version) bool { return v.blob == indexed.blob && v.mode == indexed.mode })
		if by == byUser && g.writeVersion(top, indexed) == nil {
			restored = append(restored, file)
		}
	}
	return restored
}

// writeVersion creates a missing file with the content of a version. Commands may be changing the folders meanwhile, so it writes
// only through a root at the writable folder.
func (g *Guard) writeVersion(top string, v version) error {
	content, err := g.readRepository(gitDirOf(top), "", "cat-file", "blob", v.blob)
	if err != nil {
		return err
	}
	file := filepath.Join(top, v.path)
	kind, writableDir := g.rules.find(file)
	if kind != writable || resolve(file) != file || !v.isContent([]byte(content)) {
		return fs.ErrInvalid
	}
	root, err := os.OpenRoot(writableDir)
	if err != nil {
		return err
	}
	defer root.Close()
	name := relative(writableDir, file)
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if v.mode == modeLink {
		return root.Symlink(content, name)
	}
	mode := fs.FileMode(0o666)
	if v.mode == modeExecutable {
		mode = 0o777
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = out.WriteString(content)
	return errors.Join(err, out.Close())
}

// updateHead records the project's current commit, and returns the previous one.
func (g *Guard) updateHead() (before string) {
	before = g.head
	if top := g.workTree(); top != "" {
		head, _ := g.readRepository(gitDirOf(top), "", "rev-parse", "--verify", "--quiet", "HEAD")
		g.head = strings.TrimSpace(head)
	}
	return before
}

// finishCheckout adds the user's files that a checkout or a merge could not
// create, because their protected folder is mounted read-only.
func (g *Guard) finishCheckout(from string) (notices []string) {
	top := g.workTree()
	if from == "" || from == g.head || top == "" {
		return nil
	}
	changes, _ := g.readRepository(gitDirOf(top), "", "diff-tree", "--raw", "-r", "-z", "--no-renames", "--diff-filter=A", from, g.head)
	added := map[string]bool{}
	for _, v := range readChanges(changes) {
		added[filepath.Join(top, v.path)] = true
	}
	for folder := range g.parents {
		for file := range added {
			if !Within(folder, file) || exists(file) {
				continue
			}
			restored := g.restoreCommitted(folder, func(file string) bool { return added[file] })
			if len(restored) > 0 {
				notices = append(notices, "Git could not add files to "+folder+", which is protected. "+
					"pith has added them as the user's commits have them.")
			}
			break
		}
	}
	return notices
}
