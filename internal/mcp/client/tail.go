package client

import (
	"slices"
	"strings"
	"sync"
)

const tailSize = 4 << 10

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, data[max(len(data)-tailSize, 0):]...)
	t.text = slices.Delete(t.text, 0, max(len(t.text)-tailSize, 0))
	return len(data), nil
}

func (t *tail) line(text string) { _, _ = t.Write([]byte(text + "\n")) }

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
}
