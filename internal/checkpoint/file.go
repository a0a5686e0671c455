package checkpoint

import (
	"fmt"
	"os"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/tool/filediff"
)

// These say why the content of a change is not shown.
const (
	hiddenBinary  = "binary"
	hiddenIgnored = "ignored"
	hiddenLarge   = "too large to show"
	hiddenSecret  = "secret or unreadable"
	hiddenLost    = "no copy is left"
	hiddenTooMany = "not compared, since there are too many changes"
)

// quickBytes is how much content is compared for someone who has not asked for the whole diff.
const quickBytes = 8 << 20

// File is the change to one file.
type File struct {
	// Path is from the project's root. From is the earlier path of a file that was renamed.
	Path, From string
	// Hunks are those of a unified diff. There are none for a file that is binary, secret or large.
	Hunks string
	// Masked is set if the hunks have a mask in place of a secret.
	Masked bool

	name          string
	before, after state
	doubt         Doubt
	// hidden, if set, says why there are no hunks.
	hidden string
	// onlyLineEnds is set if the two contents differ in nothing but carriage returns.
	onlyLineEnds bool
	// items are those of the plan that takes the change back.
	items []*item
}

// Name returns the path as it is shown to the user.
func (f File) Name() string { return f.name }

// Skipped reports whether a quick comparison has stopped before this file, which then has no hunks.
func (f File) Skipped() bool { return f.hidden == hiddenTooMany }

// Uncertain reports whether the file has changed while a command ran, which need not be what changed it.
func (f File) Uncertain() bool { return f.doubt == MaybeOthers }

// Diff returns the change for the user to read.
func (f File) Diff() pith.FileDiff {
	return pith.FileDiff{Path: f.name, Note: f.note(), Patch: strings.ReplaceAll(f.Hunks, "\r\n", "\n")}
}

// note says what the hunks do not.
func (f File) note() string {
	var parts []string
	switch {
	case f.From != "":
		parts = append(parts, "renamed from "+shown(f.From))
	case !f.before.exists(), f.before.Kind == kindFolder && f.after.hasContent():
		parts = append(parts, "new")
	case !f.after.exists(), f.after.Kind == kindFolder && f.before.hasContent():
		parts = append(parts, "deleted")
	}
	if f.before.Kind == kindLink || f.after.Kind == kindLink {
		parts = append(parts, "link")
	}
	if f.before.Kind == kindFile && f.after.Kind == kindFile && f.before.Mode != f.after.Mode {
		parts = append(parts, fmt.Sprintf("mode %o to %o", f.before.Mode.Perm(), f.after.Mode.Perm()))
	}
	if f.onlyLineEnds {
		parts = append(parts, "line ends only")
	}
	if f.hidden != "" {
		parts = append(parts, f.hidden)
	}
	switch f.doubt {
	case BothChanged:
		parts = append(parts, "someone else changed it too")
	case MaybeOthers:
		parts = append(parts, "changed while a command ran")
	case OnlyCopy: // This matters only when the change is taken back.
	}
	return strings.Join(parts, ", ")
}

// comparer compares the contents of files, one after another.
type comparer struct {
	store *Store
	// mask, if set, is applied before the comparison, which could cut a secret apart.
	mask func(string) string
	// quick has it stop once it has read and written quickBytes, which spent counts.
	quick bool
	spent int
}

// compare fills in a file's hunks, or the reason why it has none.
func (c *comparer) compare(f *File) {
	for _, side := range []state{f.before, f.after} {
		switch {
		case side.Kind == kindIgnored:
			f.hidden = hiddenIgnored
		case side.Kind == kindSkipped && side.Size > MaxFile:
			f.hidden = hiddenLarge
		case side.Kind == kindSkipped:
			f.hidden = hiddenSecret
		}
	}
	if f.hidden != "" || f.before.Hash == f.after.Hash {
		return
	}
	if c.quick && c.spent >= quickBytes {
		f.hidden = hiddenTooMany
		return
	}
	before, hasBefore := c.store.contentOf(f.Path, f.before)
	after, hasAfter := c.store.contentOf(f.Path, f.after)
	switch {
	case !hasBefore || !hasAfter:
		f.hidden = hiddenLost
	case isBinary(before) || isBinary(after):
		f.hidden = hiddenBinary
	case c.mask != nil:
		f.compareMasked(before, after, c.mask)
	default:
		f.compareTexts(before, after)
	}
	c.spent += len(before) + len(after) + len(f.Hunks)
}

func (f *File) compareMasked(before, after string, mask func(string) string) {
	maskedBefore, maskedAfter, mayShow := filediff.Masked(before, after, mask)
	if !mayShow || (maskedBefore == maskedAfter && before != after) {
		f.hidden = filediff.ChangesSecret
		return
	}
	f.compareTexts(maskedBefore, maskedAfter)
	hasSecret := maskedBefore != before || maskedAfter != after
	f.Masked = hasSecret && filediff.CountMasks(f.Hunks) > 0
}

func (f *File) compareTexts(before, after string) {
	if f.changesKind() {
		f.Hunks = linediff.Hunks(before, "") + linediff.Hunks("", after)
		return
	}
	f.Hunks = linediff.Hunks(before, after)
	f.onlyLineEnds = f.Hunks != "" && strings.ReplaceAll(before, "\r\n", "\n") == strings.ReplaceAll(after, "\r\n", "\n")
}

// changesKind reports whether a file has become a link, or a link a file.
func (f File) changesKind() bool {
	return f.before.hasContent() && f.after.hasContent() && f.before.Kind != f.after.Kind
}

func isBinary(content string) bool { return strings.Contains(content, "\x00") }

// contentOf returns the content that a state names, from the store or else from the path. A state without content has "".
func (s *Store) contentOf(name string, wanted state) (content string, ok bool) {
	if !wanted.hasContent() {
		return "", true
	}
	if data, err := s.get(wanted.Hash); err == nil {
		return string(data), true
	}
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return "", false
	}
	defer root.Close()
	data, ok := readContent(root, name, wanted.Mode)
	return string(data), ok && hashOf(data) == wanted.Hash
}

// textOf is [Store.contentOf] for a state that must be a text file.
func (s *Store) textOf(name string, wanted state) (text string, ok bool) {
	text, ok = s.contentOf(name, wanted)
	return text, ok && wanted.Kind == kindFile && !isBinary(text)
}
