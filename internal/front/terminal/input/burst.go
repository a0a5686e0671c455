package input

import (
	"bytes"
	"time"
)

// The silence that ends a burst grows with the evidence that it is a paste,
// which a slow link may deliver in pieces.
const (
	keyGap   = 8 * time.Millisecond // This is shorter than any key repeat.
	textGap  = 25 * time.Millisecond
	pasteGap = 75 * time.Millisecond
)

// longLine is the length in bytes beyond which a single line was surely pasted.
const longLine = 4096

// A burst is input that came faster than fingers go. It tells a paste that has
// no markers from keys that a script or a lagging link delivered together: in
// a paste, text goes on after a line end or tab, and there are no other keys.
type burst struct {
	// text is the input that is held back.
	text []byte
	// keys is the same input as key events, for as long as it may still be typing.
	keys []Event
	// hasBreak is set once there has been a line end or tab.
	hasBreak bool
	// lineEnded is set if there has been a line end since the last printable key.
	lineEnded bool
	// lines counts how often text went on after a line end.
	lines int
	// paste is set while the evidence says that the burst is a paste.
	paste bool
	// typed is set once there has been a key that pasted text cannot hold.
	typed bool
}

// add takes a key, and appends to out what need not be held back.
func (b *burst) add(out []Event, key Event) []Event {
	text := pastedText(key)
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
		b.noteBreak(text)
	} else {
		b.notePrintable()
	}
	if len(b.text) > MaxPaste {
		b.paste = true // A line end in so much input must not send a prompt.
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

// noteBreak records a line end, a tab or a form feed. Nobody types CR LF.
func (b *burst) noteBreak(text string) {
	b.hasBreak = true
	if text == "\n" && bytes.HasSuffix(b.text, []byte("\r")) {
		b.paste = true
	}
	if text != "\t" {
		b.lineEnded = true
	}
}

// notePrintable records a printable key. Text that goes on after a break is a paste.
func (b *burst) notePrintable() {
	if b.hasBreak {
		b.paste = true
	}
	if b.lineEnded {
		b.lines++
	}
	b.lineEnded = false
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
func (b *burst) isTyping() bool { return len(b.keys) == 1 && !b.hasBreak }

// timeout returns the silence that ends the burst, or zero if there is none.
func (b *burst) timeout() time.Duration {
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
