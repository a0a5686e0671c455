package output

import (
	"bytes"
	"slices"
	"testing"
)

// A command's output reads the same however it is cut, keeps its lines, and has no escapes.
func FuzzScreen(f *testing.F) {
	f.Add([]byte("a\x1b[1mb\r\n10%\r20%é\b\x1b]0;title\x1b\\c\n"), uint8(3))
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		var whole, pieces screen
		whole.write(data)
		for piece := range slices.Chunk(data, int(size)+1) {
			pieces.write(piece)
		}
		if len(data) < keptBytes && (!bytes.Equal(whole.text, pieces.text) || bytes.Count(whole.text, []byte("\n")) != bytes.Count(data, []byte("\n")) || bytes.ContainsAny(whole.text, "\x1b\r\b")) {
			t.Errorf("%q gives %q, and in pieces %q", data, whole.text, pieces.text)
		}
	})
}
