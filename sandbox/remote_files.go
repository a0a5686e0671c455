package sandbox

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/pith/pith/sandbox/internal/link"
)

// tempBuffer is how much a temporary file takes for each round trip.
const tempBuffer = 256 << 10

// onFile does something to the absolute form of a path. All such things are safe
// to repeat, so a link that drops meanwhile gets a second try.
func onFile[T any](ctx context.Context, r *remote, op, name string, do func(*link.Link, string) (T, error)) (result T, err error) {
	var absolute string
	for range 2 {
		l, connectErr := r.connect(ctx)
		if connectErr != nil {
			return result, connectErr
		}
		absolute, err = expandHome(l, name)
		if err != nil {
			return result, err
		}
		if !path.IsAbs(absolute) {
			absolute = r.dir + "/" + absolute
		}
		absolute = path.Clean(absolute)
		if strings.Contains(absolute, "\x00") {
			err = syscall.EINVAL
		} else {
			result, err = do(l, absolute)
		}
		if !errors.Is(err, link.ErrDropped) {
			break
		}
	}
	switch {
	case err == nil:
		return result, nil
	case errors.Is(err, syscall.EISDIR):
		err = errFolder
	case errors.Is(err, link.ErrNotRegular):
		err = errNotRegular
	}
	var none T
	return none, &fs.PathError{Op: op, Path: absolute, Err: err}
}

func expandHome(l *link.Link, name string) (string, error) {
	switch {
	case name != "~" && !strings.HasPrefix(name, "~/"):
		return name, nil
	case l.Home == "":
		return "", fmt.Errorf("cannot expand %s: HOME is not set; use an absolute path", name)
	}
	return l.Home + name[1:], nil
}

func (r *remote) Resolve(ctx context.Context, name string) (string, error) {
	return onFile(ctx, r, "resolve", name, func(l *link.Link, name string) (string, error) { return l.Resolve(ctx, name) })
}

func (r *remote) Stat(ctx context.Context, name string) (fs.FileInfo, error) {
	return onFile(ctx, r, "stat", name, func(l *link.Link, name string) (fs.FileInfo, error) { return l.Stat(ctx, name, true) })
}

func (r *remote) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return onFile(ctx, r, "open", name, func(l *link.Link, name string) (io.ReadCloser, error) { return l.Read(ctx, name) })
}

func (r *remote) WriteFile(ctx context.Context, name string, data []byte) error {
	_, err := onFile(ctx, r, "write", name, func(l *link.Link, name string) (any, error) { return nil, l.Write(ctx, name, data) })
	return err
}

func (r *remote) ReadDir(ctx context.Context, name string) ([]fs.DirEntry, error) {
	return onFile(ctx, r, "open", name, func(l *link.Link, name string) ([]fs.DirEntry, error) {
		listed, err := l.List(ctx, name)
		entries := make([]fs.DirEntry, len(listed))
		for i, entry := range listed {
			entries[i] = remoteEntry{entry, l, name}
		}
		return entries, err
	})
}

type remoteEntry struct {
	entry link.Entry
	link  *link.Link
	dir   string
}

func (e remoteEntry) Name() string      { return e.entry.Name }
func (e remoteEntry) IsDir() bool       { return e.entry.Type.IsDir() }
func (e remoteEntry) Type() fs.FileMode { return e.entry.Type }

func (e remoteEntry) Info() (fs.FileInfo, error) {
	return e.link.Stat(context.Background(), path.Join(e.dir, e.entry.Name), false)
}

func (r *remote) CreateTemp(ctx context.Context, pattern string) (io.WriteCloser, string, error) {
	if strings.ContainsAny(pattern, "/\x00") {
		return nil, "", fmt.Errorf("the pattern %q for a temporary file holds a path separator or NUL", pattern)
	}
	l, err := r.connect(ctx)
	if err != nil {
		return nil, "", err
	}
	prefix := pattern
	suffix := ""
	if i := strings.LastIndex(pattern, "*"); i >= 0 {
		prefix = pattern[:i]
		suffix = pattern[i+1:]
	}
	base := prefix + rand.Text()[:10] + suffix
	w, err := l.Create(ctx, base)
	if err != nil {
		return nil, "", &fs.PathError{Op: "create", Path: l.Temp + "/" + base, Err: err}
	}
	return flusher{bufio.NewWriterSize(w, tempBuffer)}, l.Temp + "/" + base, nil
}

type flusher struct{ *bufio.Writer }

func (f flusher) Close() error { return f.Flush() }
