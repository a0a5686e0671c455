package output

import (
	"context"
	"sync"

	"github.com/pith/pith/sandbox"
)

// maxHeldBytes is how much raw output waits in memory before it goes to a file.
// Most commands print less, and leave no file.
const maxHeldBytes = 1 << 20

// Tail collects a command's output in constant memory. It keeps the start and
// the end as plain text, and saves the raw whole to a temporary file if that is
// more than the caps allow. Its methods may be called concurrently.
type Tail struct {
	maxBytes int

	mu     sync.Mutex
	screen screen
	held   []byte
	spill  spill
	closed bool
}

// Captured is what a [Tail] kept.
type Captured struct {
	// Text is the output, without its middle if it is over the caps: valid UTF-8
	// with no escape sequences or overwritten progress lines.
	Text string
	// Truncated means that Text is not all of it. Only then are the fields below
	// set.
	Truncated  bool
	Truncation Truncation
	// Path names the file with the raw output, up to [MaxSavedBytes], unless
	// SaveError says why there is none.
	Path      string
	SaveError error
	// Note tells a model what it sees and where the rest is; see [WithNote].
	Note string
}

// NewTail returns a collector whose file, if it needs one, is made in box. It
// keeps maxBytes of text; see [ByteCap].
func NewTail(ctx context.Context, box sandbox.Sandbox, maxBytes int) *Tail {
	return &Tail{maxBytes: ByteCap(maxBytes), spill: spill{ctx: ctx, box: box}}
}

// Write never fails: a file that cannot be written must not stop the command.
func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return len(data), nil
	}
	t.screen.write(data)
	if !t.spill.started() && len(t.held)+len(data) <= maxHeldBytes {
		t.held = append(t.held, data...)
	} else {
		t.saveHeld()
		t.spill.write(data)
	}
	return len(data), nil
}

// Snapshot returns what has been written so far.
func (t *Tail) Snapshot() Captured {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.capture()
}

// Excerpt returns the text so far within a smaller cap, and reports whether that is all of it. It makes no file.
func (t *Tail) Excerpt(maxBytes int) (text string, whole bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text, kept := t.cut(min(maxBytes, t.maxBytes))
	return text, kept == nil
}

// Save makes the file now, with all output so far, and has later output go there as it comes. It returns the file's path.
func (t *Tail) Save() (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed && t.spill.started() {
		return t.spill.path, t.spill.err
	}
	t.spill.write(t.held)
	t.held = nil
	if t.closed {
		t.spill.close()
	}
	return t.spill.path, t.spill.err
}

// Close finishes the file and returns the result. Later writes are dropped.
func (t *Tail) Close() Captured {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	return t.capture()
}

func (t *Tail) saveHeld() {
	if len(t.held) > 0 {
		t.spill.write(t.held)
		t.held = nil
	}
}

// cut returns the text within maxBytes. Kept is nil if that is all of it.
func (t *Tail) cut(maxBytes int) (text string, kept *ends) {
	start, end, whole := t.screen.ends()
	if whole && fits(end, maxBytes) {
		return end, nil
	}
	size := t.screen.size()
	if whole {
		size = int64(len(end))
	}
	kept = new(keepEnds(start, end, t.screen.lines(), size, maxBytes))
	return kept.text(), kept
}

// capture describes the output so far, and sees to it that the file exists if the text is not all of it.
func (t *Tail) capture() Captured {
	text, kept := t.cut(t.maxBytes)
	if kept != nil {
		t.saveHeld()
	}
	if t.closed {
		t.spill.close()
	}
	if kept == nil {
		return Captured{Text: text}
	}
	captured := Captured{
		Text:       text,
		Truncated:  true,
		Truncation: kept.truncation(t.maxBytes),
		SaveError:  t.spill.err,
		Note:       kept.note() + " " + t.spill.note(),
	}
	if t.spill.err == nil {
		captured.Path = t.spill.path
	}
	return captured
}
