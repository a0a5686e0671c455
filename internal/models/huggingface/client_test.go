package huggingface

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

const content = "GGUF0123456789abcdef"

func start(t *testing.T, names ...string) (*Hub, *MockHub) {
	files := map[string][]byte{}
	for _, name := range names {
		files[name] = []byte(content)
	}
	served := StartHub(t, files)
	return client(t, t.TempDir(), "HF_ENDPOINT", served.URL+"/"), served
}

func client(t *testing.T, home string, env ...string) *Hub {
	h, err := New(func(name string) string {
		for i := 0; i < len(env); i += 2 {
			if env[i] == name {
				return env[i+1]
			}
		}
		return ""
	}, home, http.DefaultClient)
	NoError(t, err)
	h.pause = time.Millisecond
	return h
}

func find(t *testing.T, h *Hub) Weights {
	w, err := h.Find(t.Context(), Ref{Repo: "o/r"})
	NoError(t, err)
	return w
}

func quietly(Phase, int64) {}

func TestNames(t *testing.T) {
	ref, err := ParseRef("hf:unsloth/Qwen3.5-4B-GGUF:UD-Q4_K_XL")
	NoError(t, err)
	Equal(t, ref, Ref{"unsloth/Qwen3.5-4B-GGUF", "UD-Q4_K_XL"})
	for _, bad := range []string{"hf:", "hf:repo", "hf:a/b/c", "hf:../b", "hf:a/..", "hf:a/b:", "hf:a/b?x", "hf:a/b:c:d", "hf:a/b\n"} {
		_, err := ParseRef(bad)
		ErrorContains(t, err, "hf:OWNER/REPO")
	}
}

func TestQuantChoosesTheFiles(t *testing.T) {
	h, _ := start(t, "README.md", "M-UD-Q4_K_M.gguf", "M-Q4_K_M.gguf", "M-IQ4_XS.gguf", "M-Q6_K_L.gguf", "M-UD-Q6_K.gguf", "m.q2_k.gguf",
		"M-Q4_0_MOE.gguf", "mmproj-F16.gguf", "imatrix.gguf", "MTP/mtp-M-Q5_0.gguf", "BF16/M-BF16-00002-of-00002.gguf", "BF16/M-BF16-00001-of-00002.gguf",
		"M-Q8_0-00002-of-00002.gguf", "../M-Q3_K.gguf")
	for quant, want := range map[string]string{
		"": "M-Q4_K_M.gguf", "q4_k_m": "M-Q4_K_M.gguf", "UD-Q4_K_M": "M-UD-Q4_K_M.gguf", "Q6_K": "M-UD-Q6_K.gguf", "Q2_K": "m.q2_k.gguf",
		"Q4_0": "M-Q4_0_MOE.gguf", "M-IQ4_XS.gguf": "M-IQ4_XS.gguf", "BF16": "BF16/M-BF16-00001-of-00002.gguf BF16/M-BF16-00002-of-00002.gguf",
	} {
		w, err := h.Find(t.Context(), Ref{"o/r", quant})
		NoError(t, err)
		var paths []string
		for _, file := range w.Files {
			paths = append(paths, file.Path)
		}
		Equal(t, strings.Join(paths, " "), want)
	}
	for quant, want := range map[string]string{"F16": "has no F16", "Q4_XS": "M-IQ4_XS", "Q5_0": "has no", "Q3_K": "has no", "Q8_0": "only 1 of the 2"} {
		_, err := h.Find(t.Context(), Ref{"o/r", quant})
		ErrorContains(t, err, want)
	}
	h, _ = start(t, "model.safetensors")
	_, err := h.Find(t.Context(), Ref{Repo: "o/r"})
	ErrorContains(t, err, "no model in GGUF")
}

func TestAnswersThatCannotBeUsed(t *testing.T) {
	for body, want := range map[string]string{
		"<html>": "HF_ENDPOINT",
		`[{"type":"file","path":"m.gguf","size":9,"lfs":{"oid":"****"}}]`: "HF_TOKEN",
	} {
		h := client(t, t.TempDir(), "HF_ENDPOINT", StartScript(t).Route("/api/models/o/r/tree/main", body).URL)
		_, err := h.Find(t.Context(), Ref{Repo: "o/r"})
		ErrorContains(t, err, want)
	}
}

// The hub of the test fails it if the token follows a redirect.
func TestTokenIsForTheHubAlone(t *testing.T) {
	h, served := start(t, "100% m.gguf")
	served.Require("secret")
	_, err := h.Find(t.Context(), Ref{Repo: "o/r"})
	ErrorContains(t, err, "401", "HF_TOKEN")

	home := t.TempDir()
	NoError(t, os.WriteFile(filepath.Join(home, "token"), []byte("secret\r\n"), 0o600))
	for _, env := range [][]string{{"HF_TOKEN", "secret"}, {"HF_HOME", home}} {
		h = client(t, t.TempDir(), append(env, "HF_ENDPOINT", served.URL)...)
		path, err := h.Download(t.Context(), find(t, h), t.TempDir(), quietly)
		NoError(t, err)
		Equal(t, ReadFile(t, path), content)
	}
}

func sends(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) }
}

func busy(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }

func TestDownloadOutlastsABadConnection(t *testing.T) {
	h, served := start(t, "m.gguf")
	w := find(t, h)
	h.timeout = 500 * time.Millisecond
	// The second and the last of these ignore the range.
	served.Upset(sends(content[:5]), Stall([]byte(content[:9])), busy, sends(content[:2]))
	path, err := h.Download(t.Context(), w, t.TempDir(), quietly)
	NoError(t, err)
	Equal(t, ReadFile(t, path), content)
	Equal(t, served.Downloads(), "m.gguf, m.gguf bytes=5-, m.gguf bytes=9-, m.gguf bytes=9-, m.gguf bytes=9-")
}

func TestStoppedDownloadGoesOn(t *testing.T) {
	h, served := start(t, "m-00001-of-00002.gguf", "m-00002-of-00002.gguf")
	w, dir := find(t, h), t.TempDir()
	served.Upset(sends(content), Stall([]byte(content[:6])))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := h.Download(ctx, w, dir, func(_ Phase, done int64) {
		if done == 26 {
			stop()
		}
	})
	ErrorContains(t, err, "canceled")
	Equal(t, w.Missing(dir), 14)

	served.Upset(busy, busy, busy, busy, busy, busy)
	_, err = h.Download(t.Context(), w, dir, quietly)
	ErrorContains(t, err, "503", "is kept")

	path, err := h.Download(t.Context(), w, dir, quietly)
	NoError(t, err)
	Equal(t, filepath.Base(path), "m-00001-of-00002.gguf")
	Equal(t, ReadFile(t, filepath.Join(dir, "m-00002-of-00002.gguf")), content)
	Equal(t, strings.Count(served.Downloads(), "m-00001"), 1)
	Equal(t, strings.Count(served.Downloads(), "bytes=6-"), 7)
}

func TestWrongBytesAreNeverKept(t *testing.T) {
	h, served := start(t, "m.gguf")
	w, dir := find(t, h), t.TempDir()
	served.Upset(sends(strings.ToUpper(content)))
	_, err := h.Download(t.Context(), w, dir, quietly)
	ErrorContains(t, err, "checksum")
	Equal(t, w.Missing(dir), w.Size())

	NoError(t, os.WriteFile(filepath.Join(dir, "m.gguf"), []byte(strings.ToUpper(content)), 0o600))
	path, err := h.Download(t.Context(), w, dir, quietly)
	NoError(t, err)
	Equal(t, ReadFile(t, path), content)
}

func TestSimultaneousDownloadsFetchOnce(t *testing.T) {
	h, served := start(t, "m.gguf")
	w, dir := find(t, h), t.TempDir()
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			_, err := h.Download(t.Context(), w, dir, quietly)
			Equal(t, err, nil)
		})
	}
	wg.Wait()
	Equal(t, served.Downloads(), "m.gguf")
}

func TestHuggingFacesCacheIsUsed(t *testing.T) {
	h, _ := start(t, "m.gguf")
	w := find(t, h)
	root := filepath.Join(h.cache, "models--o--r")
	NoError(t, os.MkdirAll(filepath.Join(root, "blobs"), 0o700))
	for snapshot, blob := range []string{"outdated", w.Files[0].SHA256} {
		link := filepath.Join(root, "snapshots", blob[:6], "m.gguf")
		NoError(t, os.MkdirAll(filepath.Dir(link), 0o700))
		NoError(t, os.WriteFile(filepath.Join(root, "blobs", blob), []byte(content), 0o600))
		NoError(t, os.Symlink("../../blobs/"+blob, link))
		path, ok := h.Cached(w)
		Equal(t, ok && path == link, snapshot == 1)
	}
}
