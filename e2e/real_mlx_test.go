//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// cacheTinyCheckpoint puts the tiny model into the Hugging Face cache under home, and returns its folder.
func cacheTinyCheckpoint(t *testing.T, home, repository string) string {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	root := filepath.Join(home, ".cache/huggingface/hub", "models--"+strings.ReplaceAll(repository, "/", "--"))
	snapshot := filepath.Join(root, "snapshots", commit)
	WriteTinyCheckpoint(t, snapshot)
	NoError(t, os.Mkdir(filepath.Join(root, "refs"), 0o700))
	NoError(t, os.WriteFile(filepath.Join(root, "refs/main"), []byte(commit), 0o600))
	return snapshot
}

func TestRealMLX(t *testing.T) {
	home := t.TempDir()
	folder := filepath.Join(home, "tiny")
	WriteTinyCheckpoint(t, folder)
	advice := `{"do_sample":true,"temperature":0.6,"top_p":0.8}`
	NoError(t, os.WriteFile(filepath.Join(folder, "generation_config.json"), []byte(advice), 0o600))
	// The server lists this one first, and fails if it is asked to load it.
	other := cacheTinyCheckpoint(t, home, "someone/other")
	NoError(t, os.WriteFile(filepath.Join(other, "model.safetensors"), nil, 0o600))

	mlx := StartMLX(t, home, folder)
	tiny := realServer{url: mlx.URL, model: folder, window: 16384, noConstraints: true}
	tiny.testBasics(t)

	t.Run("the running model is used, and no other from the cache", func(t *testing.T) {
		o := emptyWorld(t).pith("-p", "hi")
		Equal(t, o.stdout, TinyText+"\n")
		Contains(t, o.stderr, "a window of 16384 tokens")
	})

	t.Run("the model's sampling replaces the temperature of 0", func(t *testing.T) {
		w, relay := tiny.namedIn(t, "")
		w.pith("-p", "hi")
		Equal(t, samplingOfFirstChat(t, relay), "temperature 0.6, top_p 0.8")
	})

	t.Run("a reply goes on past 512 tokens", func(t *testing.T) {
		w, _ := tiny.namedIn(t, fmt.Sprintf(`,"samplingParams":{"logit_bias":{"%d":-1000}}`, TokenEndThought))
		p := w.start("--mode", "rpc")
		p.call("prompt", `"message":"think"`)
		for thought := 0; thought < 600; {
			switch event := p.next(); {
			case event.get("assistantMessageEvent.type") == "thinking_delta":
				thought += len(event.get("assistantMessageEvent.delta"))
			case event.get("type") == "turn_end":
				t.Fatalf("the reply ended after %d tokens", thought)
			}
		}
	})

	t.Run("a model that cannot be loaded", func(t *testing.T) {
		w, _ := tiny.withModel("someone/absent").namedIn(t, "")
		w.failsAtOnce("Cannot find", "hi")
	})

	t.Run("a restart of the server is outlasted", func(t *testing.T) {
		p := tiny.user(t).start("--mode", "rpc")
		p.prompt("one")
		mlx.Stop()
		p.call("prompt", `"message":"two"`)
		p.until("attempt", "5") // an error of no known kind gets three
		mlx.Start()
		p.until("assistantMessageEvent.delta", "Z")
	})
}

// Without a cache folder, the server answers the question for its models with an empty body.
func TestRealMLXIsFoundThoughItCannotListItsModels(t *testing.T) {
	folder := t.TempDir()
	WriteTinyCheckpoint(t, folder)
	StartMLX(t, t.TempDir(), folder)
	Equal(t, emptyWorld(t).pith("-p", "hi").stdout, TinyText+"\n")
}

func TestRealMLXWithAModelFromTheHubCache(t *testing.T) {
	w := emptyWorld(t)
	cacheTinyCheckpoint(t, w.home, "someone/tiny")
	StartMLX(t, w.home, "someone/tiny")
	o := w.pith("-p", "hi")
	Equal(t, o.stdout, TinyText+"\n")
	Contains(t, o.stderr, "a window of 16384 tokens")
}
