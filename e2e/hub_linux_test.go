package e2e

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
)

// storedLocalArgs returns the arguments of a model in local-models.json.
func (w *world) storedLocalArgs(id string) string {
	w.t.Helper()
	var models map[string]struct {
		Args []string `json:"args"`
	}
	NoError(w.t, jsonio.Unmarshal([]byte(ReadFile(w.t, w.path("~/.pith/local-models.json"))), &models))
	return strings.Join(models[id].Args, " ")
}

// cacheLikeHuggingFace puts a file of o/r into a snapshot of Hugging Face's cache.
func (w *world) cacheLikeHuggingFace(snapshot, name string, content []byte) {
	w.t.Helper()
	const root = "~/.cache/huggingface/hub/models--o--r/"
	blob := fmt.Sprintf("blobs/%x", sha256.Sum256(content))
	w.with(root+blob, string(content))
	link := w.path(root + "snapshots/" + snapshot + "/" + name)
	NoError(w.t, os.MkdirAll(filepath.Dir(link), 0o700))
	NoError(w.t, os.Symlink("../../"+blob, link))
}

func TestASuggestedModelGetsItsArgumentsUnderEveryName(t *testing.T) {
	files := map[string][]byte{"Q-Q4_K_M.gguf": TinyModel(), "Q-Q8_0.gguf": TinyModel()}
	for name, id := range map[string]string{
		"hf:unsloth/Qwen3.5-9B-GGUF":             "Q-Q4_K_M",
		"hf:unsloth/Qwen3.5-9B-GGUF:Q8_0":        "Q-Q8_0",
		"hf:Unsloth/qwen3.5-9b-gguf:q4_k_m":      "Q-Q4_K_M",
		"hf:bartowski/Qwen_Qwen3.5-9B-GGUF:Q8_0": "Q-Q8_0",
	} {
		t.Run(name, func(t *testing.T) {
			w := localWorld(t)
			w.withHub(files)
			w.pith("--model", name, "hi")
			Contains(t, w.storedLocalArgs(id), "--ctx-size ", "--top-k 20", "--temp 0.6")
		})
	}
	t.Run("but not its fine-tune", func(t *testing.T) {
		w := localWorld(t)
		w.withHub(files)
		w.pith("--model", "hf:someone/Qwen3.5-9B-Poet-GGUF", "hi")
		Equal(t, w.storedLocalArgs("Q-Q4_K_M"), "")
	})
	t.Run("and is downloaded once", func(t *testing.T) {
		w := localWorld(t)
		hub := w.withHub(files)
		w.pith("--model", "hf:unsloth/Qwen3.5-9B-GGUF:Q4_K_M", "hi")
		w.pith("--offline", "--model", "hf:unsloth/Qwen3.5-9B-GGUF", "hi")
		w.pith("--model", "hf:UNSLOTH/qwen3.5-9b-gguf:Q-Q4_K_M", "hi")
		Equal(t, hub.Downloads(), "Q-Q4_K_M.gguf")
	})
	t.Run("unless a variable says otherwise", func(t *testing.T) {
		w := localWorld(t)
		w.withHub(files)
		w.env = append(w.env, "LLAMA_ARG_CTX_SIZE=8192")
		w.pith("--model", "hf:unsloth/Qwen3.5-9B-GGUF", "hi")
		Contains(t, w.storedLocalArgs("Q-Q4_K_M"), "--temp 0.6")
		Lacks(t, w.storedLocalArgs("Q-Q4_K_M"), "--ctx-size")
	})
}

func TestAStoredSuggestedModelGetsArgumentsOnlyIfItHasNone(t *testing.T) {
	for name, test := range map[string]struct{ field, want string }{
		"none":       {"", "--temp 0.6"},
		"the user's": {`,"args":["--temp","0.2"]`, "--temp 0.2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := localWorld(t)
			w.with("~/.pith/local-models.json", `{"q":{"file":`+JSON(w.path("tiny.gguf"))+`,"source":"hf:unsloth/Qwen3.5-9B-GGUF"`+test.field+`}}`)
			w.pith("--offline", "--model", "hf:unsloth/Qwen3.5-9B-GGUF", "hi")
			Contains(t, w.storedLocalArgs("q"), test.want)
		})
	}
}

func TestADraftComesWithItsHubModel(t *testing.T) {
	const model, draftName = "Tiny-MXFP4.gguf", "eagle3-Tiny-Q8_0.gguf"
	const draftPath = "~/.pith/models/o/r/" + draftName
	draft := []byte("GGUF of a draft")
	start := func(t *testing.T) (*world, *MockHub) {
		w := localWorld(t)
		return w, w.withHub(map[string][]byte{model: TinyModel(), draftName: draft, "eagle3-Tiny-BF16.gguf": bytes.Repeat(draft, 2)})
	}
	t.Run("and is not taken for it", func(t *testing.T) {
		w, hub := start(t)
		w.fails("has no Q8_0", "--model", "hf:o/r:Q8_0", "hi")
		o := w.pith("--model", "hf:o/r", "hi")
		Equal(t, o.stdout, TinyText+"\n")
		Contains(t, o.stderr, "Its draft, which makes it faster")
		Equal(t, hub.Downloads(), model+", "+draftName)
		Equal(t, ReadFile(t, w.path(draftPath)), string(draft))
	})
	t.Run("a failure costs a notice, and the next run goes on", func(t *testing.T) {
		w, hub := start(t)
		hub.Upset(nil, http.NotFound)
		o := w.pith("--model", "hf:o/r", "hi")
		Equal(t, o.stdout, TinyText+"\n")
		Contains(t, o.stderr, "The model runs without its draft")
		w.pith("--model", "hf:o/r", "hi")
		Equal(t, ReadFile(t, w.path(draftPath)), string(draft))
		w.pith("--model", "hf:o/r", "hi")
		Equal(t, hub.Downloads(), model+", "+draftName+", "+draftName)
	})
	t.Run("for a cached model", func(t *testing.T) {
		w, hub := start(t)
		w.cacheLikeHuggingFace("one", model, TinyModel())
		Contains(t, w.pith("--model", "hf:o/r", "hi").stderr, "It is a draft that makes Tiny-MXFP4 faster")
		Equal(t, hub.Downloads(), draftName)
	})
	for _, snapshot := range []string{"one", "another"} {
		t.Run("cached in "+snapshot+" snapshot", func(t *testing.T) {
			w, hub := start(t)
			w.cacheLikeHuggingFace("one", model, TinyModel())
			w.cacheLikeHuggingFace(snapshot, draftName, draft)
			w.pith("--model", "hf:o/r", "hi")
			Equal(t, hub.Downloads(), "")
			_, err := os.Stat(w.path(draftPath))
			Equal(t, err == nil, snapshot == "another")
		})
	}
}

func TestAPublicHubModelNeedsNoValidToken(t *testing.T) {
	w := localWorld(t)
	w.withHub(map[string][]byte{"Tiny-Q4_K_M.gguf": TinyModel()})
	w.env = append(w.env, "HF_TOKEN="+LapsedToken)
	o := w.pith("--model", "hf:o/r", "hi")
	Equal(t, o.stdout, TinyText+"\n")
	Contains(t, o.stderr, "refuses the token in HF_TOKEN")
}
