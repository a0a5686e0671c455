package tool

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/output"
)

const (
	readBufferSize = 64 << 10
	// maxCountedBytes is how far past the lines shown a file is read to count the
	// rest.
	maxCountedBytes = 64 << 20
)

// readLines shows the lines that args ask for, as far as the caps allow.
func readLines(ctx context.Context, file *bufio.Reader, args readArguments, maxBytes int) (Result, error) {
	lines, err := scanLines(ctx, file, args, output.ByteCap(maxBytes))
	if err != nil {
		return Result{}, err
	}
	return lines.result()
}

// excerpt is the part of a file that a read shows.
type excerpt struct {
	args     readArguments
	maxBytes int

	text string
	// shown counts the whole lines in text. If there is none, text has the first usedOfLongLine bytes of a line.
	shown, usedOfLongLine int
	// lines counts those of the file, and bytes counts from the first line shown. They are lower bounds unless counted is set.
	lines   int
	bytes   int64
	counted bool
}

func scanLines(ctx context.Context, file *bufio.Reader, args readArguments, maxBytes int) (excerpt, error) {
	e := excerpt{args: args, maxBytes: maxBytes}
	r := lineReader{ctx: ctx, file: file}
	limit := min(args.Limit.Or(output.MaxLines), output.MaxLines)
	for r.lines < args.Offset.Or(1)-1 && r.next() {
	}
	skippedBytes := r.bytes
	var lines page
	for e.shown < limit && r.next() {
		line := r.line(maxBytes)
		if !lines.add(strings.ToValidUTF8(line, "\uFFFD"), maxBytes) {
			if e.shown == 0 {
				line, e.usedOfLongLine = startOfLongLine(line, maxBytes)
				lines.add(line, maxBytes)
			}
			break
		}
		e.shown++
	}
	e.text = string(lines.text)
	// The lines after those shown are only counted.
	countUntil := r.bytes + maxCountedBytes
	for r.bytes < countUntil && r.next() {
	}
	e.counted = errors.Is(r.err, io.EOF)
	if r.err != nil && !e.counted {
		return excerpt{}, r.err
	}
	e.lines = r.lines
	e.bytes = r.bytes - skippedBytes
	return e, nil
}

// isAll reports whether the excerpt goes to the end of the file.
func (e excerpt) isAll() bool { return e.lines == e.args.Offset.Or(1)+e.shown-1 }

// shortened returns the first whole lines that fit maxBytes. An excerpt stays as it is if a note in it stands for several lines.
func (e excerpt) shortened(maxBytes int) excerpt {
	text, _ := output.Head(e.text, maxBytes)
	if output.CountLines(e.text) == e.shown && strings.HasSuffix(text, "\n") {
		e.text = text
		e.shown = output.CountLines(text)
		e.maxBytes = maxBytes
	}
	return e
}

func (e excerpt) result() (Result, error) {
	first := e.args.Offset.Or(1)
	last := first + e.shown - 1
	switch {
	case e.lines == 0:
		return Text("(empty file)"), nil
	case e.lines < first:
		return Result{}, fmt.Errorf("offset %d is past the end: the last line of %s is %d", first, e.args.Path, e.lines)
	case e.isAll():
		return Text(e.text), nil
	}
	total := fmt.Sprint(e.lines)
	if !e.counted {
		total = "at least " + total
	}
	note := fmt.Sprintf("Showing lines %d-%d of %s. Use offset=%d to continue.", first, last, total, last+1)
	if e.shown == 0 {
		note = fmt.Sprintf("Line %d of %s is too long to show whole. For more of it, use bash: sed -n %[1]dp FILE | tail -c +%[3]d | head -c %[4]d",
			first, total, e.usedOfLongLine+1, min(e.maxBytes, 50000))
	}
	result := Text(output.WithNote(e.text, note))
	if e.shown < e.args.Limit.Or(output.MaxLines+1) {
		cut := output.Truncated(e.text, e.lines-first+1, e.bytes, e.maxBytes)
		cut.FirstLineExceedsLimit = e.shown == 0
		result.Details = jsonio.MustMarshal(map[string]output.Truncation{"truncation": cut})
	}
	return result, nil
}

// startOfLongLine returns as much of a line as may be shown, and how many of
// the line's bytes that is.
func startOfLongLine(line string, maxBytes int) (text string, used int) {
	for size := maxBytes; ; size /= 2 {
		start := output.Prefix(line, size)
		if text := strings.ToValidUTF8(start, "\uFFFD"); len(text) <= maxBytes {
			return text, len(start)
		}
	}
}

// lineReader steps through a file in constant memory, keeping only the start of
// a very long line.
type lineReader struct {
	ctx  context.Context
	file *bufio.Reader
	// start is as much of the current line as the buffer holds, and unfinished
	// means that there is more.
	start      []byte
	unfinished bool
	lines      int
	bytes      int64
	// err is io.EOF at the end.
	err error
}

// next moves to the next line, and reports whether there is one.
func (r *lineReader) next() bool {
	for r.unfinished && r.read() {
	}
	if !r.read() {
		return false
	}
	r.lines++
	return true
}

// line returns the current line without its encoded data. Of one that is still over maxBytes, it returns only a little more.
func (r *lineReader) line(maxBytes int) string {
	if len(r.start) < minEncodedRun {
		return string(r.start)
	}
	filter := lineFilter{limit: maxBytes + utf8.UTFMax}
	for filter.add(r.start) && r.unfinished && r.read() {
	}
	return filter.line()
}

func (r *lineReader) read() bool {
	if r.err == nil {
		r.err = r.ctx.Err()
	}
	if r.err != nil {
		return false
	}
	r.start, r.err = r.file.ReadSlice('\n')
	r.bytes += int64(len(r.start))
	r.unfinished = errors.Is(r.err, bufio.ErrBufferFull)
	if r.unfinished {
		r.err = nil
	}
	return len(r.start) > 0
}
