package guard

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// identity tells one file from every other that exists at the time.
type identity struct{ device, inode uint64 }

// status describes a file, and not what it links to.
type status struct {
	identity
	// changed is in nanoseconds. Unlike the time of modification, no command can set it.
	changed int64
	// kind is zero for a regular file.
	kind fs.FileMode
	// locked says that the file is a folder of the user's that they may not list.
	locked bool
}

// Within reports whether path is dir or lies beneath it. Both must be clean.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// upwards yields path and then each of its parents.
func upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && filepath.Dir(path) != path {
			path = filepath.Dir(path)
		}
	}
}

// joinUncleaned returns path, which starts at dir unless it is absolute. It leaves
// ".." for trace, since a link may come before it.
func joinUncleaned(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

const maxLinks = 40

// trace returns where an absolute path leads, whether or not anything is
// there, and the symbolic links on the way.
func trace(path string) (end string, links []string) {
	end = "/"
	rest := path
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(end, name)
		target, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			end = next
			continue
		}
		links = append(links, next)
		rest = target + "/" + rest
		if filepath.IsAbs(target) {
			end = "/"
		}
	}
	return end, links
}

func resolve(path string) string {
	end, _ := trace(path)
	return end
}

const maxSmallFile = 1 << 20

func readSmall(path string) (string, error) {
	data, err := readBounded(path, maxSmallFile)
	return string(data), err
}

// readBounded reads a regular file that is smaller than limit. A command may have replaced the file with a pipe, or an endless one.
func readBounded(path string, limit int) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(err, fs.ErrInvalid)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)))
	if len(data) == limit {
		return nil, fs.ErrInvalid
	}
	return data, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// foldersIn returns the whole paths of the folders in one, which need not exist.
func foldersIn(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// unlock gives the owner all rights to a folder, until relock is called. A
// command can take them away, to hide a file or to keep it in place.
func unlock(root *os.Root, name string) (relock func()) {
	info, err := root.Lstat(name)
	if err != nil || !info.IsDir() || info.Mode()&0o700 == 0o700 || root.Chmod(name, info.Mode()|0o700) != nil {
		return func() {}
	}
	return func() { _ = root.Chmod(name, info.Mode()) }
}

// removeAll also removes read-only folders, such as Go's module cache has.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	if root, err := os.OpenRoot(dir); err == nil {
		_ = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, _ error) error {
			unlock(root, name)
			return nil
		})
		_ = root.Close()
	}
	return os.RemoveAll(dir)
}
