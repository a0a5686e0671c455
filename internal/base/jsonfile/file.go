// Package jsonfile reads and edits JSON files that people write by hand. A
// file holds one object, may have comments and trailing commas, and may be
// empty. Every error starts with file:line:column.
package jsonfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/textfile"
)

// File is a parsed file. As with a [bufio.Scanner], reading its values does
// not return errors: check [File.Err] afterwards.
type File struct {
	Path string
	text string
	root hujson.Value
	err  error
}

// Read parses the file at path. A missing file reads as an empty one.
func Read(path string) (*File, error) {
	text, err := textfile.Read(path)
	if err != nil && !textfile.Missing(err) {
		return nil, err
	}
	return Parse(path, text)
}

// Root returns the object that the file holds.
func (f *File) Root() Value { return Value{file: f, node: &f.root} }

// IsStandard reports whether the file has neither comments nor trailing commas.
func (f *File) IsStandard() bool { return f.root.IsStandard() }

// Err returns the first fault that was found in the file's values.
func (f *File) Err() error { return f.err }

// TakeErr returns the file's error and clears it, for a reader that skips a faulty part and goes on.
func (f *File) TakeErr() (err error) {
	err = f.err
	f.err = nil
	return err
}

// Parse is [Read] for text that has already been read.
func Parse(path, text string) (*File, error) {
	// hujson wants a line end after a last comment, and a value.
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if hujson.Extra(text).IsValid() {
		text += "{}\n"
	}
	f := &File{Path: path, text: text}
	if at := jsonio.TooDeep(text); at >= 0 { // The parser would overflow the stack.
		return nil, fmt.Errorf("%s: this is nested over the limit of %d levels: close the brackets up to here", f.position(at), jsonio.MaxNesting)
	}
	var err error
	f.root, err = hujson.Parse([]byte(text))
	if err != nil {
		return nil, syntaxError(path, err)
	}
	if !f.Root().IsObject() {
		return nil, fmt.Errorf("%s: the file must hold one object, in { }", f.position(f.root.StartOffset))
	}
	return f, nil
}

// syntaxError rewords an error of hujson, which has its position only as text.
func syntaxError(path string, err error) error {
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	cause := errors.Unwrap(err).Error()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the file ends too early: close the open quote, bracket or comment"
	case strings.HasPrefix(cause, "invalid literal"):
		// hujson quotes the literal, which may be an API key.
		cause = `not a JSON value: put text in "double quotes", on one line, and write a backslash as \\`
	default:
		cause += ": check the commas, quotes and brackets up to here"
	}
	return fmt.Errorf("%s:%d:%d: %s", path, line, column, cause)
}

func (f *File) position(offset int) string {
	before := f.text[:offset]
	return fmt.Sprintf("%s:%d:%d", f.Path, 1+strings.Count(before, "\n"), offset-strings.LastIndexByte(before, '\n'))
}
