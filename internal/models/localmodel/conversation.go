package localmodel

import (
	"errors"
	"io/fs"
	"os"

	"github.com/pith/pith/internal/core/origin"
)

// conversation says whose request goes into a slot. The zero value stands for a question that belongs to no session.
type conversation struct {
	// Name is the same in every pith that has the session open.
	Name string `json:"name"`
	// Savable says that the slot may be written to disk.
	Savable bool `json:"savable,omitzero"`
	// Session is the file of a session whose slot may be saved. It is "" while
	// the session has no message, since the slot then serves any new session.
	Session string `json:"session,omitzero"`
	// Start is a hash of the system prompt and the tools.
	Start string `json:"start,omitzero"`
	// Opening is a hash of those and the first message, which a fork shares with its parent.
	Opening string `json:"opening,omitzero"`
}

func conversationOf(o origin.Origin) conversation {
	if o.Log == nil {
		return conversation{}
	}
	header := o.Log.Header()
	c := conversation{
		Name:    digest(header.ID, header.Timestamp, header.Cwd, o.Resumable()),
		Savable: o.Resumable(),
		Start:   digest(o.Request.System, o.Request.Tools),
	}
	if o.Blank() {
		c.Name = digest(c.Start, c.Savable)
		return c
	}
	if c.Savable {
		c.Session = o.Log.Path()
	}
	if len(o.Request.Messages) > 0 {
		c.Opening = digest(c.Start, o.Request.Messages[0].Content.Text())
	}
	return c
}

// deleted reports whether the conversation is that of a session whose file is gone.
func (c conversation) deleted() bool {
	if c.Session == "" {
		return false
	}
	_, err := os.Stat(c.Session)
	return errors.Is(err, fs.ErrNotExist)
}

// similarity ranks how much of c's prompt another conversation has.
type similarity int

const (
	unrelated similarity = iota
	sameStart
	sameOpening
)

func (c conversation) similarityTo(other conversation) similarity {
	switch {
	case c.Opening != "" && c.Opening == other.Opening:
		return sameOpening
	case c.Start != "" && c.Start == other.Start:
		return sameStart
	default:
		return unrelated
	}
}
