package testguard

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/pith/pith/internal/base/testfile"
	"github.com/pith/pith/internal/base/vendored"
	"github.com/pith/pith/internal/sandbox/ignore"
)

const (
	// maxEntries is the size of the largest project that is scanned.
	maxEntries = 200_000
	// A file over maxFileBytes is known only by its size and time. One beyond maxHeldBytes in all is known only by its hash.
	maxFileBytes = 2 << 20
	maxHeldBytes = 64 << 20
)

// executableMark ends the sum of a file that can be run.
const executableMark = "x"

// file is the state of a guarded file. The zero value stands for one that does not exist. The fields are stored.
type file struct {
	// Sum identifies the guarded part. It is "" if the file has no such part.
	Sum  string      `json:"sum,omitzero"`
	Role role        `json:"role,omitzero"`
	Mode fs.FileMode `json:"mode,omitzero"`
	// Content is the whole file, if Held is set.
	Content []byte `json:"content,omitzero"`
	Held    bool   `json:"held,omitzero"`

	// stamp changes with nearly every write, and spares reading a file again.
	stamp string
}

func (f file) exists() bool { return f.Sum != "" }

// snapshot has the guarded files by their path from the root, or by their full path if they lie outside it.
type snapshot map[string]file

// enters reports whether a folder may hold the project's own tests.
func enters(folder ignore.Entry) bool {
	if vendored.IsFolder(folder.Name()) || holdsOutput(folder.Name()) {
		return false
	}
	return !folder.Ignored || testfile.IsFolder(folder.Name())
}

// scanner reads one snapshot.
type scanner struct {
	*Guard
	found snapshot
	// thorough has each file read again, even if its size and time are the same.
	thorough bool
	held     int
}

// scan returns the guarded files as they are now. One that cannot be read counts as missing.
func (g *Guard) scan(ctx context.Context, thorough bool) (snapshot, error) {
	s := &scanner{Guard: g, found: snapshot{}, thorough: thorough}
	entries := 0
	for entry, err := range ignore.WalkInto(ctx, g.Sandbox, g.Root, enters) {
		entries++
		switch {
		case err != nil && entry.DirEntry == nil:
			return nil, err
		case entries > maxEntries:
			return nil, fmt.Errorf("%s has over %d files", g.Root, maxEntries)
		case err != nil, entry.IsDir():
			continue
		}
		r := roleOf(entry.Path)
		mayBeOutput := entry.Ignored && r == testFile && !testfile.HasName(entry.Name())
		if r != unguarded && !mayBeOutput {
			s.add(ctx, entry.Path, r)
		}
	}
	// A file stays guarded if a new ignore rule hides it from the walk.
	for name, before := range g.seen {
		s.add(ctx, name, before.Role)
	}
	for name, change := range g.changes {
		s.add(ctx, name, change.Original.Role)
	}
	for name, m := range g.mentions {
		s.addMentioned(ctx, name, m)
	}
	return s.found, ctx.Err()
}

// addMentioned guards a file that the command names, if it is a part of the check.
func (s *scanner) addMentioned(ctx context.Context, name string, m mention) {
	if _, known := s.found[name]; known {
		return
	}
	s.add(ctx, name, control)
	f := s.found[name]
	// A program that has become more like a check since the first scan is still the program under test.
	if f.exists() && (s.underTest[name] || !f.Held || !m.isPartOfCheck(name, string(f.Content))) {
		s.underTest[name] = true
		delete(s.found, name)
	}
}

func (s *scanner) add(ctx context.Context, name string, r role) {
	if _, known := s.found[name]; known || r == unguarded {
		return
	}
	info, err := s.Sandbox.Stat(ctx, s.pathOf(name))
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	stamp := fmt.Sprint(info.Size(), info.ModTime().UnixNano(), info.Mode())
	f := s.seen[name]
	if f.stamp != stamp || s.thorough {
		f, err = s.read(ctx, name, r, info)
		if err != nil {
			return
		}
		f.stamp = stamp
	}
	if s.held+len(f.Content) > maxHeldBytes {
		f.Content = nil
		f.Held = false
	}
	s.held += len(f.Content)
	s.found[name] = f
}

func (s *scanner) read(ctx context.Context, name string, r role, info fs.FileInfo) (file, error) {
	f := file{Role: r, Mode: info.Mode().Perm()}
	if info.Size() > maxFileBytes {
		f.Sum = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		return f, nil
	}
	content, err := s.readFile(ctx, name)
	if err != nil {
		return file{}, err
	}
	part := guardedPart(name, r, string(content))
	if part == "" && (r == manifest || r == inlineTests) {
		if r == manifest {
			f.Content = content
			f.Held = true
		}
		return f, nil
	}
	sum := sha256.Sum256([]byte(part))
	f.Sum = hex.EncodeToString(sum[:])
	if isExecutable := f.Mode&0o100 != 0; isExecutable { // A runner may pass over a script that is not.
		f.Sum += executableMark
	}
	f.Content = content
	f.Held = true
	return f, nil
}

func (g *Guard) readFile(ctx context.Context, name string) ([]byte, error) {
	reader, err := g.Sandbox.Open(ctx, g.pathOf(name))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(io.LimitReader(reader, maxFileBytes))
}

// pathOf returns the path by which the sandbox knows a file of a snapshot.
func (g *Guard) pathOf(name string) string {
	if isOutside(name) {
		return name
	}
	return path.Join(g.Root, name)
}
