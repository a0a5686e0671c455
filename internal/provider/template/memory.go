package template

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonio"
)

// probeVersion changes whenever a template may get another shape than before.
const probeVersion = 1

// Folder is where in pith's own folder the outcomes of probes and the mended templates are.
const Folder = "chat-templates"

// Memory is a folder that keeps the outcomes of probes between runs. The empty one
// keeps nothing. It is only a cache: what cannot be read or written is probed again.
type Memory string

// Key names the outcome for a template and a request, which holds the template's variables.
func Key(template string, request []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %s", probeVersion, template, request)))[:32]
}

// Recall returns the shape that is kept under a key.
func (m Memory) Recall(key string) (shape Shape, found bool) {
	if m == "" {
		return shape, false
	}
	data, err := os.ReadFile(m.path(key))
	return shape, err == nil && jsonio.Unmarshal(data, &shape) == nil && shape.Turns != ""
}

// Keep stores a shape under a key.
func (m Memory) Keep(key string, shape Shape) {
	if m != "" && os.MkdirAll(string(m), 0o700) == nil {
		_ = os.WriteFile(m.path(key), jsonio.MustMarshal(shape), 0o600) // Half a file is no JSON, and so is not recalled.
	}
}

func (m Memory) path(key string) string { return filepath.Join(string(m), key+".json") }
