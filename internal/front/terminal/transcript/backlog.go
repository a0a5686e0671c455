package transcript

import (
	"slices"

	"github.com/pith/pith/internal/feature"
)

// A gap is the place of a block that waits for a renderer's drawing. No line after it is final until it is filled.
type gap struct {
	// before holds the lines since the gap before, which have no blank line at their start yet.
	before passage
	// write adds the block to a transcript. With the zero drawing, it adds pith's own.
	write func(*Transcript, feature.Drawing)
	// standIn is shown while the block waits.
	standIn []string

	piece   feature.Piece
	drawing feature.Drawing
	// sent says that the renderer has the piece, and drawn that it has answered.
	sent, drawn bool
}

// passage is some lines, with the kinds of their first and last blocks.
type passage struct {
	lines       []string
	first, last kind
	// fold is as [Transcript.lastFold].
	fold int
}

// draw adds a block that the renderer may have a drawing for. If it has none for such a piece, the block is added at once.
func (t *Transcript) draw(piece feature.Piece, standIn []string, write func(*Transcript, feature.Drawing)) {
	if !t.draws(piece.Kind, piece.Name) {
		write(t, feature.Drawing{})
		return
	}
	before := t.cut()
	if len(t.gaps) == 0 {
		before.first = nothing // These lines go on from those that were taken, and have their blank line.
	}
	t.gaps = append(t.gaps, &gap{before: before, write: write, standIn: standIn, piece: piece})
	if t.reply != nil {
		t.reply.started = false
	}
}

// cut takes the lines out of the transcript, which then starts as if it were empty.
func (t *Transcript) cut() passage {
	p := passage{lines: t.lines, first: t.first, last: t.last, fold: t.lastFold}
	t.lines = nil
	t.first = nothing
	t.last = nothing
	t.lastFold = -1
	return p
}

// join adds a passage that was cut.
func (t *Transcript) join(p passage) {
	if p.first != nothing {
		t.open(p.first)
	}
	if p.fold >= 0 {
		t.lastFold = len(t.lines) + p.fold
	}
	t.lines = append(t.lines, p.lines...)
	if p.last != nothing {
		t.last = p.last
	}
}

// sendGaps hands the renderer all new gaps as one sheet, so that they share a deadline. Then is called when it has answered.
func (t *Transcript) sendGaps(then func()) {
	var gaps []*gap
	var pieces []feature.Piece
	for _, g := range t.gaps {
		if !g.sent {
			g.sent = true
			gaps = append(gaps, g)
			pieces = append(pieces, g.piece)
		}
	}
	if len(gaps) == 0 {
		return
	}
	t.request(t.sheet(pieces...), func(drawings []feature.Drawing) {
		for i, g := range gaps {
			g.drawing = drawings[i]
			g.drawn = true
		}
		then()
	})
}

// fillGaps writes the blocks that are drawn, up to the first that is not.
func (t *Transcript) fillGaps() {
	if len(t.gaps) == 0 {
		return
	}
	// A scratch transcript does the writing, since this one may be in the middle of a reply.
	scratch := t.blank()
	for len(t.gaps) > 0 && t.gaps[0].drawn {
		scratch.join(t.gaps[0].before)
		t.gaps[0].write(scratch, t.gaps[0].drawing)
		t.gaps = t.gaps[1:]
	}
	if len(t.gaps) > 0 {
		scratch.join(t.gaps[0].before)
		t.gaps[0].before = scratch.cut()
		t.gaps[0].before.first = nothing
		return
	}
	scratch.join(t.cut())
	t.lines = scratch.lines
	t.last = scratch.last
	t.lastFold = scratch.lastFold
}

// Flush stops waiting for the renderer, so that all lines so far are final.
func (t *Transcript) Flush() {
	for _, g := range t.gaps {
		g.sent = true
		g.drawn = true
	}
	t.fillGaps()
}

// waitingRows returns at most room of the last lines that are not final because of a gap.
func (t *Transcript) waitingRows(room int) []string {
	if len(t.gaps) == 0 {
		return nil
	}
	var rows []string
	prepend := func(lines []string) {
		if len(lines) > 0 && len(rows) < room {
			rows = slices.Concat([]string{""}, lines[max(len(lines)-room, 0):], rows)
		}
	}
	prepend(t.lines)
	for _, g := range slices.Backward(t.gaps) {
		prepend(g.standIn)
		prepend(g.before.lines)
	}
	return rows[min(max(len(rows)-room, 0), len(rows)):]
}
