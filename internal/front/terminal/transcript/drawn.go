package transcript

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/terminal/cells"
	"github.com/pith/pith/llm"
)

// drawnLines is the most that the transcript shows of one drawing. A renderer normally folds long before that.
const drawnLines = 200

// drawer is a feature's renderer, with the means to wait for it beside the screen.
type drawer struct {
	feature.Renderer
	spawn  func(work func() func())
	serial int
	// shown are the latest messages that it has drawn, for [Transcript.updateMessages].
	shown []*shownMessage
}

type shownMessage struct {
	*llm.Message
	// lines are its latest drawing, at this width.
	lines []string
	width int
}

// UseRenderer has a renderer draw the session of a log, or none for nil. Spawn must run work on another
// goroutine, and then have the transcript's goroutine run what work returns.
func (t *Transcript) UseRenderer(r feature.Renderer, log *history.Log, spawn func(work func() func())) {
	t.nextLog = log
	if r == nil {
		t.Flush()
		t.drawer = nil
		return
	}
	t.drawer = &drawer{Renderer: r, spawn: spawn}
}

func (t *Transcript) draws(kind feature.PieceKind, name string) bool {
	return t.drawer != nil && name != "" && t.drawer.Draws(kind, name)
}

func (t *Transcript) sheet(pieces ...feature.Piece) feature.Sheet {
	t.drawer.serial++
	return feature.Sheet{
		Pieces:      pieces,
		Serial:      t.drawer.serial,
		Width:       t.inner(),
		Expanded:    t.expanded || t.Unfolded,
		Backgrounds: t.MessageBackground,
		Keys:        t.Keys(),
	}
}

// request has a sheet drawn beside the screen, and passes its drawings to done with their lines made safe.
func (t *Transcript) request(sheet feature.Sheet, done func([]feature.Drawing)) {
	renderer := t.drawer.Renderer
	allow := cells.Allow{Colours: t.Coloured(), Links: t.LinkPath != nil, Mask: renderer.Mask}
	t.drawer.spawn(func() func() {
		drawings := renderer.Draw(sheet)
		for i := range drawings {
			d := &drawings[i]
			d.Head = safeLines(d.Head, sheet.Width, allow)
			d.Body = safeLines(d.Body, sheet.Width, allow)
			if d.Text != nil {
				d.Text = new(renderer.Mask(*d.Text))
			}
		}
		return func() { done(drawings) }
	})
}

// safeLines cleans and clips a renderer's lines, and takes away the padding at their ends. It returns nil only for nil.
func safeLines(lines []string, width int, allow cells.Allow) []string {
	if lines == nil {
		return nil
	}
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = cells.Clip(strings.TrimRight(cells.Foreign(line, allow), " "), width)
	}
	return safe
}

// trimBlank drops the empty lines around a drawing, since the transcript spaces its blocks itself.
func trimBlank(lines []string) []string {
	for len(lines) > 0 && lines[0] == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// foldDrawn cuts a drawing that is very long. The pager starts at the last drawing, which may have folded something itself.
func (t *Transcript) foldDrawn(lines []string) []string {
	t.lastFold = len(t.lines)
	return t.head(slices.Clone(trimBlank(lines)), drawnLines)
}

// addDrawn adds a drawing that has its own frame, if it shows anything.
func (t *Transcript) addDrawn(lines []string) {
	if len(trimBlank(lines)) > 0 {
		t.open(fullBlock)
		t.add("", t.foldDrawn(lines)...)
	}
}

func callPiece(c *call) feature.Piece {
	c.unwrap()
	return feature.Piece{Kind: feature.CallPiece, Name: c.Name, ID: c.ID, Arguments: c.Arguments, Message: c.result, Running: !c.done}
}

// addCall adds a call as its renderer draws it, if it has one. A call that its guards have yet
// to judge is always pith's to draw, since the user may be asked about what is shown.
func (t *Transcript) addCall(c *call) {
	if !c.started && !c.done || !t.draws(feature.CallPiece, callPiece(c).Name) {
		t.addOwnCall(c)
		return
	}
	standIn := t.liveCall(c)
	c.live.ended = c.done
	now := *c // A call that is running goes on changing.
	t.draw(callPiece(c), standIn, func(t *Transcript, d feature.Drawing) { t.addDrawnCall(&now, d) })
}

func (t *Transcript) addDrawnCall(c *call, d feature.Drawing) {
	if d.Head == nil && d.Body == nil {
		t.addOwnCall(c)
		return
	}
	lines := t.drawnHead(c, d)
	body := d.Body
	if body == nil && c.result != nil {
		_, body = t.body(c)
	}
	lines = trimBlank(slices.Concat(lines, body))
	if len(lines) == 0 {
		return
	}
	switch {
	case d.Framed && len(lines) > 1:
		t.addDrawn(lines)
	case len(lines) == 1:
		t.box(briefCall, c.background(), t.foldDrawn(lines))
	default:
		t.box(fullBlock, c.background(), t.foldDrawn(lines))
	}
}

// drawnHead returns the lines that name a call. Unless they have a frame, they get the sign that tells how the call went.
func (t *Transcript) drawnHead(c *call, d feature.Drawing) []string {
	if d.Head == nil {
		return t.header(c)
	}
	lines := slices.Clone(trimBlank(d.Head))
	if d.Framed || len(lines) == 0 {
		return d.Head
	}
	lines[0] = t.Paint(c.role(), "●") + " " + lines[0]
	return lines
}

// observeCustom adds a message that an extension has just sent. One that is sent as its
// session starts may come before or after the replay of that session, and is shown only once.
func (t *Transcript) observeCustom(m *llm.Message) {
	switch {
	case t.nextLog != nil && t.nextLog != t.Log:
		t.early = append(t.early, m)
	case slices.Contains(t.replayed, m):
	case m.Display:
		t.addCustom(m)
	default:
		t.updateMessages(m.CustomType)
	}
}

// addEarly adds the messages that came before a replay, and were not part of it.
func (t *Transcript) addEarly(replayed []*llm.Message) {
	t.replayed = slices.DeleteFunc(slices.Clone(replayed), func(m *llm.Message) bool { return m.Role != llm.RoleCustom })
	early := t.early
	t.early = nil
	for _, m := range early {
		t.observeCustom(m)
	}
}

// addCustom adds a message of an extension.
func (t *Transcript) addCustom(m *llm.Message) {
	if !m.Display {
		return
	}
	if !t.draws(feature.MessagePiece, m.CustomType) {
		t.addText("custom", m, m.Content.Text(), func(t *Transcript, text string) { t.addAside(m.CustomType, text) })
		return
	}
	shown := &shownMessage{Message: m, width: t.width}
	if !t.expanded {
		const most = 16
		t.drawer.shown = lastOf(append(t.drawer.shown, shown), most)
	}
	t.draw(shown.piece(), nil, func(t *Transcript, d feature.Drawing) {
		shown.lines = d.Body
		if d.Body == nil {
			t.addAside(m.CustomType, m.Content.Text())
		} else {
			t.addDrawn(d.Body)
		}
	})
}

func (m *shownMessage) piece() feature.Piece {
	return feature.Piece{Kind: feature.MessagePiece, Name: m.CustomType, Message: m.Message}
}

// updateMessages adds the latest messages of a type again, if their renderer now draws them differently. An extension that shows
// progress in a message ends that with a hidden message of the same type, and the lines in the scrollback cannot change.
func (t *Transcript) updateMessages(customType string) {
	if t.drawer == nil {
		return
	}
	for _, shown := range t.drawer.shown {
		if shown.CustomType != customType || shown.width != t.width {
			continue
		}
		t.draw(shown.piece(), nil, func(t *Transcript, d feature.Drawing) {
			if d.Body != nil && !slices.Equal(d.Body, shown.lines) {
				shown.lines = d.Body
				t.addDrawn(d.Body)
			}
		})
	}
}

// Entry adds a custom entry that has just been appended to a log. It is left to [Transcript.Replay] if the log is not yet shown.
func (t *Transcript) Entry(log *history.Log, entry *history.Entry) {
	if log == t.Log && !t.stored.hasEntry(entry.ID) {
		t.notify(heldNote{add: func() { t.addEntry(entry) }})
		t.sendGaps(t.fillGaps)
	}
}

func (t *Transcript) addEntry(entry *history.Entry) {
	piece := feature.Piece{Kind: feature.EntryPiece, Name: entry.CustomType, Entry: entry}
	t.draw(piece, nil, func(t *Transcript, d feature.Drawing) { t.addDrawn(d.Body) })
}

// addText passes a Markdown text to add, after the transformers for its kind of author. M is its message, or nil.
func (t *Transcript) addText(author string, m *llm.Message, text string, add func(t *Transcript, text string)) {
	piece := feature.Piece{Kind: feature.MarkdownPiece, Name: author, Text: text}
	if m != nil {
		piece.ID = t.stored.ids[m]
		piece.Timestamp = m.Timestamp
	}
	t.draw(piece, nil, func(t *Transcript, d feature.Drawing) { add(t, textOf(d, text)) })
}

func textOf(d feature.Drawing, original string) string {
	if d.Text == nil {
		return original
	}
	return *d.Text
}

// stored is what a renderer needs of the log, beyond the messages of a conversation.
type stored struct {
	// entries are listed under the message that they follow, and ids has the entry of each message.
	entries map[*llm.Message][]*history.Entry
	ids     map[*llm.Message]string
}

func (t *Transcript) readLog() stored {
	var s stored
	if t.drawer == nil || t.Log == nil {
		return s
	}
	if t.drawer.Draws(feature.EntryPiece, "") {
		s.entries = t.Log.PlacedData(func(customType string) bool { return t.draws(feature.EntryPiece, customType) })
	}
	if t.drawer.Draws(feature.MarkdownPiece, "") {
		s.ids = map[*llm.Message]string{}
		for _, item := range t.Log.Items() {
			s.ids[item.Message] = item.EntryID
		}
	}
	return s
}

func (s stored) hasEntry(id string) bool {
	for _, entries := range s.entries {
		if slices.ContainsFunc(entries, func(e *history.Entry) bool { return e.ID == id }) {
			return true
		}
	}
	return false
}

// addStored adds finished messages with the entries among them. Earlier is the message before them, or nil.
func (t *Transcript) addStored(earlier *llm.Message, messages []*llm.Message) {
	entries := slices.Clone(t.stored.entries[earlier])
	addEntries := func() {
		for _, entry := range entries {
			t.addEntry(entry)
		}
		entries = nil
	}
	for _, m := range messages {
		if len(t.calls) == 0 { // An entry follows the calls during which it was appended.
			addEntries()
		}
		t.Message(m)
		entries = append(entries, t.stored.entries[m]...)
	}
	addEntries()
}
