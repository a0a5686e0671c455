package task

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// CopyTo copies the folder [Files], [Hidden] or [Solution] over a project, if the task has that folder. Whatever is in the way is
// replaced, so a link in the project never decides where a file goes. Nothing else may change the project meanwhile.
func (t *Task) CopyTo(project *os.Root, part string) error {
	if !t.Has(part) {
		return nil
	}
	source, err := fs.Sub(t.folder, part)
	if err == nil {
		err = copier{from: source, to: project, guessPrograms: t.Dir == ""}.copyAll()
	}
	if err != nil {
		return fmt.Errorf("cannot copy the folder %s of the task %s: %w", part, t.Name, err)
	}
	return nil
}

// copier copies a tree of files over another.
type copier struct {
	from fs.FS
	to   *os.Root
	// guessPrograms is for embedded files, which have no modes. Those that start with #! become executable.
	guessPrograms bool
	// moved, if it is set, rewrites the paths in a folder of dependencies.
	moved *move
}

func (c copier) copyAll() error {
	return fs.WalkDir(c.from, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return c.makeFolder(name)
		case entry.Type() == fs.ModeSymlink:
			return c.copyLink(name)
		case entry.Type().IsRegular():
			return c.copyFile(name, entry)
		}
		return nil // A socket or a pipe has no content.
	})
}

func (c copier) makeFolder(name string) error {
	if info, err := c.to.Lstat(name); err == nil && info.IsDir() {
		return c.to.Chmod(name, info.Mode().Perm()|0o700)
	}
	if err := Remove(c.to, name); err != nil {
		return err
	}
	return c.to.Mkdir(name, 0o755)
}

func (c copier) copyLink(name string) error {
	target, err := fs.ReadLink(c.from, name)
	if err != nil {
		return err
	}
	if c.moved != nil {
		target = c.moved.rewrite(target)
	}
	if err := Remove(c.to, name); err != nil {
		return err
	}
	return c.to.Symlink(target, name)
}

func (c copier) copyFile(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	file, err := c.from.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // It is only read.

	var content io.Reader = file
	mode := fs.FileMode(0o644)
	if isExecutable(info) {
		mode = 0o755
	}
	if c.guessPrograms {
		buffered := bufio.NewReader(file)
		if start, _ := buffered.Peek(2); string(start) == "#!" {
			mode = 0o755
		}
		content = buffered
	}
	if c.moved != nil && namesItsPlace(name, info) {
		content, err = c.moved.rewriteFile(file)
		if err != nil {
			return err
		}
	}

	if err := Remove(c.to, name); err != nil {
		return err
	}
	made, err := c.to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(made, content)
	return errors.Join(err, made.Close())
}

// Remove removes a file or a folder, even if folders in it have been made read-only.
func Remove(root *os.Root, name string) error {
	if root.RemoveAll(name) == nil {
		return nil
	}
	unlock(root, name)
	return root.RemoveAll(name)
}

// unlock gives the owner all rights to the folders in a tree. What it cannot change, the caller's next step reports.
func unlock(root *os.Root, name string) {
	if info, err := root.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	_ = root.Chmod(name, 0o700)
	folder, err := root.Open(name)
	if err != nil {
		return
	}
	entries, _ := folder.ReadDir(-1)
	_ = folder.Close()
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(root, filepath.Join(name, entry.Name()))
		}
	}
}
