package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pith/pith/internal/plain"
)

// Plan is the way from the files as they are to a checkpoint.
type Plan struct {
	store *Store
	// Now is the hash of the files as they are.
	Now     string
	changes []change
	// Skipped names the files that stay as they are, because they are no part of one of the two states.
	Skipped []string
}

// change has the zero entry on the side where there is nothing.
type change struct {
	path     string
	from, to entry
}

// Plan takes a snapshot, and compares it with a checkpoint's tree.
func (s *Store) Plan(ctx context.Context, tree string) (*Plan, error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	p := &Plan{store: s}
	if p.Now, err = s.snapshot(ctx); err != nil {
		return nil, err
	}
	return p, p.compare("", p.Now, tree)
}

func (p *Plan) compare(dir, from, to string) error {
	pairs := map[string][2]entry{}
	for side, hash := range []string{from, to} {
		entries, err := p.store.list(hash)
		if err != nil {
			return err
		}
		for _, e := range entries {
			pair := pairs[string(e.Name)]
			pair[side] = e
			pairs[string(e.Name)] = pair
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		if err := p.compareEntries(change{path.Join(dir, name), pairs[name][0], pairs[name][1]}); err != nil {
			return err
		}
	}
	return nil
}

// compareEntries lists a folder's removal after what is in it, and its making before.
func (p *Plan) compareEntries(c change) error {
	switch wasFolder, isFolder := c.from.Kind == kindFolder, c.to.Kind == kindFolder; {
	case c.from.leftOut() || c.to.leftOut():
		if c.from.Kind != kindIgnored && c.to.Kind != kindIgnored {
			p.Skipped = append(p.Skipped, c.path)
		}
	case wasFolder && isFolder:
		return p.compare(c.path, c.from.Hash, c.to.Hash)
	case wasFolder:
		err := p.compare(c.path, c.from.Hash, "")
		p.changes = append(p.changes, c)
		return err
	case isFolder:
		p.changes = append(p.changes, c)
		return p.compare(c.path, "", c.to.Hash)
	case c.from.Kind != c.to.Kind || c.from.Hash != c.to.Hash || c.from.Mode != c.to.Mode:
		p.changes = append(p.changes, c)
	}
	return nil
}

func (e entry) hasContent() bool { return e.Kind == kindFile || e.Kind == kindLink }

// Files counts the files that change.
func (p *Plan) Files() (n int) {
	for _, c := range p.changes {
		if c.from.hasContent() || c.to.hasContent() {
			n++
		}
	}
	return n
}

// Diff shows the changes, the first of them in full up to about that many lines.
func (p *Plan) Diff(lines int) string {
	const mostNamed = 50
	var b strings.Builder
	named := 0
	for _, c := range p.changes {
		if !c.from.hasContent() && !c.to.hasContent() {
			continue
		}
		if named++; named > mostNamed {
			b.WriteString("… and " + plain.Count(p.Files()-mostNamed, "more file") + "\n")
			break
		}
		diff := ""
		if from, to := p.content(c.from), p.content(c.to); lines > 0 && len(from)+len(to) < 512<<10 && !bytes.Contains(slices.Concat(from, to), []byte{0}) {
			diff = udiff.Unified(c.path+" (now)", c.path+" (then)", string(from), string(to))
		}
		if size := strings.Count(diff, "\n"); size == 0 || size > lines {
			diff = map[bool]string{true: "restore ", false: "remove "}[c.to.hasContent()] + c.path + "\n"
		}
		lines -= strings.Count(diff, "\n")
		b.WriteString(diff)
	}
	return b.String()
}

func (p *Plan) content(e entry) (data []byte) {
	if e.hasContent() {
		data, _ = p.store.get(e.Hash) // Apply says what is wrong
	}
	return data
}

// Apply changes the files. It starts only if it has all that it needs, and goes on past a file that fails.
func (p *Plan) Apply() error {
	for _, c := range p.changes {
		if c.to.hasContent() {
			if _, err := p.store.get(c.to.Hash); err != nil {
				return err
			}
		}
	}
	root, err := os.OpenRoot(p.store.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	for _, c := range p.changes {
		if err := p.apply(root, c); err != nil {
			errs = append(errs, fmt.Errorf("%s is not restored: %w", c.path, err))
		}
	}
	return errors.Join(errs[:min(len(errs), 10)]...)
}

func (p *Plan) apply(root *os.Root, c change) error {
	if c.from.Kind != "" && (c.from.Kind == kindFolder || !c.to.hasContent()) {
		err := root.Remove(c.path)
		if holdsMore := c.from.Kind == kindFolder && c.to.Kind == ""; err != nil && !holdsMore && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	switch c.to.Kind {
	case "":
		return nil
	case kindFolder:
		return root.MkdirAll(c.path, 0o777)
	}
	data, err := p.store.get(c.to.Hash)
	temporary := path.Join(path.Dir(c.path), ".pith-"+c.to.Hash[:16])
	if err == nil && c.to.Kind == kindLink {
		err = root.Symlink(string(data), temporary)
	} else if err == nil {
		err = errors.Join(root.WriteFile(temporary, data, 0o600), root.Chmod(temporary, c.to.Mode))
	}
	if err == nil {
		err = root.Rename(temporary, c.path)
	}
	if err != nil {
		_ = root.Remove(temporary) // it may never have been made
	}
	return err
}
