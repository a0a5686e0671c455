package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestADownloadedModelNeedsNoHubUnderAnyOfItsNames(t *testing.T) {
	w := localWorld(t)
	hub := w.withHub(map[string][]byte{"t-Q4_0.gguf": TinyModel(), "t-Q8_0.gguf": TinyModel(), "t-Q6_K.gguf": TinyModel()})
	w.pith("--model", "hf:o/r", "hi")
	w.pith("--model", "hf:o/r:t-Q4_0.gguf", "hi") // This name takes the place of the first in local-models.json.
	w.pith("--model", "hf:o/r:Q8_0", "hi")
	Equal(t, hub.Downloads(), "t-Q4_0.gguf, t-Q8_0.gguf")

	for name, id := range map[string]string{"hf:o/r": "t-Q4_0", "hf:O/R:q4_0": "t-Q4_0", "hf:o/r:t-Q8_0:high": "t-Q8_0"} {
		Contains(t, w.pith("tune", "--show", name).stdout, id+" is not tuned")
	}
	w.fails("is not downloaded", "tune", "--show", "hf:o/r:Q6_K")
	w.fails("is not downloaded", "tune", "--show", "hf:o/other")

	Contains(t, w.pith("--offline", "--model", "hf:o/r", "hi").stderr, "gguf/t-Q4_0")
	w.fails("pith is offline", "--offline", "--model", "hf:o/r:Q6_K", "hi")

	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	w.env = append(w.env, "HF_ENDPOINT="+gone.URL)
	Contains(t, w.pith("--model", "hf:o/r", "hi").stderr, "gguf/t-Q4_0")
	w.fails("cannot reach", "--model", "hf:o/r:Q6_K", "hi")
}
