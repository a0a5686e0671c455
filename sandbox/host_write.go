package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

var (
	errReadOnly = fmt.Errorf("the file is read-only: %w", fs.ErrPermission)
	// errCannotReplace means that a new file cannot stand in for the old one,
	// which is untouched.
	errCannotReplace = errors.New("cannot replace the file")
)

func (h *host) WriteFile(ctx context.Context, path string, data []byte) error {
	path, err := h.Resolve(ctx, path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = create(path, data)
	case err == nil:
		err = overwrite(path, info, data)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp, err := createBeside(path, 0o666)
	if err != nil {
		return err
	}
	if err := fill(temp, data); err != nil {
		return errors.Join(withoutPath(err), os.Remove(temp.Name()))
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return errors.Join(err, os.Remove(temp.Name()))
	}
	return nil
}

// overwrite replaces the file in one step if it can, so that a crash or a full
// disk leaves the old content, and otherwise writes in place.
func overwrite(path string, info fs.FileInfo, data []byte) error {
	if err := checkRegular(info); err != nil {
		return err
	}
	if info.Mode()&0o222 == 0 {
		return errReadOnly
	}
	// A rename needs no right to write the file, so opening it is the check.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return withoutPath(err)
	}
	if replaceable(info) {
		if err := replace(path, info, data); !errors.Is(err, errCannotReplace) {
			return errors.Join(err, file.Close())
		}
	}
	if err := grow(file, info.Size(), data); err != nil {
		return errors.Join(withoutPath(err), file.Close())
	}
	return withoutPath(fill(file, data))
}

// grow adds the part of data that lies past the file's end, or nothing. A disk
// that is too full then shows before any old byte has changed.
func grow(file *os.File, size int64, data []byte) error {
	if int64(len(data)) <= size {
		return nil
	}
	if _, err := file.WriteAt(data[size:], size); err != nil {
		// If the truncation fails too, the first error is still the one to report.
		_ = file.Truncate(size)
		return err
	}
	return nil
}

func replace(path string, info fs.FileInfo, data []byte) error {
	temp, err := createBeside(path, 0o600)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return errCannotReplace
	}
	if err != nil {
		return err
	}
	if err := fill(temp, data); err != nil {
		return errors.Join(withoutPath(err), os.Remove(temp.Name()))
	}
	// The rename fails for a file that is a mount point, as in a container.
	if copyAttributes(temp.Name(), path, info) != nil || os.Rename(temp.Name(), path) != nil {
		return errors.Join(errCannotReplace, os.Remove(temp.Name()))
	}
	return nil
}

// createBeside makes a temporary file in path's folder. Unlike
// [os.CreateTemp] it takes a mode, to which the umask applies.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	name := filepath.Join(filepath.Dir(path), ".pith-"+rand.Text())
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	return file, withoutPath(err)
}

// fill makes data the file's whole content, and closes it.
func fill(file *os.File, data []byte) error {
	_, err := file.Write(data)
	if err == nil {
		err = file.Truncate(int64(len(data)))
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// withoutPath keeps only the cause, since the name of a temporary file would
// mislead the reader.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
