// Package bounded has writers that accept any amount of output without blocking,
// and keep only its start or its end.
package bounded

import (
	"slices"
	"strings"
	"sync"
)

// Head keeps the first Max bytes.
type Head struct {
	Max int
	// Cut reports whether more than Max bytes were written.
	Cut  bool
	kept strings.Builder
}

func (h *Head) Write(data []byte) (int, error) {
	room := min(len(data), h.Max-h.kept.Len())
	h.kept.Write(data[:room])
	h.Cut = h.Cut || room < len(data)
	return len(data), nil
}

func (h *Head) String() string { return h.kept.String() }

// Tail keeps the last Max bytes. It may be used concurrently.
type Tail struct {
	Max  int
	mu   sync.Mutex
	kept []byte
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data[max(len(data)-t.Max, 0):]...)
	if len(t.kept) > 2*t.Max {
		t.kept = slices.Delete(t.kept, 0, len(t.kept)-t.Max)
	}
	return len(data), nil
}

// String leaves out what is not UTF-8, such as half of a character at the start.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.ToValidUTF8(string(t.kept[max(len(t.kept)-t.Max, 0):]), "")
}
