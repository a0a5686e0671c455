package bounded

import (
	"fmt"
	"io"
	"testing"
)

func TestEachKeepsItsEnd(t *testing.T) {
	head, tail := &Head{Max: 4}, &Tail{Max: 4}
	for i, want := range []string{"ab false ab", "abcd false abcd", "abcd true 6789", "abcd true 9é!", "abcd true !xy"} {
		piece := []string{"ab", "cd", "0123456789", "é!", "xy"}[i]
		n, err := io.WriteString(io.MultiWriter(head, tail), piece)
		if got := fmt.Sprint(head, " ", head.Cut, " ", tail); got != want || n != len(piece) || err != nil {
			t.Errorf("after %q: got %q, %d, %v; want %q", piece, got, n, err, want)
		}
	}
}
