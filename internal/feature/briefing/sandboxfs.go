package briefing

import (
	"context"
	"io"
	"io/fs"

	"github.com/pith/pith/sandbox"
)

// sandboxFS shows a sandbox's working directory. Open is only for regular files.
type sandboxFS struct {
	ctx context.Context
	box sandbox.Sandbox
}

func (s sandboxFS) ReadDir(name string) ([]fs.DirEntry, error) { return s.box.ReadDir(s.ctx, name) }

func (s sandboxFS) Stat(name string) (fs.FileInfo, error) { return s.box.Stat(s.ctx, name) }

func (s sandboxFS) Open(name string) (fs.File, error) {
	reader, err := s.box.Open(s.ctx, name)
	if err != nil {
		return nil, err
	}
	return sandboxFile{ReadCloser: reader, fsys: s, name: name}, nil
}

type sandboxFile struct {
	io.ReadCloser
	fsys sandboxFS
	name string
}

func (f sandboxFile) Stat() (fs.FileInfo, error) { return f.fsys.Stat(f.name) }
