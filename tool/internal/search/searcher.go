package search

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// MaxWidth is how many characters of a line are kept.
	MaxWidth = 500
	// leadWidth is how many of them come before a match far into the line.
	leadWidth = 100

	bufferSize   = 256 << 10
	maxLineBytes = 16 << 20
)

// Reasons for which a file is not searched to its end.
var (
	ErrBinary      = errors.New("it is a binary file")
	ErrLineTooLong = errors.New("it has a line of over 16 MB")
)

// Line is a line of a file, as valid UTF-8.
type Line struct {
	Number  int
	Text    string
	IsMatch bool
	// Clipped means that Text is only part of it.
	Clipped bool
}

// Searcher searches one file at a time, reusing its buffers.
type Searcher struct {
	Matcher *Matcher
	// Context is how many lines to keep on each side of a match.
	Context int
	// A search stops when it has MaxMatches matches, or about MaxLines lines.
	MaxMatches, MaxLines int

	buffer, scratch []byte
}

// Search returns the matching lines and their context, in order and each once.
// With an error, it returns what it found before.
func (s *Searcher) Search(ctx context.Context, file io.Reader) ([]Line, error) {
	if s.buffer == nil {
		s.buffer = make([]byte, bufferSize)
	}
	chunks := bufio.NewScanner(file)
	chunks.Buffer(s.buffer, maxLineBytes)
	chunks.Split(wholeLines())
	c := collector{context: s.Context}
	matches := 0
	for ctx.Err() == nil && chunks.Scan() {
		chunk := chunks.Bytes()
		done := 0
		if c.seen == 0 {
			chunk = bytes.TrimPrefix(chunk, []byte("\uFEFF"))
		}
		for start, end := range s.Matcher.candidates(chunk, &s.scratch) {
			text := withoutEnding(chunk[start:end])
			if !s.Matcher.re.Match(text) {
				continue
			}
			c.pass(chunk[done:start])
			c.match(text, s.Matcher)
			done = end
			matches++
			if matches >= s.MaxMatches || len(c.lines) >= s.MaxLines {
				return c.lines, nil
			}
		}
		c.pass(chunk[done:])
	}
	if errors.Is(chunks.Err(), bufio.ErrTooLong) {
		return c.lines, ErrLineTooLong
	}
	return c.lines, errors.Join(chunks.Err(), ctx.Err())
}

// wholeLines returns a split function whose tokens are as many whole lines as the buffer has. It looks at each byte once, however
// short the reads are.
func wholeLines() bufio.SplitFunc {
	// seen counts the bytes at the start of data that are known to hold no line end.
	seen := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if bytes.IndexByte(data[seen:], 0) >= 0 {
			return 0, nil, ErrBinary
		}
		end := len(data)
		if !atEOF {
			end = bytes.LastIndexByte(data[seen:], '\n') + 1
			if end > 0 {
				end += seen
			}
		}
		seen = len(data) - end
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	}
}

func withoutEnding(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// collector is shown all of a file, in order, and keeps the lines to report.
type collector struct {
	context int
	lines   []Line
	seen    int
	// before holds the lines that would be context for a match on the next.
	before []Line
	// after is how many lines of context the last match is still owed.
	after int
}

func (c *collector) match(text []byte, m *Matcher) {
	c.seen++
	from := 0
	if len(text) > MaxWidth {
		if at := m.re.FindIndex(text); at[1] > MaxWidth {
			from = max(at[0]-leadWidth, 0)
		}
	}
	line := newLine(c.seen, text, from)
	line.IsMatch = true
	c.lines = append(append(c.lines, c.before...), line)
	c.before = nil
	c.after = c.context
}

// pass takes whole lines that do not match.
func (c *collector) pass(text []byte) {
	for ; c.after > 0 && len(text) > 0; c.after-- {
		var line []byte
		line, text, _ = bytes.Cut(text, []byte("\n"))
		c.seen++
		c.lines = append(c.lines, newLine(c.seen, withoutEnding(line), 0))
	}
	c.seen += bytes.Count(text, []byte("\n"))
	var last []Line
	for len(last) < c.context && len(text) > 0 {
		start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
		last = append(last, newLine(c.seen-len(last), withoutEnding(text[start:]), 0))
		text = text[:start]
	}
	slices.Reverse(last)
	c.before = append(c.before, last...)
	c.before = c.before[max(len(c.before)-c.context, 0):]
}

// newLine keeps MaxWidth characters of text, starting near the offset from.
func newLine(number int, text []byte, from int) Line {
	for limit := from - utf8.UTFMax; from > max(limit, 0) && !utf8.RuneStart(text[from]); {
		from--
	}
	end := from
	for n := 0; n < MaxWidth && end < len(text); n++ {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	line := Line{
		Number:  number,
		Text:    strings.ToValidUTF8(string(text[from:end]), "\uFFFD"),
		Clipped: end-from < len(text),
	}
	if from > 0 {
		line.Text = "[...]" + line.Text
	}
	if end < len(text) {
		line.Text += "[...]"
	}
	return line
}
