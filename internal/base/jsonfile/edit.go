package jsonfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"github.com/tailscale/hujson"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/textfile"
)

const (
	// lockName is not FILE.lock, which Pi needs for a lock of another kind.
	lockName    = ".pith.lock"
	lockTimeout = 10 * time.Second
	lockRetry   = 5 * time.Millisecond
	indentUnit  = "  "
)

// Set stores value under keyPath in the file at path, creating what is
// missing and keeping the rest of the text as it is. It holds a lock from
// reading to writing. Nothing is written if the file does not parse, or if
// check rejects the result.
func Set(path string, keyPath []string, value any, check func(*File) error) error {
	return update(path, keyPath, func(Value) any { return value }, check)
}

// Update is [Set] for a value that depends on the one that is there.
func Update(path string, keyPath []string, change func(old Value) any) error {
	return update(path, keyPath, change, (*File).Err)
}

func update(path string, keyPath []string, change func(Value) any, check func(*File) error) error {
	if len(keyPath) == 0 {
		return errors.New("no key to store the value under")
	}
	return edit(path, func(f *File) (*File, error) {
		encoded, err := jsonio.Marshal(change(f.at(keyPath)))
		if err := cmp.Or(err, f.err); err != nil {
			return nil, err
		}
		f, err = f.with(keyPath, string(encoded))
		if err != nil {
			return nil, err
		}
		return f, check(f)
	})
}

func (f *File) at(keyPath []string) Value {
	v := f.Root()
	for _, name := range keyPath {
		v = v.Get(name)
	}
	return v
}

// Delete removes the value under keyPath from the file at path, in the way of [Set].
func Delete(path string, keyPath ...string) error {
	return edit(path, func(f *File) (*File, error) {
		parent := f.at(keyPath[:len(keyPath)-1])
		name := keyPath[len(keyPath)-1]
		if !parent.IsObject() {
			return f, f.err
		}
		deleteMember(parent.node.Value.(*hujson.Object), name)
		return Parse(path, f.root.String())
	})
}

// edit locks the file at path, applies change, and writes the result with the line ends that the file had.
func edit(path string, change func(*File) (*File, error)) error {
	unlock, err := Lock(context.Background(), filepath.Join(filepath.Dir(path), lockName), lockTimeout)
	if err != nil {
		return err
	}
	defer unlock()

	old, err := textfile.ReadVerbatim(path)
	if err != nil && !textfile.Missing(err) {
		return err
	}
	f, err := Parse(path, textfile.UnixLines(old))
	if err != nil {
		return err
	}
	f, err = change(f)
	if err != nil {
		return err
	}
	text := f.text
	if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return maybe.WriteFile(linkTarget(path), []byte(text), 0o600)
}

// Tidy removes the lock that editing has left beside path, for a folder that is not pith's own.
func Tidy(path string) {
	_ = os.Remove(filepath.Join(filepath.Dir(path), lockName)) // A lock file that stays does no harm.
}

// Lock takes the lock at path, against other processes and this one.
func Lock(ctx context.Context, path string, timeout time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	lock := flock.New(path)
	_, err = lock.TryLockContext(ctx, lockRetry)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("another process holds %s: try again when it has finished", lock.Path())
	}
	return func() { _ = lock.Unlock() }, err
}

// linkTarget follows symlinks to the file to replace, which need not exist
// yet. The caller has opened path, so the links do not loop.
func linkTarget(path string) string {
	for {
		target, err := os.Readlink(path)
		if err != nil {
			return path
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return path
			}
			target = filepath.Join(dir, target)
		}
		path = target
	}
}

// with returns a copy of the file that has the JSON text encoded under keyPath.
func (f *File) with(keyPath []string, encoded string) (*File, error) {
	parent := f.Root()
	for i, name := range keyPath[:len(keyPath)-1] {
		parent = parent.Get(name)
		if parent.IsNull() && f.err == nil {
			grown, err := f.with(keyPath[:i+1], "{}")
			if err != nil {
				return nil, err
			}
			return grown.with(keyPath, encoded)
		}
	}
	name := keyPath[len(keyPath)-1]
	old := parent.Get(name).node
	switch {
	case f.err != nil:
		return nil, f.err
	case old != nil:
		return Parse(f.Path, f.text[:old.StartOffset]+keepComments(old, encoded)+f.text[old.EndOffset:])
	default:
		member := string(jsonio.MustMarshal(name)) + ": " + encoded
		return Parse(f.Path, appendMember(f.text, parent.node, member))
	}
}

// appendMember adds member to an object in text, after any comments, laid out
// like the member before it.
func appendMember(text string, object *hujson.Value, member string) string {
	brace := object.EndOffset - 1
	end := len(strings.TrimRight(text[:brace], " \t\n"))
	members := object.Value.(*hujson.Object).Members
	if len(members) == 0 {
		indent := lineIndent(text, object.StartOffset)
		return text[:end] + "\n" + indent + indentUnit + member + "\n" + indent + text[brace:]
	}

	last := members[len(members)-1]
	if strings.Contains(text[object.StartOffset:brace], "\n") {
		member = "\n" + lineIndent(text, last.Name.StartOffset) + member
	} else {
		member = " " + member
	}
	hasTrailingComma := last.Value.AfterExtra != nil
	if hasTrailingComma {
		return text[:end] + member + "," + text[end:]
	}
	return text[:last.Value.EndOffset] + "," + text[last.Value.EndOffset:end] + member + text[end:]
}

func lineIndent(text string, offset int) string {
	line := text[strings.LastIndexByte(text[:offset], '\n')+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
