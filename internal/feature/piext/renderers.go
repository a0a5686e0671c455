package piext

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
)

// drawTime is how long the transcript waits for a sheet, however many pieces that has.
const drawTime = 3 * time.Second

// manyPieces is a number of drawings by the deadline at which a long conversation is to blame, and no renderer.
const manyPieces = 100

// drawable has the names that extensions have renderers for, by the kind of piece. anyName stands for all.
type drawable map[feature.PieceKind][]string

const anyName = "*"

// renderer has the extensions of a set draw in the transcript. It implements [feature.Renderer].
type renderer struct {
	set  *Set
	host *feature.Host
	// overdue counts the sheets that Node is still drawing after their deadline. Meanwhile, nothing waits for it.
	overdue atomic.Int32
	// toldOfDelay says that the user knows of a missed deadline.
	toldOfDelay atomic.Bool
}

// offerRenderers tells the transcript who draws for a session that begins.
func offerRenderers(agent *feature.Agent) {
	transcript := agent.Host.Screen.Transcript
	set := setOf(agent)
	switch {
	case transcript == nil:
	case set == nil:
		transcript.UseRenderer(nil, agent.Log)
	default:
		transcript.UseRenderer(&renderer{set: set, host: agent.Host}, agent.Log)
	}
}

// Draws implements [feature.Renderer].
func (r *renderer) Draws(kind feature.PieceKind, name string) bool {
	names := r.set.Registered().Drawable[kind]
	return name == "" && len(names) > 0 || slices.Contains(names, name) || slices.Contains(names, anyName)
}

// Mask implements [feature.Renderer].
func (r *renderer) Mask(text string) string { return r.host.Mask(text) }

// Draw implements [feature.Renderer].
func (r *renderer) Draw(sheet feature.Sheet) []feature.Drawing {
	drawings := make([]feature.Drawing, len(sheet.Pieces))
	p := r.set.process.Load()
	params, err := jsonio.Marshal(sheet)
	if err != nil || r.overdue.Load() > 0 || p.lifetime.Err() != nil {
		return drawings
	}
	var mu sync.Mutex
	// Node draws the newest piece first, so that a deadline costs only the oldest.
	missing := len(drawings)
	take := func(update json.RawMessage) {
		mu.Lock()
		defer mu.Unlock()
		if missing > 0 {
			missing--
			_ = jsonio.Unmarshal(update, &drawings[missing]) // pith draws what cannot be read itself.
		}
	}
	// The pieces are masked too, since a renderer may break a secret across lines.
	draw := request{method: "draw", params: r.host.MaskJSON(params), onUpdate: take}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_ = p.call(context.Background(), r.set.id, draw) // If Node has stopped, that is reported elsewhere.
	}()
	var deadline <-chan time.Time
	if !sheet.Live {
		deadline = time.After(drawTime)
	}
	select {
	case <-ctx.Done():
		return drawings
	case <-deadline:
	}
	r.overdue.Add(1)
	context.AfterFunc(ctx, func() { r.overdue.Add(-1) })
	mu.Lock()
	defer mu.Unlock()
	if missing > 0 && len(drawings)-missing < manyPieces && !r.toldOfDelay.Swap(true) {
		name := sheet.Pieces[missing-1].Name
		r.host.Notify(fmt.Sprintf("Extensions have not drawn %q within %v. pith draws what is late itself.", name, drawTime))
	}
	return slices.Clone(drawings)
}

// showEntry passes an entry that an extension has appended on to the transcript, if it has a renderer.
func (s *Set) showEntry(stored json.RawMessage) {
	types := s.Registered().Drawable[feature.EntryPiece]
	if s.UI.Transcript == nil || len(types) == 0 {
		return
	}
	entry := new(history.Entry)
	if jsonio.Unmarshal(stored, entry) == nil && entry.Kind == history.KindCustom && slices.Contains(types, entry.CustomType) {
		s.UI.Transcript.AddEntry(s.Log, entry)
	}
}

// redraw has the transcript draw a running call again.
func (b *bridge) redraw(callID string) error {
	if transcript := b.host.Screen.Transcript; transcript != nil {
		transcript.Redraw(callID)
	}
	return nil
}
