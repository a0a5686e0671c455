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

// Folder is the name, in pith's own folder, of the folder for the outcomes of probes and for patched templates.
const Folder = "chat-templates"

// Cache is a folder that keeps the outcomes of probes between runs. The empty Cache keeps nothing. A template whose outcome cannot
// be read or written is probed again.
type Cache string

// Key names the outcome for a template and a request, which holds the template's variables.
func Key(template string, request []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d %q %s", probeVersion, template, request)))[:32]
}

// Load returns the shape that is kept under a key.
func (m Cache) Load(key string) (shape Shape, found bool) {
	if m == "" {
		return shape, false
	}
	data, err := os.ReadFile(m.path(key))
	return shape, err == nil && jsonio.Unmarshal(data, &shape) == nil && shape.Turns != ""
}

// Store stores a shape under a key.
func (m Cache) Store(key string, shape Shape) {
	if m != "" && os.MkdirAll(string(m), 0o700) == nil {
		// A partly written file is not valid JSON, and so is ignored.
		_ = os.WriteFile(m.path(key), jsonio.MustMarshal(shape), 0o600)
	}
}

func (m Cache) path(key string) string { return filepath.Join(string(m), key+".json") }
