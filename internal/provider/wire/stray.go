package wire

import (
	"bytes"
	"errors"

	"github.com/pith/pith/internal/provider/fault"
)

const (
	// maxStray bounds what is kept of the lines that belong to no event.
	maxStray = 64 << 10
	// errorField is no part of SSE, but older builds of llama-server send their errors in it.
	errorField = "error:"
)

var errFieldEnded = errors.New("the stream's error field has ended")

// strayLines receives a copy of a stream, and keeps the lines that an SSE parser skips. Servers put errors there: in a field
// "error", or like Gemini as bare JSON.
type strayLines struct {
	kept []byte
	// line is the start of the line that is arriving, unless isEvent says that it belongs to an event.
	line    []byte
	isEvent bool
}

// Write fails at the end of an error field, so that nobody waits for more.
func (s *strayLines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if len(s.line) == 0 && isEventLine(part) {
			s.isEvent = true
		}
		if !s.isEvent && len(s.line) < maxStray {
			s.line = append(s.line, part...)
		}
		if part[len(part)-1] != '\n' {
			continue
		}
		isBlank := !s.isEvent && len(bytes.TrimSpace(s.line)) == 0
		s.endLine()
		if isBlank && s.fieldValue() != nil {
			return len(p), errFieldEnded
		}
	}
	return len(p), nil
}

func (s *strayLines) endLine() {
	if bytes.HasPrefix(s.line, []byte(errorField)) {
		s.kept = s.kept[:0]
	}
	if len(bytes.TrimSpace(s.line)) > 0 && !isEventLine(s.line) && len(s.kept) < maxStray {
		s.kept = append(s.kept, s.line...)
	}
	s.line = s.line[:0]
	s.isEvent = false
}

func isEventLine(line []byte) bool {
	for _, field := range []string{"data:", "event:", "id:", "retry:", ":"} {
		if bytes.HasPrefix(line, []byte(field)) {
			return true
		}
	}
	return false
}

// failure returns the error that the lines hold, or nil. It is for the end of the stream.
func (s *strayLines) failure() error {
	s.endLine()
	if value := s.fieldValue(); value != nil {
		return fault.FromBody(0, value)
	}
	return fault.InEvent(s.kept)
}

// fieldValue returns what the error field holds, or nil.
func (s *strayLines) fieldValue() []byte {
	value, found := bytes.CutPrefix(s.kept, []byte(errorField))
	value = bytes.TrimSpace(value)
	if !found || !fault.IsSet(value) {
		return nil
	}
	return value
}
