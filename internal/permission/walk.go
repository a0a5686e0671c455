package permission

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/tool/shell"
)

const (
	// searchTime bounds one search for barred files, and maxHits what it may find.
	searchTime = 20 * time.Second
	maxHits    = 2000
)

var errTooMany = errors.New("there are too many files to look at")

// hit is a barred file or folder, and the way by which a command comes to it.
type hit struct {
	shell.Entry
	file access.File
}

// walk is one search through folders of the sandbox.
type walk struct {
	*sieve
	trees shell.Trees
	// enough ends the search once there are that many hits.
	enough int
	hits   []hit
}

// folder is where a walk is. Its files are read at path, and judged as beneath as.
type folder struct {
	path    string
	as      access.File
	entry   shell.Entry
	suspect bool
	// links has the targets of the links that have led here.
	links []string
}

// from adds what is barred in a folder that a command calls root, without going into a barred folder.
func (w *walk) from(ctx context.Context, root, dir string, as access.File) error {
	info, err := w.Box.Stat(ctx, dir)
	if err != nil {
		return ctx.Err() // The command will find nothing there either.
	}
	entry := shell.Entry{Root: root, IsDir: info.IsDir(), IsFile: !info.IsDir()}
	if w.bars(as) {
		w.hits = append(w.hits, hit{entry, as})
		return nil
	}
	if !info.IsDir() {
		return nil
	}
	return w.enter(ctx, folder{path: dir, as: as, entry: entry, suspect: w.suspects(as.Named) || w.suspects(as.Real)})
}

func (w *walk) enter(ctx context.Context, in folder) error {
	if !w.trees.OpensLinks && !w.mayHold(in.as) {
		return nil
	}
	entries, _ := w.Box.ReadDir(ctx, in.path) // The command cannot read it either.
	for _, entry := range entries {
		if ctx.Err() != nil || len(w.hits) > maxHits {
			return errTooMany
		}
		if w.enough > 0 && len(w.hits) >= w.enough {
			return nil
		}
		if err := w.visit(ctx, in, entry); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return errTooMany
	}
	return nil
}

func (w *walk) visit(ctx context.Context, in folder, entry fs.DirEntry) error {
	name := entry.Name()
	isLink := entry.Type()&fs.ModeSymlink != 0
	suspect := in.suspect || w.suspects(name)
	followsLink := isLink && w.trees.OpensLinks
	if !suspect && !entry.IsDir() && !followsLink {
		return nil
	}
	next := folder{
		path: in.path + "/" + name,
		as:   access.File{Named: path.Join(in.as.Named, name), Real: path.Join(in.as.Real, name)},
		entry: shell.Entry{
			Root:   in.entry.Root,
			Path:   path.Join(in.entry.Path, name),
			IsDir:  entry.IsDir() || isLink,
			IsFile: !entry.IsDir(),
		},
		suspect: suspect,
		links:   in.links,
	}
	if w.skips(next.entry) {
		return nil
	}
	enters := entry.IsDir()
	if followsLink {
		next.as.Real = w.locate(next.path).Real
		next.suspect = suspect || w.suspects(next.as.Real)
		enters = w.trees.EntersLinks && !slices.Contains(in.links, next.as.Real)
		next.links = append(slices.Clip(in.links), next.as.Real)
	}
	if next.suspect && w.bars(next.as) {
		w.hits = append(w.hits, hit{next.entry, next.as})
		return nil
	}
	if !enters {
		return nil
	}
	return w.enter(ctx, next)
}

// skips reports whether the command leaves an entry out by itself.
func (w *walk) skips(e shell.Entry) bool {
	if e.IsFile && w.trees.SkipsOnlyFolders {
		return false
	}
	return slices.ContainsFunc(w.trees.Skips, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		byName, _ := path.Match(pattern, path.Base(e.Path))
		return byName || (!w.trees.SkipsOnlyFolders && pattern == e.String())
	})
}
