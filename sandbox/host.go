package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// HostOptions configure [NewHost].
type HostOptions struct {
	// Dir is the working directory; "" is this process's.
	Dir string
	// Shell runs scripts, given "-c" and the script; "" is bash, or sh where
	// there is no bash.
	Shell string
	// CommandPrefix is put before every script, on a line of its own.
	CommandPrefix string
	// Env holds the "NAME=value" pairs that commands get; nil is this process's.
	// Its HOME is what "~" means, and its TMPDIR holds the temporary files.
	Env []string
}

// NewHost returns the sandbox that confines nothing: this machine, with this
// process's rights.
func NewHost(options HostOptions) Sandbox {
	// Abs fails only if the process's own directory is gone, which each use of
	// the relative path then reports.
	if dir, err := filepath.Abs(options.Dir); err == nil {
		options.Dir = dir
	}
	options.Env = slices.Clone(options.Env)
	return &host{options: options}
}

type host struct {
	options HostOptions
	// started, if set, gets the process id of each shell, and sees to it that none outlives this process.
	started func(pid int)
}

var (
	errFolder     = errors.New("is a folder, not a file")
	errNotRegular = errors.New("is a pipe, socket or device, not a regular file")
)

func (h *host) Dir() string { return h.options.Dir }

func (h *host) Resolve(ctx context.Context, path string) (string, error) {
	path, err := h.absolute(ctx, path)
	if err != nil {
		return "", err
	}
	links := 0
	return followLinks(path, &links)
}

func (h *host) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	path, err := h.absolute(ctx, path)
	if err != nil {
		return nil, err
	}
	return os.Stat(path)
}

func (h *host) ReadDir(ctx context.Context, path string) ([]fs.DirEntry, error) {
	path, err := h.absolute(ctx, path)
	if err != nil {
		return nil, err
	}
	return os.ReadDir(path)
}

func (h *host) Open(ctx context.Context, path string) (io.ReadCloser, error) {
	path, err := h.absolute(ctx, path)
	if err != nil {
		return nil, err
	}
	// The check comes first because merely opening a device can act on it.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if err := checkRegular(info); err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (h *host) CreateTemp(_ context.Context, pattern string) (io.WriteCloser, string, error) {
	file, err := os.CreateTemp(h.getenv("TMPDIR"), pattern)
	if err != nil {
		return nil, "", err
	}
	return file, file.Name(), nil
}

// absolute starts every file operation: it fails if ctx has ended, and
// otherwise anchors path at the home folder or the working directory.
func (h *host) absolute(ctx context.Context, path string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	rest, hasTilde := strings.CutPrefix(path, "~")
	if hasTilde && (rest == "" || os.IsPathSeparator(rest[0])) {
		home := h.getenv(homeVariable)
		if home == "" {
			return "", fmt.Errorf("cannot expand %s: %s is not set; use an absolute path", path, homeVariable)
		}
		return filepath.Join(home, rest), nil
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path), nil
	}
	return filepath.Join(h.options.Dir, path), nil
}

func (h *host) getenv(name string) string {
	if h.options.Env == nil {
		return os.Getenv(name)
	}
	for _, pair := range slices.Backward(h.options.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

func checkRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errFolder
	case !info.Mode().IsRegular():
		return errNotRegular
	}
	return nil
}

// maxDanglingLinks ends a cycle of links that passes through a missing folder.
const maxDanglingLinks = 40

// followLinks is [filepath.EvalSymlinks] for a path whose end may be missing,
// or a link to something missing. It counts such links in *links.
func followLinks(path string, links *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	const separator = string(filepath.Separator)
	dir, name := filepath.Split(strings.TrimRight(path, separator))
	if name == "" {
		return "", err
	}
	dir, err = followLinks(dir, links)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, name)
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil //nolint:nilerr // Not a link, so this is the missing part.
	}
	*links++
	if *links > maxDanglingLinks {
		return "", &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
	}
	if !filepath.IsAbs(target) {
		// Join would drop "link/.." before the link is followed.
		target = dir + separator + target
	}
	return followLinks(target, links)
}
