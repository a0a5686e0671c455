package output

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/pith/pith/sandbox"
)

// maxHeldBytes is how much raw output waits in memory before it goes to a file.
// Most commands print less, and leave no file.
const maxHeldBytes = 1 << 20

// Tail collects a command's output in constant memory. It keeps the end as
// plain text, and saves the raw whole to a temporary file if that is more than
// the caps allow. Its methods may be called concurrently.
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
	// Text is the end of the output, within the caps: valid UTF-8 with no escape
	// sequences or overwritten progress lines.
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
	return t.describe(t.cut())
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
	text, cut := t.cut()
	t.spill.close()
	return t.describe(text, cut)
}

func (t *Tail) saveHeld() {
	if len(t.held) > 0 {
		t.spill.write(t.held)
		t.held = nil
	}
}

// cut returns the last lines that fit the caps, and sees to it that the file
// exists if they are not all.
func (t *Tail) cut() (string, Truncation) {
	text := strings.ToValidUTF8(string(t.screen.text), "\uFFFD")
	start := len(text)
	for lines := 0; start > 0 && lines < MaxLines; lines++ {
		previous := strings.LastIndexByte(text[:start-1], '\n') + 1
		if len(text)-previous > t.maxBytes || previous == 0 && t.screen.dropped > 0 {
			break
		}
		start = previous
	}
	if start == 0 && t.screen.dropped == 0 {
		return text, Truncation{}
	}
	t.saveHeld()
	kept := text[start:]
	partial := start == len(text)
	if partial {
		kept = suffix(text, t.maxBytes)
	}
	cut := Truncated(kept, t.screen.lines(), t.screen.size(), t.maxBytes)
	cut.LastLinePartial = partial
	return kept, cut
}

func (t *Tail) describe(text string, cut Truncation) Captured {
	if !cut.Truncated {
		return Captured{Text: text}
	}
	shown := fmt.Sprintf("Showing lines %d-%d of %[2]d.", cut.TotalLines-cut.OutputLines+1, cut.TotalLines)
	if cut.LastLinePartial {
		shown = fmt.Sprintf("Showing the last %s of %s.", Size(int64(len(text))), Size(cut.TotalBytes))
	}
	captured := Captured{
		Text:       text,
		Truncated:  true,
		Truncation: cut,
		SaveError:  t.spill.err,
		Note:       shown + " " + t.spill.note(),
	}
	if t.spill.err == nil {
		captured.Path = t.spill.path
	}
	return captured
}
