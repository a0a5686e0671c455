package huggingface

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestADownloadKeepsAnotherFileOfItsName(t *testing.T) {
	h, _ := start(t, "m.gguf")
	dir := t.TempDir()
	NoError(t, os.WriteFile(filepath.Join(dir, "m.gguf"), []byte("my own tuning"), 0o600))
	path, err := h.Download(t.Context(), find(t, h), dir, quietly)
	NoError(t, err)
	Equal(t, ReadFile(t, path), content)
	kept, err := filepath.Glob(path + ".replaced-*")
	if err != nil || len(kept) != 1 {
		t.Fatalf("want one kept file, got %q, %v", kept, err)
	}
	Equal(t, ReadFile(t, kept[0]), "my own tuning")
}
