package input

import (
	"bytes"
	"time"
)

// The silence that ends a burst grows with the evidence that it is a paste,
// which a slow link may deliver in pieces.
const (
	keyGap   = 8 * time.Millisecond // shorter than any key repeat
	textGap  = 25 * time.Millisecond
	pasteGap = 75 * time.Millisecond
)

// longLine is the length in bytes beyond which a single line was surely pasted.
const longLine = 4096

// A burst is input that came faster than fingers go. It tells a paste that has
// no markers from keys that a script or a lagging link delivered together: in
// a paste, text goes on after a line end or tab, and there are no other keys.
type burst struct {
	text      []byte  // what is held back, as text
	keys      []Event // the same as keys, while it may still be typing
	broken    bool    // there has been a line end or tab
	lineEnded bool    // there has been a line end since the last printable key
	lines     int     // how often text went on after a line end
	paste     bool    // the evidence so far says paste
	typed     bool    // there has been a key that text cannot hold
}

// add takes a key, and appends to out what need not be held back.
func (b *burst) add(out []Event, key Event) []Event {
	text := pasted(key)
	if key.Key == "ctrl+l" && b.paste {
		text = "\f"
	}
	if text == "" || b.typed {
		// From its third line on, a stray control character no longer makes a
		// paste typing, which would send each line.
		if b.lines < 2 && (len(b.keys) > 0 || !b.paste) {
			b.paste = false
			b.typed = true
		}
		return append(b.release(out), key)
	}

	if key.Text == "" {
		b.paste = b.paste || text == "\n" && bytes.HasSuffix(b.text, []byte("\r"))
		b.broken = true
		b.lineEnded = b.lineEnded || text != "\t"
	} else {
		b.paste = b.paste || b.broken
		if b.lineEnded {
			b.lines++
		}
		b.lineEnded = false
	}
	if len(b.text) > MaxPaste {
		b.paste = true // so that a line end in it sends nothing
		return out
	}
	b.text = append(b.text, text...)
	if len(b.text) > longLine {
		b.keys = nil
	} else {
		b.keys = append(b.keys, key)
	}
	return out
}

// release appends to out what is held back.
func (b *burst) release(out []Event) []Event {
	switch {
	case len(b.text) == 0:
	case b.paste:
		out = append(out, pasteEvent(b.text))
	case len(b.text) > longLine:
		line, entered := bytes.CutSuffix(b.text, []byte("\r"))
		out = append(out, pasteEvent(line))
		if entered {
			out = append(out, Event{Key: "enter"})
		}
	default:
		out = append(out, b.keys...)
	}
	b.text = nil
	b.keys = nil
	return out
}

// end releases what is held back, and forgets the evidence.
func (b *burst) end(out []Event) []Event {
	out = b.release(out)
	*b = burst{}
	return out
}

// isTyping reports whether the burst is one printable key, which does no harm
// even if it turns out to start a paste.
func (b *burst) isTyping() bool { return len(b.keys) == 1 && !b.broken }

// patience returns the silence that ends the burst, or zero if there is none.
func (b *burst) patience() time.Duration {
	switch {
	case b.paste:
		return pasteGap
	case len(b.text) > 1:
		return textGap
	case len(b.text) == 1 || b.typed:
		return keyGap
	}
	return 0
}
