package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/linediff"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/filediff"
	"github.com/pith/pith/internal/tool/output"
)

const (
	// maxShownPatch is the size of the longest diff that a question has for a file.
	maxShownPatch = 256 << 10
	// maxShownLine is the length from which nobody can find a change within a line, as in a minified file.
	maxShownLine = 2000
)

// FileDiff has the fields of the library's type of that name.
type FileDiff struct{ Path, Note, Patch string }

// Preview is what a question shows of the changes that a call would make.
type Preview struct {
	Diffs []FileDiff
	// Complete says that the Diffs show all, so that the call's arguments need not be shown too.
	Complete bool

	writes []write
}

func previewOf(ctx context.Context, writes []write) Preview {
	p := Preview{writes: writes, Complete: len(writes) > 0}
	for _, w := range writes {
		diff, complete := diffOf(ctx, w)
		diff.Path = plain.Visible(w.path)
		p.Diffs = append(p.Diffs, diff)
		p.Complete = p.Complete && complete
	}
	return p
}

// IsLike reports whether two previews show the same changes, if at other line numbers.
func (p Preview) IsLike(other Preview) bool {
	if !p.Complete || !other.Complete {
		return slices.Equal(p.writes, other.writes)
	}
	return slices.EqualFunc(p.Diffs, other.Diffs, func(a, b FileDiff) bool {
		return a.Path == b.Path && a.Note == b.Note && slices.Equal(filediff.Passages(a.Patch), filediff.Passages(b.Patch))
	})
}

// diffOf returns the note and the patch for a write, and reports whether those show all of it.
func diffOf(ctx context.Context, w write) (diff FileDiff, complete bool) {
	switch {
	case w.created && w.after == "":
		return FileDiff{Note: "new, empty"}, true
	case w.before == w.after:
		return FileDiff{Note: "unchanged"}, true
	case strings.Contains(w.before, "\x00"):
		return FileDiff{Note: "binary"}, false
	}
	before, after, ok := masked(ctx, w)
	if !ok {
		return FileDiff{Note: filediff.ChangesSecret}, false
	}
	var notes []string
	if w.created {
		notes = append(notes, "new")
	}
	if hasOnlyCRLF(before) && hasOnlyCRLF(after) {
		before = strings.ReplaceAll(before, "\r\n", "\n")
		after = strings.ReplaceAll(after, "\r\n", "\n")
	}
	patch, cut := shorten(linediff.Hunks(before, after))
	if cut {
		notes = append(notes, "too long to show whole")
	}
	return FileDiff{Note: strings.Join(notes, ", "), Patch: plain.Visible(patch)}, !cut && patch != ""
}

func masked(ctx context.Context, w write) (before, after string, ok bool) {
	view, inSession := callctx.ConversationFrom(ctx)
	if !inSession {
		return w.before, w.after, true
	}
	return filediff.Masked(w.before, w.after, view.Mask)
}

// hasOnlyCRLF reports whether no line of a text ends in another way. In any other text, a diff must show the endings.
func hasOnlyCRLF(text string) bool { return strings.Count(text, "\r\n") == strings.Count(text, "\n") }

// shorten cuts a patch that is too long, and the long lines that are in the file now. It reports whether some of the change is left out.
func shorten(patch string) (short string, cut bool) {
	var kept strings.Builder
	// replacesLong says that the lines being added take the place of a long one.
	replacesLong := false
	for line := range strings.Lines(patch) {
		isLong := len(line) > maxShownLine
		switch line[0] {
		case '-':
			replacesLong = replacesLong || isLong
		case ' ', '@':
			replacesLong = false
		}
		if isLong && (line[0] != '+' || replacesLong) {
			cut = cut || line[0] != ' '
			line = output.Prefix(line, maxShownLine) + "…\n"
		}
		if kept.Len()+len(line) > maxShownPatch {
			return kept.String(), true
		}
		kept.WriteString(line)
	}
	return kept.String(), cut
}
