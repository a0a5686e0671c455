package release

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxUnpacked is several times what the largest build takes.
const maxUnpacked = 8 << 30

// Unpack puts the files of a downloaded asset into an existing folder, without the one
// folder that llama.cpp's tar archives have at the top. Nothing is written outside dir, and no link leads out of it.
func Unpack(ctx context.Context, a Asset, archive, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := &unpacker{root: root, room: maxUnpacked}
	if strings.HasSuffix(a.Name, ".zip") {
		err = u.unzip(ctx, archive)
	} else {
		err = u.untar(ctx, archive)
	}
	if err != nil {
		return fmt.Errorf("cannot unpack %s: %w", a.Name, err)
	}
	return nil
}

type unpacker struct {
	root *os.Root
	// room is how many more bytes may be written.
	room int64
}

func (u *unpacker) untar(ctx context.Context, archive string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	stream, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	entries := tar.NewReader(stream)
	for ctx.Err() == nil {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := u.addFromTar(entry, entries); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (u *unpacker) addFromTar(entry *tar.Header, content io.Reader) error {
	if entry.Typeflag == tar.TypeDir || entry.Typeflag == tar.TypeXGlobalHeader {
		return nil
	}
	if err := checkInside(entry.Name); err != nil {
		return err
	}
	name := withoutTop(entry.Name)
	if err := u.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	switch entry.Typeflag {
	case tar.TypeReg:
		return u.write(name, entry.FileInfo().Mode(), content)
	case tar.TypeSymlink:
		if err := checkInside(entry.Linkname); err != nil {
			return err
		}
		return u.root.Symlink(entry.Linkname, name)
	case tar.TypeLink:
		if err := checkInside(entry.Linkname); err != nil {
			return err
		}
		return u.root.Link(withoutTop(entry.Linkname), name)
	}
	return fmt.Errorf("%q is neither a file nor a link", entry.Name)
}

func (u *unpacker) unzip(ctx context.Context, archive string) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	for _, entry := range entries.File {
		if err := errors.Join(ctx.Err(), u.addFromZip(entry)); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addFromZip(entry *zip.File) error {
	if entry.Mode().IsDir() {
		return nil
	}
	if !entry.Mode().IsRegular() {
		return fmt.Errorf("%q is not a file", entry.Name)
	}
	if err := checkInside(entry.Name); err != nil {
		return err
	}
	if err := u.root.MkdirAll(path.Dir(entry.Name), 0o700); err != nil {
		return err
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return u.write(entry.Name, entry.Mode(), content)
}

// write makes a private file, which keeps of its mode only whether it can be run.
func (u *unpacker) write(name string, mode fs.FileMode, content io.Reader) error {
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600|mode&0o100)
	if err != nil {
		return err
	}
	n, err := io.Copy(file, io.LimitReader(content, u.room))
	u.room -= n
	if err == nil && u.room == 0 {
		err = errors.New("it is far larger than any build of llama.cpp")
	}
	return errors.Join(err, file.Close())
}

// checkInside refuses every "..", since after a link even one that seems to stay inside may lead out.
func checkInside(name string) error {
	if !filepath.IsLocal(name) || slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "..") {
		return fmt.Errorf("%q leads out of its folder", name)
	}
	return nil
}

func withoutTop(name string) string {
	if _, rest, ok := strings.Cut(name, "/"); ok {
		return rest
	}
	return name
}
