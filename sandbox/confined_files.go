package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
)

func (c *confined) Dir() string { return c.guard.Project() }

func (c *confined) Resolve(ctx context.Context, name string) (resolved string, err error) {
	err = c.with(ctx, nil, func(box Sandbox) (err error) {
		resolved, err = c.resolve(ctx, box, name)
		return err
	})
	return resolved, err
}

// resolve also answers for a path in a hidden folder, where the instance may look nothing up.
func (c *confined) resolve(ctx context.Context, box Sandbox, name string) (string, error) {
	resolved, err := box.Resolve(ctx, name)
	if !errors.Is(err, fs.ErrPermission) {
		return resolved, err
	}
	if path, hidden := c.guard.Locate(name); hidden {
		return path, nil
	}
	return "", err
}

func (c *confined) check(path string, write bool) error {
	if write {
		return c.guard.CheckWrite(path)
	}
	return c.guard.CheckRead(path)
}

// checked checks a file operation after symbolic links are followed, and then acts on the path that it checked.
func (c *confined) checked(ctx context.Context, name string, write bool, call func(box Sandbox, resolved string) error) error {
	var writing *use
	if write {
		writing = newUse(nil)
	}
	return c.with(ctx, writing, func(box Sandbox) error {
		resolved, err := c.resolve(ctx, box, name)
		if err != nil {
			return err
		}
		if err := c.check(resolved, write); err != nil {
			return err
		}
		err = call(box, resolved)
		if errors.Is(err, fs.ErrNotExist) {
			return cmp.Or(c.guard.CheckMissing(resolved), err)
		}
		return err
	})
}

func (c *confined) Stat(ctx context.Context, name string) (info fs.FileInfo, err error) {
	err = c.checked(ctx, name, false, func(box Sandbox, _ string) (err error) {
		// The unresolved name is used, so that a link keeps its name.
		info, err = box.Stat(ctx, name)
		return err
	})
	return info, err
}

// ReadDir leaves out what may not be read.
func (c *confined) ReadDir(ctx context.Context, name string) (entries []fs.DirEntry, err error) {
	err = c.checked(ctx, name, false, func(box Sandbox, resolved string) (err error) {
		entries, err = box.ReadDir(ctx, resolved)
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return c.check(path.Join(resolved, e.Name()), false) != nil })
		return err
	})
	return entries, err
}

func (c *confined) Open(ctx context.Context, name string) (file io.ReadCloser, err error) {
	err = c.checked(ctx, name, false, func(box Sandbox, resolved string) (err error) {
		file, err = box.Open(ctx, resolved)
		return err
	})
	return file, err
}

func (c *confined) WriteFile(ctx context.Context, name string, data []byte) error {
	return c.checked(ctx, name, true, func(box Sandbox, resolved string) error { return box.WriteFile(ctx, resolved, data) })
}

func (c *confined) CreateTemp(ctx context.Context, pattern string) (w io.WriteCloser, name string, err error) {
	err = c.with(ctx, nil, func(box Sandbox) (err error) {
		w, name, err = box.CreateTemp(ctx, pattern)
		return err
	})
	return w, name, err
}
