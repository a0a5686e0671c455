// Package jsonl writes a session's events as Pi's JSON mode and RPC do.
package jsonl

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Writer writes one record on each line. Its methods may be called concurrently.
type Writer struct {
	mu     sync.Mutex
	out    io.Writer
	broken bool
	fail   func(error)
}

// NewWriter returns a writer that calls fail once if out stops taking records.
func NewWriter(out io.Writer, fail func(error)) *Writer { return &Writer{out: out, fail: fail} }

// Write writes a record. A [json.RawMessage] is written as it is.
func (w *Writer) Write(record any) {
	line, isRaw := record.(json.RawMessage)
	if isRaw {
		w.writeLine(line, nil)
	} else {
		w.writeLine(jsonio.Marshal(record))
	}
}

// Event writes an event, unless Pi has no counterpart to it.
func (w *Writer) Event(e llm.Event) {
	if line, err := pith.EventJSON(e); line != nil || err != nil {
		w.writeLine(line, err)
	}
}

// writeLine takes the outcome of encoding a record. After any failure, nothing more is written.
func (w *Writer) writeLine(line []byte, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.broken {
		return
	}
	if err == nil {
		_, err = w.out.Write(append(line, '\n'))
	}
	if err != nil {
		w.broken = true
		w.fail(fmt.Errorf("cannot write the output: %w", err))
	}
}

// Notification is the record for what a slash command has to say.
func Notification(text string) any {
	return map[string]string{
		"type":       "extension_ui_request",
		"id":         rand.Text(),
		"method":     "notify",
		"notifyType": "info",
		"message":    text,
	}
}
