// Package ignore lists and walks a sandbox's folders, and marks what git would
// ignore there.
//
// The folder that a caller names is never hidden from it: rules that ignore the
// folder, or everything in it, are set aside.
package ignore

import (
	"context"
	"io/fs"
	"iter"
	"slices"

	"github.com/pith/pith/sandbox"
)

// Entry is a file, folder or link.
type Entry struct {
	fs.DirEntry
	// Path leads from the folder that was named to the entry, with slashes.
	Path    string
	Ignored bool
}

// List returns the entries of a folder, sorted by name. It marks .git as
// ignored.
func List(ctx context.Context, box sandbox.Sandbox, dir string) ([]Entry, error) {
	root, err := openRoot(ctx, box, dir)
	return root.entries, err
}

// Walk yields everything under dir except .git: depth first, sorted by name. An
// ignored folder is yielded but not entered, and links are not followed.
//
// A folder that cannot be read is yielded a second time with the error, and the
// walk goes on. An error with a zero Entry ends the walk: dir itself could not
// be read, or ctx ended.
func Walk(ctx context.Context, box sandbox.Sandbox, dir string) iter.Seq2[Entry, error] {
	return WalkInto(ctx, box, dir, func(folder Entry) bool { return !folder.Ignored })
}

// WalkInto is [Walk] for a caller that decides which folders are entered.
func WalkInto(ctx context.Context, box sandbox.Sandbox, dir string, enters func(Entry) bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		root, err := openRoot(ctx, box, dir)
		if err != nil {
			yield(Entry{}, err)
			return
		}
		root.walk(ctx, box, enters, yield)
	}
}

// folder is a listing, with the rules that hold in it.
type folder struct {
	place   place
	rules   *rules
	entries []Entry
}

func openRoot(ctx context.Context, box sandbox.Sandbox, dir string) (folder, error) {
	resolved, err := box.Resolve(ctx, dir)
	if err != nil {
		return folder{}, err
	}
	at := placeOf(resolved)
	root, err := open(ctx, box, at, "", inheritedRules(ctx, box, at))
	if !slices.ContainsFunc(root.entries, func(e Entry) bool { return !e.Ignored }) {
		root.rules = nil
		root.mark()
	}
	return root, err
}

// open lists the folder at a place; prefix starts the paths of its entries.
func open(ctx context.Context, box sandbox.Sandbox, at place, prefix string, inherited *rules) (folder, error) {
	listing, err := box.ReadDir(ctx, at.String())
	if err != nil {
		return folder{}, err
	}
	f := folder{place: at, rules: inherited, entries: make([]Entry, len(listing))}
	hasRules := false
	for i, entry := range listing {
		f.entries[i] = Entry{DirEntry: entry, Path: prefix + entry.Name()}
		hasRules = hasRules || entry.Name() == ignoreFile && entry.Type().IsRegular()
		if entry.Name() == gitFolder {
			// An outer repository's rules stop at an inner one.
			f.rules = repositoryRules(ctx, box, at)
		}
	}
	if hasRules {
		f.rules = f.rules.with(readText(ctx, box, at.String()+ignoreFile), at)
	}
	f.mark()
	return f, nil
}

func (f *folder) mark() {
	child := f.place.child("")
	for i, entry := range f.entries {
		child[len(f.place)] = entry.Name()
		f.entries[i].Ignored = entry.Name() == gitFolder || f.rules.ignores(child, entry.IsDir())
	}
}

// walk reports whether to go on.
func (f *folder) walk(ctx context.Context, box sandbox.Sandbox, enters func(Entry) bool, yield func(Entry, error) bool) bool {
	for _, entry := range f.entries {
		if entry.Name() == gitFolder {
			continue
		}
		if !yield(entry, nil) {
			return false
		}
		var child folder
		var err error
		if entry.IsDir() && enters(entry) {
			child, err = open(ctx, box, f.place.child(entry.Name()), entry.Path+"/", f.rules)
		}
		if ctx.Err() != nil {
			yield(Entry{}, ctx.Err())
			return false
		}
		if err != nil && !yield(entry, err) || !child.walk(ctx, box, enters, yield) {
			return false
		}
	}
	return true
}
