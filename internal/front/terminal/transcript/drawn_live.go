package transcript

import (
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/markdown"
	"github.com/pith/pith/internal/front/terminal/theme"
)

const (
	// redrawGap is the least time between two drawings of something that is changing.
	redrawGap = 50 * time.Millisecond
	// patience is how long a live drawing may take before pith's own stands in for it.
	patience = 300 * time.Millisecond
)

// liveDrawing follows something that is changing. The renderer has at most one version of it at a time.
type liveDrawing struct {
	feature.Drawing
	// askedAt is when the renderer got the version that it is drawing, or zero.
	askedAt time.Time
	// answeredAt is when the latest drawing came, and width is what that was drawn for.
	answeredAt time.Time
	width      int
	// stale says that there is a newer version than the renderer has, and ended that none is to be drawn any more.
	stale, ended bool
}

func (l *liveDrawing) isLate() bool { return !l.askedAt.IsZero() && time.Since(l.askedAt) > patience }

// refresh has the latest version drawn, as soon as the renderer is done with the one before.
func (t *Transcript) refresh(l *liveDrawing, latest func() feature.Piece) {
	l.stale = true
	if !l.askedAt.IsZero() || l.ended || t.drawer == nil {
		return
	}
	l.askedAt = time.Now()
	if wait := redrawGap - time.Since(l.answeredAt); wait > 0 {
		t.drawer.spawn(func() func() {
			time.Sleep(wait)
			return func() {
				l.askedAt = time.Time{}
				t.refresh(l, latest)
			}
		})
		return
	}
	sheet := t.sheet(latest())
	sheet.Live = true
	l.stale = false
	l.width = t.width
	t.request(sheet, func(drawings []feature.Drawing) {
		l.Drawing = drawings[0]
		l.askedAt = time.Time{}
		l.answeredAt = time.Now()
		if l.stale {
			t.refresh(l, latest)
		}
	})
}

// Redraw has a running call drawn again, if it has a renderer.
func (t *Transcript) Redraw(callID string) {
	for _, c := range t.calls {
		if c.ID == callID && c.started && t.draws(feature.CallPiece, callPiece(c).Name) {
			t.refresh(&c.live, func() feature.Piece { return callPiece(c) })
		}
	}
}

// runningRefresh is how often a running call is drawn although nothing has happened, since it may show the time.
const runningRefresh = time.Second

// liveCall returns the rows of a call that has not been added yet.
func (t *Transcript) liveCall(c *call) []string {
	l := &c.live
	isOld := l.width != t.width || time.Since(l.answeredAt) > runningRefresh
	if isOld && !l.answeredAt.IsZero() && l.askedAt.IsZero() && !c.done {
		t.Redraw(c.ID)
	}
	var rows []string
	if l.Head != nil {
		rows = t.drawnHead(c, l.Drawing)
	} else {
		if c.header == nil {
			c.header = t.header(c)
		}
		rows = t.firstRows(c.header)
	}
	if l.Body == nil { // A tool that draws its own result reports its calls there.
		rows = slices.Concat(rows, t.liveNested(c.nested))
	}
	awaitsHooks := c.done && len(t.calls) == 1 && c.Name == "bash" // They may be slow, and its output was in view.
	switch {
	case l.Body != nil:
		rows = trimBlank(slices.Concat(rows, l.Body))
	case c.result != nil && (!c.done || awaitsHooks) && (l.askedAt.IsZero() || l.isLate()):
		rows = slices.Concat(rows, t.lastLines(c.result.Content.Text()))
	}
	return rows
}

// heldText is a block of the reply that has a Markdown transformer. Any of it may still change, so none is final before its end.
type heldText struct {
	author string
	base   theme.Role
	text   strings.Builder
	live   liveDrawing
	// rendered has the lines of source, for the frames in which that does not change.
	source   string
	rendered []string
}

// holdText returns nil unless a block of the reply has a transformer.
func (t *Transcript) holdText(thinking bool) *heldText {
	h := &heldText{author: "assistant"}
	if thinking {
		h = &heldText{author: "assistant-thinking", base: theme.ThinkingText}
	}
	if !t.draws(feature.MarkdownPiece, h.author) {
		return nil
	}
	return h
}

func (h *heldText) piece() feature.Piece {
	return feature.Piece{Kind: feature.MarkdownPiece, Name: h.author, Text: h.text.String()}
}

// heldLines returns the latest transformation of a block, or the block as it is if the renderer is late.
func (t *Transcript) heldLines(h *heldText) []string {
	source := h.text.String()
	if !h.live.isLate() && (h.live.Text != nil || h.live.answeredAt.IsZero()) {
		source = textOf(h.live.Drawing, "")
	}
	if source != h.source {
		h.source = source
		h.rendered = markdown.Render(source, t.markdown(h.base))
	}
	return h.rendered
}

// addHeldText adds a block that has ended.
func (t *Transcript) addHeldText(h *heldText) {
	h.live.ended = true
	t.draw(h.piece(), t.lastRows(lastOf(t.heldLines(h), drawnLines), drawnLines), func(t *Transcript, d feature.Drawing) {
		t.addMarkdown(textOf(d, h.text.String()), h.base)
	})
}

func lastOf[T any](all []T, most int) []T { return all[max(len(all)-max(most, 0), 0):] }
