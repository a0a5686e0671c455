// Package output keeps text that goes to a model within caps.
package output

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pith/pith/sandbox"
)

// The caps on one result.
const (
	MaxLines = 2000
	MaxBytes = 50 << 10
)

// ByteCap returns the cap in force when maxBytes is asked for: [MaxBytes] for
// zero, and never more. Every maxBytes in this package is read that way.
func ByteCap(maxBytes int) int {
	if maxBytes <= 0 {
		return MaxBytes
	}
	return min(maxBytes, MaxBytes)
}

// WindowCap keeps one result to about a fifth of a window of that many tokens. It is zero if the window is unknown.
func WindowCap(window int) int {
	if window <= 0 {
		return 0
	}
	return min(max(window*3/4, 2048), MaxBytes)
}

// The room that [Cap] leaves for the notes that a tool adds to capped text.
const (
	slackLines = 10
	slackBytes = 2 << 10
)

// Truncation says how text was cut, in the fields of Pi's result details. It is
// zero for text that was not cut.
type Truncation struct {
	Truncated bool `json:"truncated"`
	// TruncatedBy is "lines" or "bytes".
	TruncatedBy string `json:"truncatedBy"`
	TotalLines  int    `json:"totalLines"`
	TotalBytes  int64  `json:"totalBytes"`
	OutputLines int    `json:"outputLines"`
	OutputBytes int    `json:"outputBytes"`
	// LastLinePartial means that the end which was kept starts inside a line.
	LastLinePartial bool `json:"lastLinePartial"`
	// FirstLineExceedsLimit means that only the start of the first line was kept.
	FirstLineExceedsLimit bool `json:"firstLineExceedsLimit"`
	MaxLines              int  `json:"maxLines"`
	MaxBytes              int  `json:"maxBytes"`
}

// Truncated describes kept as what is left of a text of the given size.
func Truncated(kept string, totalLines int, totalBytes int64, maxBytes int) Truncation {
	t := Truncation{
		Truncated:   true,
		TruncatedBy: "bytes",
		TotalLines:  totalLines,
		TotalBytes:  totalBytes,
		OutputLines: CountLines(kept),
		OutputBytes: len(kept),
		MaxLines:    MaxLines,
		MaxBytes:    ByteCap(maxBytes),
	}
	if t.OutputLines == MaxLines {
		t.TruncatedBy = "lines"
	}
	return t
}

// Cap is the last resort for any tool's result. Text within the caps, give or take
// a tool's own notes, is returned as it is. Longer text is cut as by [Ends].
func Cap(ctx context.Context, box sandbox.Sandbox, text string, maxBytes int) string {
	if len(text) <= ByteCap(maxBytes)+slackBytes && CountLines(text) <= MaxLines+slackLines {
		return text
	}
	return Ends(ctx, box, text, maxBytes)
}

// Ends returns text if it fits the caps, and otherwise its start and its end,
// with a note naming the file to which it saved the whole.
func Ends(ctx context.Context, box sandbox.Sandbox, text string, maxBytes int) string {
	text = masked(box, text)
	valid := strings.ToValidUTF8(text, "\uFFFD")
	if fits(valid, ByteCap(maxBytes)) {
		return valid
	}
	kept := keepEnds(valid, valid, CountLines(valid), int64(len(valid)), ByteCap(maxBytes))
	return WithNote(kept.text(), kept.note()+" "+save(ctx, box, text))
}

func fits(text string, maxBytes int) bool {
	return len(text) <= maxBytes && CountLines(text) <= MaxLines
}

// masked takes the secrets out of a text that is about to be cut, since a part of one
// may not be recognized later. The sandbox of a session with secrets knows them.
func masked(box sandbox.Sandbox, text string) string {
	if masker, ok := box.(interface{ Mask(string) string }); ok {
		return masker.Mask(text)
	}
	return text
}

// save returns the note that says where text went.
func save(ctx context.Context, box sandbox.Sandbox, text string) string {
	file := spill{ctx: ctx, box: box}
	file.write([]byte(text[:min(len(text), MaxSavedBytes+1)]))
	file.close()
	return file.note()
}

// Head returns the first whole lines of text that fit the caps, or the start of
// the first line if that alone is too long.
func Head(text string, maxBytes int) (string, Truncation) {
	maxBytes = ByteCap(maxBytes)
	end, lines := 0, 0
	for line := range strings.Lines(text) {
		if lines == MaxLines || end+len(line) > maxBytes {
			break
		}
		end += len(line)
		lines++
	}
	if end == len(text) {
		return text, Truncation{}
	}
	head := text[:end]
	if lines == 0 {
		head = Prefix(text, maxBytes)
	}
	cut := Truncated(head, CountLines(text), int64(len(text)), maxBytes)
	cut.FirstLineExceedsLimit = lines == 0
	return head, cut
}

// Prefix returns at most the first n bytes of text, cut between characters.
func Prefix(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for end := n; end >= 0 && end > n-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return text[:end]
		}
	}
	return text[:n]
}

// Clip is [Prefix], with an ellipsis if text was cut.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return Prefix(text, n) + "…"
}

// suffix returns at most the last n bytes of text, cut between characters.
func suffix(text string, n int) string {
	text = text[max(len(text)-n, 0):]
	for i := 1; i < utf8.UTFMax && text != "" && !utf8.RuneStart(text[0]); i++ {
		text = text[1:]
	}
	return text
}

// CountLines counts the lines of text, an unfinished last one included.
func CountLines(text string) int {
	n := strings.Count(text, "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		n++
	}
	return n
}

// WithNote returns text followed by a blank line and the note in brackets, or
// text alone if the note is empty.
func WithNote(text, note string) string {
	switch {
	case note == "":
		return text
	case text == "":
		return "[" + note + "]"
	}
	return strings.TrimSuffix(text, "\n") + "\n\n[" + note + "]"
}

// Size writes a number of bytes for people, such as "50 KB".
func Size(bytes int64) string {
	size := float64(bytes)
	unit := "bytes"
	for _, larger := range []string{"KB", "MB", "GB"} {
		if size >= 1024 {
			size /= 1024
			unit = larger
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + unit
}
