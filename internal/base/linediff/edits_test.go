package linediff_test

import (
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/pith/pith/internal/base/linediff"
)

func FuzzEditsLeadToTheNewText(f *testing.F) {
	for _, pair := range [][2]string{{"", "a"}, {"a\n", ""}, {"a", "a\n"}, {"a\nb\nc\n", "c\nb\na"}, {"a\r\nb\r\n", "a\r\nc\r\n"}} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		if got, err := udiff.Apply(before, linediff.Edits(before, after)); err != nil || got != after {
			t.Errorf("got %q, %v; want %q", got, err, after)
		}
	})
}
