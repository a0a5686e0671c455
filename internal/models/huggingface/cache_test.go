package huggingface

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(RunIsolated(m)) }

// fillCache has the real huggingface_hub download files. Env has names and values in turn.
func fillCache(t *testing.T, home string, env []string, args ...string) {
	t.Helper()
	NeedIsolation(t)
	program, err := exec.LookPath("hf")
	Need(t, "huggingface_hub in a virtual environment", err)
	program, err = filepath.EvalSymlinks(program)
	NoError(t, err)
	python := filepath.Join(filepath.Dir(program), "python")
	cmd := exec.CommandContext(t.Context(), python, append([]string{"testdata/fill_cache.py"}, args...)...)
	cmd.Env = []string{"HOME=" + home, "HF_HUB_DISABLE_TELEMETRY=1"}
	for pair := range slices.Chunk(env, 2) {
		cmd.Env = append(cmd.Env, pair[0]+"="+pair[1])
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestTheCacheOfTheRealHuggingFaceHub(t *testing.T) {
	const first, second = "Q8_0/m-00001-of-00002.gguf", "Q8_0/m-00002-of-00002.gguf"
	for _, test := range []struct {
		name, layout, repo string
		env                []string
		// copies says that the snapshot holds the files themselves.
		copies bool
	}{
		{name: "with a shared store", layout: "shared", repo: "o/r"},
		{name: "without one", layout: "plain", repo: "o/r"},
		{name: "in another case", layout: "shared", repo: "O/R"},
		{name: "without links", layout: "plain", repo: "o/r", env: []string{"HF_HUB_DISABLE_SYMLINKS", "1"}, copies: true},
		{name: "below a tilde", layout: "shared", repo: "o/r", env: []string{"HF_HOME", "~/hf"}},
		{name: "below a variable", layout: "plain", repo: "o/r", env: []string{"HF_HUB_CACHE", "${HOME}/models"}},
		{name: "under the older variable", layout: "plain", repo: "o/r", env: []string{"HUGGINGFACE_HUB_CACHE", "~/old"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			home := t.TempDir()
			served := StartHub(t, map[string][]byte{first: []byte("GGUF one"), second: []byte("GGUF two")})
			env := append([]string{"HF_ENDPOINT", served.URL, "HOME", home}, test.env...)
			h := client(t, home, env...)
			cached := func(w Weights) (string, bool) {
				if test.copies {
					return h.CachedCopy(t.Context(), w, quietly)
				}
				return h.Cached(w)
			}
			w := find(t, h)
			fillCache(t, home, env, test.layout, test.repo, first, second)
			path, ok := cached(w)
			Equal(t, ok, true)
			Equal(t, ReadFile(t, path), "GGUF one")
			Equal(t, ReadFile(t, filepath.Join(w.Root(path), second)), "GGUF two")

			newer := w
			newer.Files = slices.Clone(w.Files)
			newer.Files[1].SHA256 = strings.Repeat("0", 64)
			_, ok = cached(newer)
			Equal(t, ok, false)

			stored, err := filepath.EvalSymlinks(filepath.Join(w.Root(path), second))
			NoError(t, err)
			NoError(t, os.Remove(stored))
			_, ok = cached(w)
			Equal(t, ok, false)
		})
	}
}

func TestTheCacheIsNeverAFolderOfTheProject(t *testing.T) {
	Equal(t, client(t, "").cache, "")
	Equal(t, client(t, t.TempDir(), "HF_HUB_CACHE", "cache").cache, "")
	elsewhere := t.TempDir()
	Equal(t, client(t, "", "HF_HUB_CACHE", elsewhere).cache, elsewhere)
}

func TestAFolderInAnotherCaseIsReused(t *testing.T) {
	models := t.TempDir()
	dir := filepath.Join(models, "Owner", "Repo-GGUF")
	Equal(t, Folder(models, "Owner/Repo-GGUF"), dir)
	NoError(t, os.MkdirAll(dir, 0o700))
	Equal(t, Folder(models, "owner/repo-gguf"), dir)
}
