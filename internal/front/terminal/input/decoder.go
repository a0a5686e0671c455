package input

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// These say how long the decoder waits for the rest of something that has begun.
const (
	escapeGap   = 25 * time.Millisecond // A lone ESC may be the Escape key.
	sequenceGap = 500 * time.Millisecond
	bracketGap  = 3 * time.Second // A lost end marker must not swallow the keyboard.
)

// A decoder turns bytes into events. It has no clock: its user calls expire
// when no byte has come for as long as timeout says.
type decoder struct {
	sequences uv.EventDecoder
	// console is set if the terminal is the Linux console.
	console bool
	// pending is an unfinished sequence, character or bracketed paste.
	pending []byte
	// bracketed is set while pending follows the start marker of a paste.
	bracketed bool
	// searched is how many bytes of pending are known not to start the paste's end marker.
	searched int
	burst    burst
	out      []Event
}

// feed takes the bytes of one read, and returns the events that are now certain.
func (d *decoder) feed(data []byte) []Event {
	d.pending = append(d.pending, data...)
	d.decode(false)
	if d.burst.isTyping() {
		d.out = d.burst.end(d.out)
	}
	return d.take()
}

// expire returns all that was held back.
func (d *decoder) expire() []Event {
	d.decode(true)
	d.out = d.burst.end(d.out)
	return d.take()
}

// timeout returns how long a silence ends what is pending, or zero if nothing is.
func (d *decoder) timeout() time.Duration {
	switch {
	case d.bracketed:
		return bracketGap
	case len(d.pending) == 0:
		return d.burst.timeout()
	case d.pending[0] == ansi.ESC && len(d.pending) <= 2:
		return max(escapeGap, d.burst.timeout())
	}
	return sequenceGap
}

func (d *decoder) take() []Event {
	out := d.out
	d.out = nil
	return out
}

// decode consumes pending, and stops before anything unfinished unless final is set.
func (d *decoder) decode(final bool) {
	for len(d.pending) > 0 || d.bracketed {
		var n int
		var done bool
		switch {
		case d.bracketed:
			n, done = d.paste(d.pending, final)
		case d.pending[0] < ' ' || d.pending[0] == ansi.DEL:
			n, done = d.control(d.pending, final)
		default:
			n, done = d.character(d.pending, final)
		}
		if !done {
			return
		}
		d.pending = d.pending[n:]
	}
	d.pending = nil
}

func (d *decoder) paste(data []byte, final bool) (n int, done bool) {
	const marker = ansi.BracketedPasteEnd
	if i := bytes.Index(data[d.searched:], []byte(marker)); i >= 0 {
		data = data[:d.searched+i]
		n = d.searched + i + len(marker)
	} else if final {
		n = len(data)
	} else {
		// Of a paste over the limit, only the end still matters.
		if kept := MaxPaste + len(marker); len(data) > kept+len(marker) {
			d.pending = slices.Delete(data, kept, len(data)-len(marker))
		}
		d.searched = max(0, len(d.pending)-len(marker))
		return 0, false
	}
	d.bracketed = false
	d.searched = 0
	if len(data) <= MaxPaste {
		data = unescape(data)
	}
	d.out = append(d.out, pasteEvent(data))
	return n, true
}

func (d *decoder) character(data []byte, final bool) (n int, done bool) {
	if !final && !utf8.FullRune(data) {
		return 0, false
	}
	r, n := utf8.DecodeRune(data)
	if (r != utf8.RuneError || n > 1) && !unicode.IsControl(r) {
		d.out = d.burst.add(d.out, runeEvent(r))
	}
	return n, true
}

// control decodes a control character or an escape sequence.
func (d *decoder) control(data []byte, final bool) (n int, done bool) {
	if d.console {
		if n, key := consoleKey(data); n > 0 {
			d.out = d.burst.add(d.out, key)
			return n, true
		}
	}
	if !final && isIntroducer(data) {
		return 0, false
	}
	// Escape pressed twice is two keys, but ESC before an arrow key is alt.
	if len(data) > 1 && data[1] == ansi.ESC && !isAltSequence(data) {
		data = data[:1]
	}
	n, event := d.sequences.Decode(data)
	if !final && n > 2 && n == len(data) {
		if _, cut := event.(uv.UnknownEvent); cut || data[n-1] == ansi.ESC {
			return 0, false
		}
	}
	d.emit(event)
	return max(n, 1), true
}

// isAltSequence reports whether data, whose first two bytes are control characters, goes on as a key's sequence does.
func isAltSequence(data []byte) bool {
	return len(data) >= 4 && (data[2] == '[' || data[2] == 'O')
}

// isIntroducer reports whether data is a key that may also begin a sequence.
func isIntroducer(data []byte) bool {
	if len(data) > 1 && data[0] == ansi.ESC && data[1] == ansi.ESC {
		data = data[1:]
	}
	if data[0] != ansi.ESC || len(data) > 2 {
		return false
	}
	return len(data) == 1 || strings.IndexByte("[]OP_^X", data[1]) >= 0
}

func (d *decoder) emit(event uv.Event) {
	switch event := event.(type) {
	case uv.KeyPressEvent:
		if key, ok := keyEvent(uv.Key(event)); ok {
			d.out = d.burst.add(d.out, key)
		}
	case uv.PasteStartEvent:
		d.out = d.burst.end(d.out)
		d.bracketed = true
	case uv.FocusEvent:
		d.out = append(d.out, Event{Kind: Focus})
	case uv.BlurEvent:
		d.out = append(d.out, Event{Kind: Blur})
	case uv.BackgroundColorEvent:
		if event.Color != nil {
			d.out = append(d.out, Event{Kind: Background, Dark: event.IsDark()})
		}
	case uv.MultiEvent:
		for _, part := range event {
			d.emit(part)
		}
	}
}
