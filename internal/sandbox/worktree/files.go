package worktree

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"path"
	"strings"
)

// search compares the folders of a checkout with git's index.
type search struct {
	*Checkout
	// tracked has the files of the index, and folders the folders that lead to them.
	tracked, folders map[string]bool
	// unchecked are the tracked files whose changes git status can miss.
	unchecked map[string]bool

	repositories, strays, changed []string
}

// filesOutsideGit looks for content that git status does not show. It lists the
// folders itself, so that no ignore rule or setting can hide a file.
func (c *Checkout) filesOutsideGit(ctx context.Context) (string, error) {
	s := &search{Checkout: c, tracked: map[string]bool{}, folders: map[string]bool{}, unchecked: map[string]bool{}}
	if err := s.readIndex(ctx); err != nil {
		return "", err
	}
	if err := s.walk(ctx, "."); err != nil {
		return "", err
	}
	return cmp.Or(
		describe("it holds a submodule or a repository of its own", s.repositories),
		describe("it has ignored files, which are not committed", s.strays),
		describe("it has changes that are not committed, and that git status hides", s.changed),
	), nil
}

func (s *search) readIndex(ctx context.Context) error {
	index, err := s.Run(ctx, "ls-files", "-z", "-v")
	if err != nil {
		return err
	}
	for _, record := range records(index) {
		tag, name, _ := strings.Cut(record, " ")
		s.tracked[name] = true
		// Other tags stand for the flags assume-unchanged and skip-worktree.
		s.unchecked[name] = tag != "H"
		for dir := path.Dir(name); !s.folders[dir]; dir = path.Dir(dir) {
			s.folders[dir] = true
		}
	}
	// A filter can leave a part of a file out of commits, such as a notebook's results. Git LFS keeps all of it.
	filtered, err := s.Run(ctx, "ls-files", "-z", "--", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)")
	for _, name := range records(filtered) {
		s.unchecked[name] = true
	}
	return err
}

func (s *search) walk(ctx context.Context, dir string) error {
	entries, err := s.Files.ReadDir(ctx, path.Join(s.Top, dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.visit(ctx, path.Join(dir, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) visit(ctx context.Context, name string, entry fs.DirEntry) error {
	switch {
	case name == ".git" && !entry.IsDir():
	case entry.Name() == ".git":
		s.repositories = append(s.repositories, path.Dir(name)+"/")
	case entry.IsDir() && s.folders[name]:
		return s.walk(ctx, name)
	case entry.IsDir():
		filled, err := s.holdsFile(ctx, name)
		if filled && s.tracked[name] { // The index has a folder only for a submodule.
			s.repositories = append(s.repositories, name+"/")
		} else if filled {
			s.strays = append(s.strays, name+"/")
		}
		return err
	case !s.tracked[name]:
		s.strays = append(s.strays, name)
	case s.unchecked[name]:
		same, err := s.matchesIndex(ctx, name, entry)
		if !same {
			s.changed = append(s.changed, name)
		}
		return err
	}
	return nil
}

// holdsFile reports whether there is anything but empty folders beneath dir.
func (s *search) holdsFile(ctx context.Context, dir string) (bool, error) {
	entries, err := s.Files.ReadDir(ctx, path.Join(s.Top, dir))
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			return true, nil
		}
		if filled, err := s.holdsFile(ctx, path.Join(dir, entry.Name())); filled || err != nil {
			return filled, err
		}
	}
	return false, nil
}

// matchesIndex reports whether a new checkout would give the file as it is.
func (s *search) matchesIndex(ctx context.Context, name string, entry fs.DirEntry) (bool, error) {
	if !entry.Type().IsRegular() {
		return false, nil
	}
	stored, err := s.Run(ctx, "cat-file", "--filters", ":0:"+name)
	if err != nil {
		return false, err
	}
	file, err := s.Files.Open(ctx, path.Join(s.Top, name))
	if err != nil {
		return false, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(len(stored))+1))
	return string(content) == stored, err
}
