package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrNotRegular is the error for reading or writing a pipe, socket or device.
var ErrNotRegular = errors.New("not a regular file")

// query runs a job of files.sh, which finds data, if not nil, in its .data file.
func (l *Link) query(ctx context.Context, data []byte, job ...string) (string, error) {
	c, err := l.newCall(ctx)
	if err != nil {
		return "", err
	}
	defer c.release()
	if data != nil {
		if err := c.upload(ctx, "data", data); err != nil {
			return "", err
		}
	}
	return c.ask(ctx, append([]string{"_answer"}, job...)...)
}

// ask starts a job and returns its first answer.
func (c *call) ask(ctx context.Context, job ...string) (string, error) {
	if err := c.start(ctx, job...); err != nil {
		return "", err
	}
	f, err := c.next(ctx)
	if f.kind == "fail" {
		err = failure(string(f.data))
	}
	return string(f.data), err
}

// failure turns a utility's error message into the error that it reports.
func failure(text string) error {
	text = strings.TrimSpace(text)
	reason := strings.ToLower(text[strings.LastIndex(text, ":")+1:])
	reason = strings.TrimSpace(reason)
	switch reason {
	case "":
		return errNoAnswer
	case "no such file or directory", "no such file", "directory nonexistent", "nonexistent directory":
		return syscall.ENOENT
	case "not a directory", "file exists":
		return syscall.ENOTDIR
	case "is a directory":
		return syscall.EISDIR
	case "not a regular file":
		return ErrNotRegular
	case "permission denied":
		return syscall.EACCES
	case "operation not permitted":
		return syscall.EPERM
	case "read-only file system":
		return syscall.EROFS
	case "no space left on device":
		return syscall.ENOSPC
	case "too many levels of symbolic links", "symbolic link loop":
		return syscall.ELOOP
	}
	return fmt.Errorf("%.300s", text)
}

// Resolve follows the symbolic links in the part of a path that exists. Like
// all paths of a link, it must be absolute and without NUL.
func (l *Link) Resolve(ctx context.Context, name string) (string, error) {
	return l.query(ctx, nil, "_resolve", name)
}

// Stat describes a file or, unless follow is set, a symbolic link.
func (l *Link) Stat(ctx context.Context, name string, follow bool) (fs.FileInfo, error) {
	option := ""
	if follow {
		option = "-L"
	}
	text, err := l.query(ctx, nil, "_stat", name, option)
	if err != nil {
		return nil, err
	}
	return readStat(path.Base(name), text)
}

// readStat reads a mode as ls shows it, a size and a time.
func readStat(base, text string) (fs.FileInfo, error) {
	info := fileInfo{name: base}
	mode := ""
	_, err := fmt.Sscan(text, &mode, &info.size, &info.seconds)
	if err != nil || len(mode) < len("-rwxrwxrwx") || info.size < 0 {
		return nil, fmt.Errorf("the far end describes the file as %.60q", text)
	}
	info.mode = fileType(mode[0]) | permissions(mode[1:10])
	return info, nil
}

// Entry is a name in a folder.
type Entry struct {
	Name string
	Type fs.FileMode
}

// List returns a folder's entries, sorted by name.
func (l *Link) List(ctx context.Context, name string) ([]Entry, error) {
	text, err := l.query(ctx, nil, "_list", name)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for item := range strings.SplitSeq(text, "/") {
		if len(item) > 1 {
			entries = append(entries, Entry{item[1:], fileType(item[0])})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

// Write replaces a file's content, making the file and its folders if need be.
func (l *Link) Write(ctx context.Context, name string, data []byte) error {
	if data == nil {
		data = []byte{}
	}
	_, err := l.query(ctx, data, "_write", name)
	return err
}

// Create makes an empty private file in Temp, and returns a writer that appends to it.
func (l *Link) Create(ctx context.Context, base string) (io.Writer, error) {
	_, err := l.query(ctx, nil, "_create", base)
	return appender{l, l.Temp + "/" + base}, err
}

type appender struct {
	link *Link
	name string
}

func (a appender) Write(data []byte) (int, error) {
	if _, err := a.link.query(context.Background(), data, "_append", a.name); err != nil {
		return 0, err
	}
	return len(data), nil
}

// OthersRun reports whether a container has a process that is not the link's.
func (l *Link) OthersRun(ctx context.Context) (bool, error) {
	text, err := l.query(ctx, nil, "_others")
	return text != "", err
}

// Read opens a regular file. Ctx bounds the reading too.
func (l *Link) Read(ctx context.Context, name string) (io.ReadCloser, error) {
	c, err := l.newCall(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := c.ask(ctx, "_read", name); err != nil {
		c.release()
		return nil, err
	}
	return &reader{ctx: ctx, call: c}, nil
}

type reader struct {
	ctx    context.Context
	call   *call
	unread []byte
	// err is set when the call is released.
	err error
}

func (r *reader) Read(buffer []byte) (int, error) {
	for len(r.unread) == 0 && r.err == nil {
		f, err := r.call.next(r.ctx)
		switch f.kind {
		case "out":
			r.unread = f.data
		case "ask":
			r.call.answer("out", true)
		case "end":
			r.finish(io.EOF)
		case "fail":
			r.finish(failure(string(f.data)))
		default:
			r.finish(err)
		}
	}
	if len(r.unread) == 0 {
		return 0, r.err
	}
	n := copy(buffer, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *reader) Close() error {
	r.unread = nil
	r.finish(fs.ErrClosed)
	return nil
}

func (r *reader) finish(err error) {
	if r.err == nil && err != nil {
		r.err = err
		r.call.release()
	}
}

// fileType and permissions read a mode as ls shows it.
func fileType(letter byte) fs.FileMode {
	switch letter {
	case '-':
		return 0
	case 'd':
		return fs.ModeDir
	case 'l':
		return fs.ModeSymlink
	case 'p':
		return fs.ModeNamedPipe
	case 's':
		return fs.ModeSocket
	case 'b':
		return fs.ModeDevice
	case 'c':
		return fs.ModeDevice | fs.ModeCharDevice
	}
	return fs.ModeIrregular
}

func permissions(letters string) (mode fs.FileMode) {
	// The owner, the group and the others each show one special bit in the place of their x.
	special := []fs.FileMode{fs.ModeSetuid, fs.ModeSetgid, fs.ModeSticky}
	for i, letter := range []byte(letters) {
		if letter >= 'a' {
			mode |= 0o400 >> i
		}
		if strings.IndexByte("sStT", letter) >= 0 {
			mode |= special[i/3]
		}
	}
	return mode
}

type fileInfo struct {
	name          string
	mode          fs.FileMode
	size, seconds int64
}

func (i fileInfo) Name() string       { return i.name }
func (i fileInfo) Size() int64        { return i.size }
func (i fileInfo) Mode() fs.FileMode  { return i.mode }
func (i fileInfo) ModTime() time.Time { return time.Unix(i.seconds, 0) }
func (i fileInfo) IsDir() bool        { return i.mode.IsDir() }
func (i fileInfo) Sys() any           { return nil }
