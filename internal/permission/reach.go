package permission

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/shell"
	"github.com/pith/pith/sandbox"
)

// maxPatch bounds how much of a patch is read for the names of its files.
const maxPatch = 16 << 20

// addReach adds the barred files that a command would come to without naming them. Those that
// it would only show are left to [guarded.Run], if it can be told to leave them out.
func (r *scriptReader) addReach(c shell.Command) {
	ctx, cancel := context.WithTimeout(r.Ctx, searchTime)
	defer cancel()
	canLeaveOut := c.CanExclude() && (r.dirs != nil || c.Program() == "git")
	for _, kind := range []access.Kind{access.Deny, access.Ask} {
		if s := r.newSieve(access.Edit, kind); s != nil {
			hits, err := r.changed(ctx, s, c)
			r.addHits(access.Edit, c, hits, err)
		}
		if canLeaveOut {
			continue
		}
		if s := r.newSieve(access.Read, kind); s != nil {
			hits, err := r.shown(ctx, s, c, 1)
			r.addHits(access.Read, c, hits, err)
		}
	}
}

func (r *scriptReader) addHits(tool string, c shell.Command, hits []hit, err error) {
	use := dialect.Use{Name: tool}
	if len(hits) > 0 {
		detail := c.Program() + " would reach " + path.Clean(hits[0].String())
		r.found = append(r.found, act{use: use, file: &hits[0].file, implied: true, detail: detail})
	} else if err != nil {
		r.found = append(r.found, act{
			use:     use,
			implied: true,
			unknown: "which files " + c.Program() + " reaches cannot be told: " + err.Error(),
		})
	}
}

// shown returns the barred files and folders whose content a command would show or copy. It may stop at enough, unless that is 0.
func (r *scriptReader) shown(ctx context.Context, s *sieve, c shell.Command, enough int) ([]hit, error) {
	if git, ok := r.showingGit(c); ok {
		return r.shownByGit(ctx, s, git)
	}
	w := &walk{sieve: s, trees: c.Trees(), enough: enough}
	roots := w.trees.Reads
	if slices.ContainsFunc(roots, c.IsSupplied) && c.CanExclude() { // All that it is given lies beneath the supplier's folders.
		roots = slices.DeleteFunc(slices.Clone(roots), c.IsSupplied)
		roots = append(roots, r.expanded(*c.Supplier).Trees().Reads...)
	}
	err := r.walkAll(ctx, w, c, roots)
	return w.hits, err
}

// changed returns a barred file that a command would change, if there is one.
func (r *scriptReader) changed(ctx context.Context, s *sieve, c shell.Command) ([]hit, error) {
	if named, ok := c.Patches(); ok {
		return r.patched(ctx, s, named), nil
	}
	if git, ok := c.Git(); ok {
		return r.changedByGit(ctx, s, git)
	}
	w := &walk{sieve: s, trees: shell.Trees{Skips: c.Trees().Skips}, enough: 1}
	_, writes := c.Files()
	var err error
	switch {
	case c.Deletes():
		err = r.walkFound(ctx, w, c, false)
	case slices.ContainsFunc(writes, c.IsSupplied) && !slices.ContainsFunc(c.Trees().Writes, c.IsSupplied):
		err = r.walkFound(ctx, w, *c.Supplier, false)
	}
	if err == nil {
		err = r.walkAll(ctx, w, c, c.Trees().Writes)
	}
	for _, transfer := range c.Transfers() {
		if err == nil {
			err = r.walkLanding(ctx, w, transfer)
		}
	}
	return w.hits, err
}

// unknownError names what only the running script can tell.
type unknownError string

func (e unknownError) Error() string { return string(e) + " is not known before it runs" }

const errUnknownDir = unknownError("its working directory")

// walkAll searches each of a command's folders, wherever the command may be.
func (r *scriptReader) walkAll(ctx context.Context, w *walk, c shell.Command, roots []shell.Word) (failure error) {
	for _, root := range roots {
		var err error
		switch {
		case c.IsSupplied(root):
			err = r.walkFound(ctx, w, *c.Supplier, true)
		case !root.Known:
			err = unknownError(root.Text)
		case r.dirsFor(root) == nil:
			err = errUnknownDir
		default:
			err = r.walkRoot(ctx, w, root)
		}
		if failure == nil {
			failure = err
		}
	}
	return failure
}

func (r *scriptReader) walkRoot(ctx context.Context, w *walk, root shell.Word) error {
	for _, dir := range r.dirsFor(root) {
		name := r.physical(joined(dir, root.Text))
		if err := w.from(ctx, root.Text, name, r.locate(name)); err != nil {
			return err
		}
	}
	return nil
}

// walkFound looks at the files that a command such as find comes up with, and with deep also at what they hold.
func (r *scriptReader) walkFound(ctx context.Context, w *walk, finder shell.Command, deep bool) error {
	listing, roots := r.expanded(finder).Listing()
	if listing == nil {
		return r.walkAll(ctx, w, shell.Command{}, roots)
	}
	if r.dirs == nil {
		return errUnknownDir
	}
	for _, dir := range r.dirs {
		names, err := r.list(ctx, dir, listing)
		if err != nil {
			return err
		}
		for _, name := range names {
			if len(w.hits) > 0 {
				return nil
			}
			found := joined(dir, name)
			if !deep {
				w.check(name, found)
				continue
			}
			if err := w.from(ctx, name, found, r.locate(found)); err != nil {
				return errTooMany
			}
		}
	}
	return nil
}

// check adds a file if it is barred. Only its folder is followed through links, which is quick for many files of one folder.
func (w *walk) check(shown, name string) {
	if !path.IsAbs(name) {
		name = dialect.Absolute(w.Ctx, w.Box, name)
	}
	dir, base := path.Split(strings.TrimSuffix(name, "/"))
	f := access.File{Named: w.inProject(path.Clean(name)), Real: w.inProject(path.Join(w.Resolve(dir), base))}
	if (w.suspects(f.Named) || w.suspects(f.Real)) && w.bars(f) {
		w.hits = append(w.hits, hit{shell.Entry{Root: shown}, f})
	}
}

// walkLanding judges the files of a folder by the paths that they will have once it is copied or moved.
func (r *scriptReader) walkLanding(ctx context.Context, w *walk, t shell.Transfer) error {
	if !t.Source.Known || !t.Target.Known {
		return nil // The files that it names are not known either, which is enough for a question.
	}
	for _, dir := range r.dirs {
		target := t.Target.Text
		if !t.Merges && r.isFolder(ctx, joined(dir, target)) {
			target += "/" + path.Base(t.Source.Text)
		}
		landing := r.locate(r.physical(joined(dir, target)))
		if err := w.from(ctx, target, r.physical(joined(dir, t.Source.Text)), landing); err != nil {
			return err
		}
	}
	return nil
}

// patched returns the barred files that a patch names, whether that is in the script or in a file which the script reads.
func (r *scriptReader) patched(ctx context.Context, s *sieve, named []shell.Word) []hit {
	w := &walk{sieve: s}
	for _, dir := range r.dirs {
		files := append(shell.PatchedFiles(r.source), named...)
		for _, patch := range slices.Concat(named, r.redirected) {
			if content, err := r.Box.Open(ctx, joined(dir, patch.Text)); err == nil {
				text, _ := io.ReadAll(io.LimitReader(content, maxPatch)) // The command can read no more of it.
				_ = content.Close()
				files = append(files, shell.PatchedFiles(string(text))...)
			}
		}
		for _, file := range files {
			w.check(file.Text, joined(dir, file.Text))
		}
	}
	return w.hits
}

// list runs a command that changes nothing, and returns the names that it prints with a NUL after each.
// It does not mind if the command fails, since the one that it stands for would fail too.
func (r *scriptReader) list(ctx context.Context, dir string, command []string) ([]string, error) {
	var out bytes.Buffer
	// The first NUL ends whatever the shell prints as it starts.
	script := `printf '\0'; cd -- ` + words.Quote(r.Resolve(dir)) + " && " + words.Quote(command...)
	if _, err := r.Box.Run(ctx, sandbox.Command{Script: script, Stdout: &out}); err != nil {
		if ctx.Err() != nil {
			return nil, errTooMany
		}
		return nil, err
	}
	_, names, _ := strings.Cut(out.String(), "\x00")
	return strings.FieldsFunc(names, func(r rune) bool { return r == 0 }), nil
}
