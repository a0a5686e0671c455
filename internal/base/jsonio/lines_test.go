package jsonio

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzLines(f *testing.F) {
	f.Add("one\r\n\ntwo\n3\nlast")
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []string
		for line := range strings.Lines(text) {
			want = append(want, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
		}
		for lines := Lines(iotest.OneByteReader(strings.NewReader(text)), len(text)+1); lines.Scan(); {
			got = append(got, lines.Text())
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
