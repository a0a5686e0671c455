package huggingface

import (
	"path"
	"path/filepath"
	"testing"
)

// A model's name reads back the same, and its repository cannot lead out of the cache.
func FuzzRef(f *testing.F) {
	f.Add("hf:owner/repo.GGUF:Q4_K_M")
	f.Fuzz(func(t *testing.T, text string) {
		if ref, err := ParseRef(text); err == nil && (ref.String() != text || !filepath.IsLocal(ref.Repo) || path.Clean(ref.Repo) != ref.Repo) {
			t.Errorf("%q gives %+v", text, ref)
		}
	})
}
