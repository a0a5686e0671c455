package output

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/pith/pith/sandbox"
)

// MaxSavedBytes caps the file that holds the whole of a long output.
const MaxSavedBytes = 64 << 20

// spill is a temporary file that is made at the first write. It drops what it
// cannot keep, and remembers why.
type spill struct {
	ctx context.Context
	box sandbox.Sandbox

	file io.WriteCloser
	path string
	size int
	full bool
	err  error
}

func (s *spill) started() bool { return s.path != "" || s.err != nil }

func (s *spill) write(data []byte) {
	if !s.started() {
		s.file, s.path, s.err = s.box.CreateTemp(s.ctx, savedPrefix+"*.log")
	}
	if s.err != nil || s.full {
		return
	}
	if room := MaxSavedBytes - s.size; len(data) > room {
		data = data[:room]
		s.full = true
	}
	s.size += len(data)
	_, s.err = s.file.Write(data)
}

func (s *spill) close() {
	if s.file != nil {
		s.err = cmp.Or(s.err, s.file.Close())
		s.file = nil
	}
}

// note tells the model where the output went.
func (s *spill) note() string {
	switch {
	case s.err != nil:
		return fmt.Sprintf("The full output could not be saved: %v", s.err)
	case s.full:
		return fmt.Sprintf("The first %s are in %s", Size(MaxSavedBytes), s.path)
	}
	return "Full output: " + s.path
}

const savedPrefix = "pith-output-"

// Unnamed returns text without the random part of a saved file's name, so that
// two results of the same output compare equal.
func Unnamed(text string) string {
	at := strings.LastIndex(text, savedPrefix)
	if at < 0 {
		return text
	}
	_, after, _ := strings.Cut(text[at:], ".log")
	return text[:at] + after
}
