package feature

import (
	"encoding/json"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// Transcript lets a feature draw parts of the conversation in the terminal. Its methods may be called concurrently.
type Transcript interface {
	// UseRenderer sets the renderer, or nil for none, for the session with this log, which has just become the current one.
	UseRenderer(Renderer, *history.Log)
	// AddEntry shows a custom entry that has just been appended to a log.
	AddEntry(*history.Log, *history.Entry)
	// Redraw has a call that is still running drawn again.
	Redraw(callID string)
}

// Renderer draws parts of the conversation in pith's place. Its methods may be called concurrently.
type Renderer interface {
	// Draws reports at once whether there may be a drawing for a [Piece] of this kind and name.
	// Without a name, it reports whether there may be one for any piece of the kind.
	Draws(kind PieceKind, name string) bool
	// Draw returns a drawing for each piece. Unless the sheet is live, it returns by a deadline,
	// with zero drawings for what is not done. The renderer tells the user of its faults.
	Draw(Sheet) []Drawing
	// Mask takes secrets out of a text.
	Mask(string) string
}

// PieceKind says which fields of a [Piece] are in use.
type PieceKind string

// The comment beside each kind says what the name of such a piece is.
const (
	CallPiece     PieceKind = "call"     // The tool.
	MessagePiece  PieceKind = "message"  // The custom type.
	EntryPiece    PieceKind = "entry"    // The custom type.
	MarkdownPiece PieceKind = "markdown" // Whose text it is: "user", "assistant", "assistant-thinking", "custom" or "summary".
)

// Sheet is some pieces that are drawn together.
type Sheet struct {
	Pieces []Piece `json:"pieces"`
	// Serial grows with each sheet, since sheets may overtake one another.
	Serial int `json:"serial"`
	Width  int `json:"width"`
	// Live says that the pieces are still changing, and Expanded that nothing is to be folded.
	Live     bool `json:"live"`
	Expanded bool `json:"expanded"`
	// Backgrounds says that messages and calls have theirs.
	Backgrounds bool `json:"backgrounds"`
	// Keys are the keys of each action, for hints.
	Keys map[string][]string `json:"keys,omitzero"`
}

// Piece is a part of the conversation.
type Piece struct {
	Kind PieceKind `json:"kind"`
	Name string    `json:"name"`
	// ID is that of a call, or that of the entry which holds a Markdown text, if it is known.
	ID        string          `json:"id,omitzero"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Message is a custom message, or as much of a call's result as there is.
	Message *llm.Message `json:"message,omitzero"`
	// Running says that a call has not ended.
	Running bool           `json:"running,omitzero"`
	Entry   *history.Entry `json:"entry,omitzero"`
	// Text is Markdown, which was written at Timestamp, in Unix milliseconds.
	Text      string `json:"text,omitzero"`
	Timestamp int64  `json:"timestamp,omitzero"`
}

// Drawing is what a [Renderer] has made of a piece. Its lines are not yet safe for a terminal. pith draws what is nil itself.
type Drawing struct {
	// Head names a call, and Body is its result, or a message, or an entry.
	Head []string `json:"head"`
	Body []string `json:"body"`
	// Framed says that a call has a frame of its own.
	Framed bool `json:"framed"`
	// Text takes the place of a Markdown text.
	Text *string `json:"text"`
}
